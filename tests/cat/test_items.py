import pandas as pd
import pytest
import reference
from hypothesis import given
from hypothesis import strategies as st
from made_up import logistic_bank, mixed_bank

from itemcast import read_bank
from itemcast.cat.items import information, probabilities


@pytest.mark.parametrize("model", ["graded", "gpcm"])
def test_polytomous_items_match_r_mirt(oracles, model):
    rows = pd.read_csv(oracles / "mirt_polytomous.csv").query("model == @model")
    bank = read_bank(rows[["model", "a", "b1", "b2", "b3"]].head(1), scale=1)
    expected = rows[["p0", "p1", "p2", "p3"]].to_numpy()
    assert probabilities(bank, rows.theta)[:, 0] == pytest.approx(expected, abs=1e-6)
    assert information(bank, rows.theta)[:, 0] == pytest.approx(rows.information, abs=1e-6)


@given(st.integers(0, 999), st.floats(-5, 5))
def test_every_model_matches_its_definition(seed, theta):
    bank = mixed_bank(12, seed)
    chances, fisher = probabilities(bank, theta), information(bank, theta)
    for item in range(len(bank)):
        expected = reference.probabilities(bank, item, theta)[:, 0]
        assert chances[item, : len(expected)] == pytest.approx(expected, rel=1e-9)
        assert fisher[item] == pytest.approx(reference.information(bank, item, theta)[0], rel=1e-4)


def test_a_steep_item_is_finite_everywhere_and_peaks_at_a_squared_over_four():
    fisher = information(logistic_bank([50], 0), [-20, 0, 20])[:, 0]
    assert fisher == pytest.approx([0, 85**2 / 4, 0])
