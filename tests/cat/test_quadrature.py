import numpy as np
import pandas as pd
import pytest
import reference
from hypothesis import given, settings
from hypothesis import strategies as st
from made_up import logistic_bank, mixed_bank, three_parameter_bank
from scripted import any_engine, replay

from itemcast import Design, simulate

ESTIMATORS = ["eap", "map", "wle", "ml"]


def answers_of(bank, test):
    return tuple((bank.ids.index(row.id), row.response) for row in test.itertuples())


@pytest.mark.parametrize("estimator", ["map", "wle", "ml"])
def test_final_estimates_match_catr(oracles, oracle_bank, estimator):
    for _, test in pd.read_csv(oracles / "catr_traces.csv").groupby("examinee"):
        # One area an item makes the test give catR's items, whatever the estimator.
        bank = oracle_bank.take(np.array([oracle_bank.ids.index(item) for item in test.id]))
        bank.labels["place"] = bank.ids
        content = dict.fromkeys(bank.ids, 5)
        design = Design(estimator=estimator, content_column="place", content=content)
        replayed = replay(any_engine(bank, design), test.response)
        assert list(replayed.id) == list(test.id)
        assert replayed.estimate.iloc[-1] == pytest.approx(test[estimator].iloc[-1], abs=3e-4)


@pytest.mark.slow
@settings(max_examples=24)
@given(st.integers(0, 999), st.sampled_from(ESTIMATORS), st.floats(-1, 1), st.floats(0.5, 2))
def test_every_estimate_matches_a_fine_grid(seed, estimator, mean, sd):
    bank = mixed_bank(30, seed)
    design = Design(length=8, estimator=estimator, prior_mean=mean, prior_sd=sd, bounds=(-3.5, 4))
    test = simulate(bank, design, examinees=1, traces=1, seed=seed, population_sd=2).traces
    reference.follow(bank, design, test, tolerance=1e-4 if estimator == "eap" else 2e-4)


@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.parametrize("slope, length", [(0.4, 20), (1, 4), (1.7, 20), (4, 20)])
def test_rounding_in_a_rasch_estimate_is_far_inside_the_tie_tolerance(estimator, slope, length):
    bank = logistic_bank(slope, np.random.default_rng(0).normal(size=200).round(1), scale=1)
    result = simulate(bank, length=length, estimator=estimator, examinees=3, traces=3)
    rules = reference.Rules(bank, result.design)
    for _, test in result.traces.groupby("examinee"):
        for count in (1, 2, 3, length):
            expected, _ = rules.estimate(answers_of(bank, test)[:count])
            assert test.estimate.iloc[count - 1] == pytest.approx(expected, abs=2e-6)


@pytest.mark.parametrize("estimator", ["ml", "wle", "map"])
def test_the_highest_of_several_peaks_wins(estimator):
    bank = logistic_bank([2, 2, 2, 2.5, 2.5, 2.5], [-2, -1.8, -1.5, 1.5, 1.7, 2], 0.2, 0.95)
    design = Design(length=6, estimator=estimator, prior_sd=3)
    engine, rules = any_engine(bank, design), reference.Rules(bank, design)
    for pattern in range(64):
        test = replay(engine, [pattern >> place & 1 for place in range(6)])
        height = rules.log_objective(answers_of(bank, test))
        assert np.interp(test.estimate.iloc[-1], rules.grid, height) > height.max() - 2e-3


@pytest.mark.parametrize("estimator", ["eap", "map"])
@pytest.mark.parametrize("side", [1, -1])
@pytest.mark.parametrize("guessing", [0, 0.2])
def test_estimates_never_move_against_the_answers(estimator, side, guessing):
    random = np.random.default_rng(1)
    bank = logistic_bank(random.uniform(0.5, 2.5, 40), side * random.uniform(2, 4, 40), guessing)
    engine = any_engine(bank, estimator=estimator, columns={"reliability": "low"})
    test = replay(engine, [int(side < 0)] * 20)
    assert (side * np.diff([0, *test.estimate])).max() <= 1e-6


@pytest.mark.parametrize("score, bound", [(0, -3), (1, 2.5)])
@pytest.mark.parametrize("a", [1, 50])
def test_ml_sits_at_a_bound_while_all_answers_are_alike(score, bound, a):
    bank = logistic_bank(a, np.linspace(-1, 1, 9), 0.2)
    test = replay(any_engine(bank, length=5, estimator="ml", bounds=(-3, 2.5)), [score] * 5)
    assert list(test.estimate) == [bound] * 5


@pytest.mark.slow
@pytest.mark.parametrize("theta", [-10, 0.1, 10])
@pytest.mark.parametrize("length, spread", [(20, 1), (300, 1), (300, 4)])
def test_extreme_tests_stay_accurate(theta, length, spread):
    bank = three_parameter_bank(400)
    bank.a[0], bank.steps[0] = 50, 0.0
    bank.steps[:] *= spread
    design = Design(length=length, theta=theta)
    for _, test in simulate(bank, design, examinees=2, traces=2).traces.groupby("examinee"):
        assert (test.se > 0).all()
        for count in (1, 3, length):
            expected = reference.Rules(bank, design).estimate(answers_of(bank, test)[:count])
            assert tuple(test[["estimate", "se"]].iloc[count - 1]) == pytest.approx(
                expected, abs=1e-3
            )


@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.parametrize("theta", [-10, 10])
def test_every_estimator_stays_finite_on_extreme_tests(estimator, theta):
    bank = logistic_bank(
        np.r_[50, 50, np.ones(318)], np.linspace(-3, 3, 320), np.arange(320) % 2 / 5
    )
    design = Design(length=300, theta=theta, estimator=estimator)
    traces = simulate(bank, design, examinees=3, traces=3).traces
    assert np.isfinite(traces[["estimate", "se"]]).all(axis=None)
    assert (traces.se > 0).all()
    assert (np.sign(theta) * traces.query("position == 300").estimate > 3).all()
