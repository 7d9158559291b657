"""Every file in tests/formats opens as it is, or with what its error suggests."""

from functools import partial

import numpy as np
import pytest
from bank_text import PUBLISHED, SCALES, assert_holds, assert_says, expected_items, follow, refusal
from hypothesis import given, settings
from hypothesis import strategies as st

from itemcast.bank.read import read_bank
from itemcast.errors import ItemcastError

NEED_A_FLAG = {
    *("enem-latin1.csv", "enem-utf8.csv", "chance-level.csv", "guess-rate.csv"),
    *("naep-offsets.csv", "timss.xlsx", "timss-renamed.csv", "pisa-2012.csv"),
    *("firestar-headerless.csv", "catsim-headerless.csv", "classical-and-irt.csv"),
}
REFUSED = {
    "mirt-5pl.csv": "5PL model",
    "mirt-ideal.csv": "ideal point",
    "irtq-normal-metric.csv": {"scale": 1.7},
    "negative-slopes.csv": "item X2.*a1 is -0.4",
    "scale-column.csv": {"scale": 1},
    "abilities-counts.csv": "no column b",
}


@pytest.mark.parametrize("name", sorted(SCALES.keys() - REFUSED.keys()))
def test_a_published_shape_gives_its_parameters(name):
    read = partial(read_bank, PUBLISHED / name, SCALES[name])
    assert_holds(follow(read, 0) if name in NEED_A_FLAG else read(), expected_items(name))


@pytest.mark.parametrize(("name", "message"), REFUSED.items())
def test_what_cannot_be_read_is_refused_by_name(name, message):
    assert_says(refusal(read_bank, PUBLISHED / name, SCALES[name]), message)


def test_irtq_s_table_opens_on_the_scale_given():
    name = "irtq-normal-metric.csv"
    assert_holds(read_bank(PUBLISHED / name, 1.7), expected_items(name))


def test_a_column_d_gives_the_scale():
    assert_holds(read_bank(PUBLISHED / "dire-D.csv"), expected_items("dire-D.csv"))


def test_items_with_impossible_slopes_are_skipped_and_listed():
    bank = follow(partial(read_bank, PUBLISHED / "negative-slopes.csv"), 0)
    assert (bank.ids, bank.b) == (("X1",), pytest.approx([-0.5]))
    assert bank.notes[0].endswith("X2, X3, X4.")


def test_a_bank_records_how_it_was_read():
    bank = read_bank(PUBLISHED / "enem-latin1.csv", skip_unusable=True)
    roles = {"CO_ITEM": "id", "NU_PARAM_A": "a", "NU_PARAM_B": "b", "NU_PARAM_C": "c"}
    assert bank.columns_read == roles
    assert len(bank.columns_ignored) == 7
    assert "TX_COR" in bank.columns_ignored
    merged, skipped = bank.notes
    assert "6 rows" in merged
    assert bank.retired
    assert all(item in skipped for item in bank.retired)


@pytest.mark.slow
@settings(max_examples=300)
@given(
    name=st.sampled_from(sorted(SCALES.keys() - {"timss.xlsx", "rasch-ties.csv"})), data=st.data()
)
def test_a_damaged_file_gives_a_bank_or_a_message(tmp_path_factory, name, data):
    content = (PUBLISHED / name).read_bytes()
    start = data.draw(st.integers(0, len(content)))
    filling = data.draw(st.text(',;\t\n" -.019eab', max_size=4)).encode()
    path = tmp_path_factory.getbasetemp() / "damaged"
    path.write_bytes(content[:start] + filling + content[start + data.draw(st.integers(0, 20)) :])
    offsets = data.draw(st.sampled_from([None, "minus"]))
    try:
        bank = read_bank(path, SCALES[name], offsets=offsets, skip_unusable=True)
    except ItemcastError as error:
        assert "damaged" in str(error)
    else:
        assert np.isfinite([bank.a, bank.b, bank.c, bank.d]).all()
