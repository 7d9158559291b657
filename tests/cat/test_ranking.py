import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from made_up import logistic_bank, mixed_bank, three_parameter_bank

from itemcast import Design, simulate
from itemcast.cat.items import information


def assert_exact(bank, design, k=None, examinees=25):
    """Against a full scan: the items drawn at each step are the best left, ties in bank order."""
    traces = simulate(bank, design, exposure=k, examinees=examinees, traces=examinees).traces
    row_of = {item: row for row, item in enumerate(bank.ids)}
    for _, test in traces.groupby("examinee"):
        gone, theta = np.zeros(len(bank), bool), design.first_estimate
        for step in test.itertuples():
            nearest = design.selection == "nearest-b"
            merit = -np.abs(bank.b - theta) if nearest else information(bank, theta)
            rejected = [row_of[item] for item in step.rejected.split("|") if item]
            order = np.argsort(-np.where(gone, -np.inf, merit), kind="stable")
            assert sorted(order[: len(rejected)]) == rejected
            assert order[len(rejected)] == row_of[step.id]
            gone[order[: len(rejected) + 1]], theta = True, step.estimate


@settings(max_examples=15)
@given(st.integers(0, 999), st.sampled_from(["information", "nearest-b"]), st.floats(-3, 3))
def test_picks_are_exact_on_mixed_banks(seed, selection, first):
    k = np.random.default_rng(seed).uniform(0.3, 1, 300)
    design = Design(selection=selection, first_estimate=first, population_sd=2, seed=seed)
    assert_exact(mixed_bank(300, seed), design, k)


@pytest.mark.parametrize("decimals", [1, 8])
@pytest.mark.parametrize("guessing", [0, 0.2])
def test_picks_are_exact_among_near_and_true_twins(decimals, guessing):
    b = np.random.default_rng(2).normal(size=2000).round(decimals)
    assert_exact(logistic_bank(1, b, guessing), Design(), np.full(2000, 0.5), examinees=15)


@pytest.mark.parametrize("make", [three_parameter_bank, mixed_bank])
def test_picks_are_exact_past_the_leading_ranks_of_a_large_bank(make):
    assert_exact(make(4000, 3), Design(max_exposure=1, length=10), np.full(4000, 0.03), examinees=6)


def test_picks_are_exact_among_steep_items():
    random = np.random.default_rng(4)
    bank = logistic_bank(random.choice([0.2, 1, 20, 50], 300), random.normal(size=300), 0.1)
    assert_exact(bank, Design(length=30))


def test_mirror_images_tie_in_bank_order():
    for b in ([1, -1, 3], [-1, 1, 3]):
        traces = simulate(logistic_bank([1, 1, 2], b), length=1, examinees=1, traces=1).traces
        assert list(traces.id) == ["i0"]
