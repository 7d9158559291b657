"""Importance sampling against direct simulation at each ability."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from made_up import logistic_bank, mixed_bank, three_parameter_bank
from scipy.special import expit

from itemcast import Design
from itemcast.cat.ability_grid import AbilityGrid, ability_range
from itemcast.cat.cohort import Cohort
from itemcast.cat.compiled.weighting import ERROR, LENGTH, SQUARED_ERROR
from itemcast.cat.simulator import Simulator
from itemcast.control.rates import raise_peaks

ABILITIES = np.linspace(-3, 3, 21)


def weighted(simulator, k, examinees, stream=1):
    grid = AbilityGrid.of(simulator.bank, simulator.design, ABILITIES)
    return simulator.run_cohorts(k, [Cohort(grid, examinees, stream)])[0].by_ability


@pytest.mark.slow
@settings(max_examples=6)
@given(st.integers(0, 999), st.sampled_from(["eap", "wle", "ml"]), st.sampled_from([None, 0.5]))
def test_weighted_figures_are_those_of_direct_simulation(seed, estimator, stop_se):
    k = np.random.default_rng(seed).uniform(0.4, 1, 60)
    design = Design(length=8, estimator=estimator, stop_se=stop_se, seed=seed)
    simulator = Simulator(mixed_bank(60, seed), design)
    found = weighted(simulator, k, 60_000)
    for node in (0, 7, 20):
        direct = simulator.run(k, 20_000, design.at(ABILITIES[node]))
        expected = direct.selection_rate[found.items]
        variance = (expected * (1 - expected) + 1e-3) * (
            1 / found.effective_size_by_item[node] + 1 / 20_000
        )
        assert np.abs((found.selection_rate[node] - expected) / np.sqrt(variance)).max() < 4.5
        assert found.mean(ERROR)[node] == pytest.approx(direct.bias, abs=0.04)
        assert found.mean(SQUARED_ERROR)[node] ** 0.5 == pytest.approx(direct.rmse, rel=0.06)
        assert found.mean(LENGTH)[node] == pytest.approx(direct.mean_length, abs=0.1)


def test_the_second_item_follows_the_first_item_s_curve():
    found = weighted(Simulator(logistic_bank(1, [0, 1, -1]), Design(length=2)), None, 200_000)
    assert found.selection_rate[:, 1] == pytest.approx(expit(1.7 * ABILITIES), abs=0.005)


@pytest.mark.slow
def test_the_stated_variance_is_that_of_repeated_samples():
    simulator = Simulator(three_parameter_bank(30), Design(length=6))
    runs = [weighted(simulator, np.r_[[0.5] * 24, [1] * 6], 3000, n) for n in range(150)]
    common = sorted(set.intersection(*(set(run.items) for run in runs)))
    rates, sizes = (
        np.array([getattr(run, name)[:, run.items.searchsorted(common)] for run in runs])
        for name in ("selection_rate", "effective_size_by_item")
    )
    uncertain = np.abs(rates.mean(axis=0) - 0.5) < 0.4
    stated = (rates * (1 - rates) / sizes).mean(axis=0)
    ratios = rates.var(axis=0, ddof=1)[uncertain] / stated[uncertain]
    assert ratios.mean() == pytest.approx(1, abs=0.07)
    assert ratios.max() < 1.6


@given(st.floats(0, 10))
def test_a_peak_between_abilities_is_found(place):
    rates = 0.8 * np.exp(-0.5 * ((np.arange(11) - place) / 2) ** 2)
    assert raise_peaks(rates[:, None]).max() == pytest.approx(0.8, rel=0.012)


@pytest.mark.parametrize(
    "design, expected",
    [
        ({}, (-3, 3)),
        ({"population_sd": 0.5}, (-3, 3)),
        ({"population_sd": 2}, (-6, 6)),
        ({"population_mean": 0.25}, (-3, 3.3)),
        ({"population_mean": 3.5, "prior_mean": 3.5}, (0.5, 6.5)),
        (
            {"population_mean": 3.5, "estimator": "ml", "bounds": (-1, 8), "first_estimate": 3},
            (0.5, 6.5),
        ),
        ({"theta": 5}, (-3, 5)),
        ({"abilities": [-9, *[0] * 900, *[4] * 99]}, (-3, 4)),
        ({"population_mean": 2, "ability_range": (-1, 1)}, (-1, 1)),
    ],
)
def test_the_range_follows_the_population(design, expected):
    assert ability_range(Design(**design)) == expected
