"""The proportional rule's chances. `test_rules.py` has what it shares with every rule."""

import numpy as np
import pandas as pd
import pytest
import reference
from made_up import logistic_bank, mixed_bank
from sampling import assert_same_rates

from itemcast import Design
from itemcast.cat.cohort import Cohort
from itemcast.cat.simulator import Simulator

EXAMINEES = 100_000
HELD_AT_ZERO = {"selection": "proportional", "max_step": 1e-9}


def items_given(bank, design, k=None):
    """By examinee and position."""
    cohort = Cohort(design.population, EXAMINEES, 0)
    return Simulator(bank, design).outcomes(k, cohort, with_items=True).items


def rates_by_position(bank, design, k=None):
    given = items_given(bank, design, k)
    return np.array([np.bincount(each, minlength=len(bank)) for each in given.T]) / EXAMINEES


@pytest.mark.parametrize("acceleration", [0, 1, 3])
@pytest.mark.parametrize("stop_se", [0, 0.3, 0.7])
def test_items_come_as_often_as_in_catr(oracles, oracle_bank, stop_se, acceleration):
    """At θ = 10 every answer is right. Many tests pass an SE of 0.7, and so a weight of 1."""
    stop = {"stop_se": stop_se, "min_length": 5} if stop_se else {}
    design = Design(length=5, selection="proportional", acceleration=acceleration, theta=10, **stop)
    table = pd.read_csv(oracles / "catr_proportional.csv").fillna(0)
    theirs = table.query("stop_se == @stop_se and acceleration == @acceleration").filter(like="I0")
    ours = rates_by_position(oracle_bank.take(np.arange(12)), design)
    assert_same_rates(ours.ravel(), theirs.to_numpy().ravel(), EXAMINEES)


def test_the_second_item_has_its_closed_form_for_every_model():
    bank, power = mixed_bank(40, 3), 4 * 1 / (1 + 2**2 + 3**2)
    weights = np.array([reference.information(bank, item, 0)[0] for item in range(40)]) ** power
    after_each = weights * (1 - np.eye(40))
    expected = (after_each / after_each.sum(axis=1, keepdims=True)).mean(axis=0)
    ours = rates_by_position(bank, Design(length=4, acceleration=2, **HELD_AT_ZERO))
    assert_same_rates(ours[:2].ravel(), np.append(np.full(40, 1 / 40), expected), EXAMINEES)


@pytest.mark.parametrize("ties", ["random", "bank-order"])
@pytest.mark.parametrize("stop_se", [1e-2, 1e-9, 1e-100])
@pytest.mark.parametrize("slope", [0.01, 10])
def test_a_huge_power_gives_the_best_left_and_treats_identical_items_alike(slope, stop_se, ties):
    """Information is far below 1 or far above it, and the best item is always rejected."""
    bank = logistic_bank(slope * np.array([2, 1, 1, 1, 0.9, 0.5]), 0)
    design = Design(length=2, stop_se=stop_se, min_length=2, ties=ties, **HELD_AT_ZERO)
    second = rates_by_position(bank, design, [0, 1, 1, 1, 1, 1])[1]
    assert list(second[[0, 4, 5]]) == [0, 0, 0]
    assert second[1:4] == pytest.approx(1 / 3, abs=0.006)
