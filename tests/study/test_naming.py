from hypothesis import given
from hypothesis import strategies as st

from itemcast.study.naming import derive_seed


def test_a_seed_is_the_start_of_sha_256():
    # printf 2003/pool/training | sha256sum
    assert derive_seed(2003, "pool", "training") == 0x15E442B3 // 2


@given(st.integers(0, 2**70), st.text())
def test_seeds_fit_31_bits_and_differ_by_name(seed, name):
    assert 0 <= derive_seed(seed, name) < 2**31
    assert derive_seed(seed, name, "-1") != derive_seed(seed, name, "1")
