"""The single pass, which only formulas from release 0.1.0 use."""

import numpy as np
import pytest
from formula_samples import bank_of, pool

from itemcast import Design
from itemcast.cat.items import information
from itemcast.cat.simulator import Simulator
from itemcast.formula.legacy import (
    forecast_demand,
    run_single_pass,
    single_pass_grid,
    single_pass_terminals,
)
from itemcast.formula.methods import SINGLE_PASS_TERMINALS


def test_items_are_ordered_by_information_with_ties_in_bank_order():
    bank = pool(50).take(np.tile(np.arange(50), 3))
    grid, some = single_pass_grid(bank, Design()), [40, 86, 140]
    expected = np.argsort(-information(bank, grid.points[some]), kind="stable")
    assert np.array_equal(grid.order[some], expected)


@pytest.mark.parametrize(
    ("settings", "mean", "sd"),
    [
        ({}, 0, 1),
        ({"theta": -1.37}, -1.37, 0),
        ({"population_mean": 0.6, "population_sd": 0.5}, 0.6, 0.5),
        ({"abilities": (0.5, 1.5)}, 1, 0.5),
        ({"abilities": (0, 2), "ability_weights": (9, 1)}, 0.2, 0.6),
        ({"theta": 5.1, "prior_mean": 4, "prior_sd": 2}, 5.1, 0),
    ],
)
def test_the_population_keeps_its_mean_and_sd(settings, mean, sd):
    grid = single_pass_grid(bank_of(a=[1.0], b=[0.0]), Design(**settings))
    assert grid.population @ grid.abilities == pytest.approx(mean, abs=1e-3)
    assert grid.population @ (grid.abilities - mean) ** 2 == pytest.approx(sd**2, abs=1e-3)


def forecast_for(bank, **settings):
    design = Design(**settings)
    return forecast_demand(bank, design, single_pass_grid(bank, design))


def test_forecasts_are_chances_and_nobody_comes_after_the_last_position():
    later, ever = forecast_for(pool())
    assert later.shape == (20, 360)
    assert 0 <= later.min() <= later.max() <= 1
    assert 0 <= ever.min() <= ever.max() <= 1
    assert not later[-1].any()


def test_able_examinees_want_middling_items_early_and_hard_ones_late():
    b = np.linspace(-3, 3, 241)
    later, ever = forecast_for(bank_of(a=np.full(241, 1.2), b=b), theta=2.5, length=10)
    easy, middling, hard = np.searchsorted(b, [-2, 0, 2])
    assert ever[easy] < 0.05
    assert ever[middling] > 0.9
    assert later[5, middling] < 0.05
    assert later[5, hard] > 0.3


def flow_of(bank, design, later=0.0):
    return run_single_pass(
        single_pass_grid(bank, design), np.full((design.length, len(bank)), later)
    )


def test_one_position_fills_the_best_items_in_turn():
    bank = bank_of(a=np.linspace(2, 1, 8), b=np.zeros(8))
    selected, administered = flow_of(bank, Design(length=1))
    assert selected[0] == pytest.approx([1, 0.8, 0.6, 0.4, 0.2, 0, 0, 0])
    assert administered == pytest.approx([0.2] * 5 + [0] * 3)


def test_items_that_expect_everyone_admit_the_cap_s_share():
    bank = bank_of(a=np.linspace(2, 1, 8), b=np.zeros(8))
    selected, _ = flow_of(bank, Design(length=1), later=1.0)
    assert selected[0] == pytest.approx(0.8 ** np.arange(8))


@pytest.mark.parametrize("theta", [None, -3, 1])
def test_everyone_gets_a_whole_test_and_no_item_passes_the_cap(theta):
    selected, administered = flow_of(pool(), Design(theta=theta))
    assert administered.sum() == pytest.approx(20, rel=0.01)
    assert administered.max() <= 0.2 + 1e-9
    assert (selected.sum(axis=0) >= administered - 1e-9).all()


def test_without_a_cap_the_flow_gives_the_simulator_s_exposure():
    bank, design = pool(), Design(length=4, max_exposure=1)
    simulated = Simulator(bank, design).run(None, 50_000).exposure_rate
    assert np.sqrt(np.mean((flow_of(bank, design)[1] - simulated) ** 2)) < 0.015


def test_identical_items_are_wanted_in_bank_order():
    terminals = single_pass_terminals(bank_of(a=np.ones(30), b=np.zeros(30)), Design(length=3))
    assert tuple(terminals) == SINGLE_PASS_TERMINALS
    assert (np.diff(terminals["demand"]) <= 1e-6).all()
    assert terminals["demand"][0] == pytest.approx(1 / 0.2)
