import numpy as np
import pytest
import reference
from hypothesis import given, settings
from hypothesis import strategies as st
from made_up import logistic_bank, mixed_bank, three_parameter_bank
from scripted import any_engine

from itemcast import Design, simulate


def assert_exact(bank, design, k=None, examinees=10):
    traces = simulate(bank, design, exposure=k, examinees=examinees, traces=examinees).traces
    reference.follow(bank, design, traces, tolerance=1e-3)


@pytest.mark.slow
@settings(max_examples=15)
@given(st.integers(0, 999), st.sampled_from(["information", "nearest-b"]), st.floats(-3, 3))
def test_picks_are_exact_on_mixed_banks(seed, selection, first):
    k = np.random.default_rng(seed).uniform(0.3, 1, 100)
    design = Design(selection=selection, first_estimate=first, population_sd=2, seed=seed)
    assert_exact(mixed_bank(100, seed), design, k, examinees=1)


@pytest.mark.slow
@pytest.mark.parametrize("decimals", [1, 8])
@pytest.mark.parametrize("guessing", [0, 0.2])
@pytest.mark.parametrize("ties", ["random", "bank-order"])
def test_picks_are_exact_among_similar_and_identical_items(decimals, guessing, ties):
    b = np.random.default_rng(2).normal(size=2000).round(decimals)
    assert_exact(logistic_bank(1, b, guessing), Design(ties=ties), np.full(2000, 0.5))


@pytest.mark.slow
@pytest.mark.parametrize("make, examinees", [(three_parameter_bank, 6), (mixed_bank, 1)])
def test_picks_are_exact_deep_in_a_large_bank(make, examinees):
    assert_exact(make(2000, 3), Design(max_exposure=1, length=10), np.full(2000, 0.03), examinees)


def test_picks_are_exact_among_steep_items():
    random = np.random.default_rng(4)
    bank = logistic_bank(random.choice([0.2, 1, 20, 50], 300), random.normal(size=300), 0.1)
    assert_exact(bank, Design(length=30))


@given(st.integers(0, 999), st.integers(0, 590), st.booleans())
def test_picks_are_exact_however_many_of_the_best_are_excluded(seed, excluded, rasch):
    bank = three_parameter_bank(600, seed)
    bank = logistic_bank(1, bank.b.round(2)) if rasch else bank
    design = Design(length=4, max_exposure=1)
    sitting = reference.Sitting(reference.Rules(bank, design))
    best = np.argsort(-sitting.candidates())[:excluded]
    sitting.available[best] = False
    session = any_engine(bank, design).start(seed=1, examinee=1, exclude=np.array(bank.ids)[best])
    for position in range(4):
        item, score = bank.ids.index(session.next_item()), seed >> position & 1
        assert item in sitting.may_select()
        sitting.available[item] = False
        sitting.record(item, score)
        session.record(score)
