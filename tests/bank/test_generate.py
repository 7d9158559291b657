import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from itemcast.bank.generate import PoolRecipe, generate_bank


def test_a_large_pool_has_the_moments_of_naep_mathematics():
    bank = generate_bank(PoolRecipe(items=50_000), seed=1)
    log_a = np.log(bank.a)
    assert (log_a.mean(), log_a.std()) == pytest.approx((-0.045, 0.374), abs=0.004)
    assert (bank.b.mean(), bank.b.std()) == pytest.approx((0.15, 1.0), abs=0.01)
    assert (bank.c.mean(), bank.c.std()) == pytest.approx((0.18, 0.09), abs=0.001)
    assert np.corrcoef(log_a, bank.b)[0, 1] == pytest.approx(0.31, abs=0.01)


def test_the_seed_decides_the_pool():
    first, again, other = (generate_bank(PoolRecipe(), seed).b for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_no_spread_in_c_gives_a_2pl_pool():
    assert not generate_bank(PoolRecipe(c_mean=0, c_sd=0), seed=1).c.any()


@given(
    recipe=st.builds(
        PoolRecipe,
        items=st.integers(2, 500),
        log_a_mean=st.floats(-2, 2),
        log_a_sd=st.floats(0, 1),
        correlation=st.floats(-1, 1),
        c_mean=st.floats(0.05, 0.5),
        c_sd=st.floats(0, 0.2),
    ),
    seed=st.integers(0, 2**31),
)
def test_every_recipe_gives_valid_items(recipe, seed):
    bank = generate_bank(recipe, seed)
    assert len(set(bank.ids)) == recipe.items
    assert (bank.a > 0).all()
    assert np.isfinite(bank.b).all()
    assert ((bank.c >= 0) & (bank.c < 1)).all()
