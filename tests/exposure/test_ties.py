from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import reference
from hypothesis import given, settings
from hypothesis import strategies as st
from made_up import logistic_bank, mixed_bank
from sampling import assert_same_rates
from scipy.stats import norm

from itemcast import ItemcastError, calibrate, read_bank, simulate, write_table
from itemcast.messages import settings_in

RASCH = read_bank(Path(__file__).parents[1] / "formats" / "rasch-ties.csv", 1)
SHORT = {"length": 3, "max_exposure": 0.08}


def first_items(bank, **design):
    return list(simulate(bank, length=1, examinees=60_000, **design).items.exposure_rate)


def shuffled(bank, seed=0):
    return bank.take(np.random.default_rng(seed).permutation(len(bank)))


@pytest.fixture(scope="module")
def fitted():
    return calibrate(RASCH, **SHORT, estimator="wle")


@pytest.mark.parametrize("slopes", [1, [1, 1, 1, 1, 0.9]])
def test_every_tied_item_is_as_likely_as_another(slopes):
    bank = logistic_bank(slopes, [0.5, -0.5, -0.5, -0.5, 3])
    assert first_items(bank) == pytest.approx([0.25, 0.25, 0.25, 0.25, 0], abs=0.007)
    assert first_items(bank, ties="bank-order") == [1, 0, 0, 0, 0]


def test_ties_are_drawn_again_after_a_rejection():
    """The item with k = 1/2 is first of the three a third of the time, and only then selected."""
    rates = first_items(logistic_bank(1, [1, 1, -1]), exposure=[0.5, 1, 1])
    assert rates == pytest.approx([1 / 6, 5 / 12, 5 / 12], abs=0.007)


@pytest.mark.parametrize("slopes", [1, [1, 1, 0.9]])
@pytest.mark.parametrize("estimate", [0, 0.004])
def test_b_a_hundredth_apart_do_not_tie(slopes, estimate):
    bank = logistic_bank(slopes, [0.01, 0, -0.01], scale=1)
    assert first_items(bank, first_estimate=estimate) == [0, 1, 0]


@pytest.mark.parametrize("estimator", ["eap", "map", "wle", "ml"])
@pytest.mark.parametrize("ties", ["random", "bank-order"])
def test_rasch_picks_are_those_of_exact_estimates(estimator, ties):
    design = {"length": 4, "estimator": estimator, "ties": ties}
    result = simulate(RASCH, design, exposure=np.full(300, 0.15), examinees=40, traces=40)
    reference.follow(RASCH, result.design, result.traces)


@pytest.mark.slow
def test_wle_k_holds_in_a_plain_engine_with_the_rows_in_another_order(fitted):
    bank = shuffled(RASCH)
    items = fitted.items.set_index("id").loc[list(bank.ids)]
    abilities = norm.ppf((np.arange(3000) + 0.5) / 3000)
    random = np.random.default_rng(0)
    _, exposure = reference.rates(bank, fitted.design, items.k.to_numpy(), abilities, random)
    assert_same_rates(exposure, items.exposure_rate.to_numpy(), 3000)


def test_identical_items_get_the_same_k(fitted):
    assert (fitted.k < 0.9).any()
    assert fitted.items.groupby("b").k.nunique().max() == 1


@pytest.mark.slow
def test_calibration_does_not_depend_on_the_order_of_rows(fitted):
    again = calibrate(shuffled(RASCH), fitted.design)
    expected, found = (each.items.set_index("id").sort_index() for each in (fitted, again))
    of_order = ["bank_row", "k_checksum"]
    pd.testing.assert_frame_equal(
        found.drop(columns=of_order), expected.drop(columns=of_order), check_exact=True
    )


@settings(max_examples=10)
@given(st.integers(0, 999), st.sampled_from(["information", "nearest-b", "randomesque"]))
def test_no_test_depends_on_the_order_of_rows(seed, selection):
    bank = mixed_bank(80, seed)
    k = dict.fromkeys(bank.ids, 0.7)
    one, other = (
        simulate(each, length=8, selection=selection, exposure=k, examinees=99, traces=99).traces
        for each in (bank, shuffled(bank, seed))
    )
    assert one.drop(columns="rejected").equals(other.drop(columns="rejected"))


def test_the_verdict_gives_the_exposure_under_the_other_rule(fitted):
    other = simulate(RASCH, fitted.design, exposure=fitted, ties="bank-order", examinees=100_000)
    assert other.verdict.holds is False
    assert ["bank-order" in note for note in other.notes] == [True]
    for result, under_other in ((fitted, other), (other, fitted)):
        stated = result.summary["max_exposure_other_ties"]
        assert stated == pytest.approx(under_other.verdict.highest, abs=0.01)
        sentence = result.verdict.sentences[-1]
        assert list(settings_in(sentence)) == [("ties", under_other.design.ties)]
        assert f"{stated:.3f}" in sentence


@pytest.mark.parametrize("b", [[0, 1, 2], [0, 2, 2]])
def test_ties_that_change_nothing_are_not_mentioned(b):
    result = simulate(logistic_bank(1, b), length=3, examinees=1000)
    assert result.verdict.ties is None
    assert result.summary["max_exposure_other_ties"] is None


def test_k_brings_its_tie_rule_unless_the_user_gives_one(tmp_path):
    bank = logistic_bank(1, [0] * 4)
    made = calibrate(bank, length=1, max_exposure=0.4, ties="bank-order")
    assert made.k == pytest.approx([0.39, 0.39 / 0.61, 1, 1], abs=0.01)
    write_table(made.items, tmp_path / "k.csv")
    for source in (made, tmp_path / "k.csv"):
        run = {"length": 1, "exposure": source, "examinees": 1}
        assert simulate(bank, **run).design.ties == "bank-order"
        assert simulate(bank, **run, ties="random").design.ties == "random"
    assert simulate(bank, length=1, exposure=made.items[["id", "k"]]).design.ties == "random"


@pytest.mark.parametrize("rules", [["random", "bank-order"], ["first", "first"]])
def test_an_unclear_tie_rule_in_a_k_file_is_refused(rules):
    k = pd.DataFrame({"id": ["i0", "i1"], "k": 1, "ties": rules})
    with pytest.raises(ItemcastError, match="ties"):
        simulate(logistic_bank(1, [0, 0]), length=1, exposure=k)
