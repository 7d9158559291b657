from math import sqrt
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from scipy.optimize import minimize
from snakemake.utils import update_config

from itemcast import Design
from itemcast.bank.generate import PoolRecipe, generate_bank
from itemcast.study.controls import plan_controls
from itemcast.study.jobs.control import try_control
from itemcast.study.jobs.known_ability import allocate
from itemcast.study.jobs.table2 import with_costs
from itemcast.study.plan import Study

CELL = "results/controls/test1/priced/cap.csv"
ONE_ABILITY = np.array([[4.0, 3.0, 2.0, 1.0]]), np.ones(1)


def test_every_control_is_a_design_of_one_length_and_cap(default_config):
    changes = {"length": 3, "max_exposure": 0.15, "stop_se": 0.3, "selection": "randomesque"}
    update_config(default_config, {"design": changes})
    designs = {
        cell: Design(**settings)
        for cell, settings in plan_controls(Study.check(default_config)).items()
    }
    assert designs.pop(("none", "none")) == Design(scale=1.7, length=3, max_exposure=1)
    for (method, setting), design in designs.items():
        name, _, value = setting.rpartition("_")
        own = {"max_exposure": 0.15} | ({name: float(value)} if name else {})
        assert design == Design(scale=1.7, length=3, selection=method, **own)
    assert designs.keys().isdisjoint(
        {("information", "max_exposure_0.16"), ("a-stratified", "strata_4")}
    )
    assert len({method for method, _ in designs}) == 6


def test_the_real_pools_config_compares_controls_on_all_its_banks(default_config):
    real = Path(__file__).parents[2] / "configs/real-pools.yaml"
    update_config(default_config, yaml.safe_load(real.read_text()))
    pools = Study.check(default_config).controls.pools
    assert pools == ("training", "test1", "test2", "real_naep_math8")


@pytest.mark.parametrize(
    ("cap", "information", "overlap"), [(1, 4 + 3, 1), (0.75, 0.75 * 7 + 0.5 * 2, 0.6875)]
)
def test_one_known_ability_takes_the_best_items_up_to_the_cap(cap, information, overlap):
    expected = {"max_exposure": cap, "overlap_rate": overlap, "rmse": sqrt(1 / (1 + information))}
    assert allocate(*ONE_ABILITY, 2, cap, 1) == pytest.approx(expected)


@pytest.mark.parametrize(("cap", "overlap"), [(0.4, 1), (1, 0.45)])
def test_no_allocation_has_less_than_even_use(cap, overlap):
    assert allocate(*ONE_ABILITY, 2, cap, overlap) == {}


@pytest.mark.parametrize("overlap", [1, 0.29])
def test_the_linear_program_agrees_with_a_nonlinear_solver(overlap):
    information = np.random.default_rng(1).gamma(1, 2, (3, 8))
    weights = np.array([0.2, 0.5, 0.3])

    def rates(x):
        return weights @ x.reshape(3, 8)

    best = minimize(
        lambda x: weights @ (1 / (1 + (x.reshape(3, 8) * information).sum(axis=1))),
        np.full(24, 0.25),
        bounds=[(0, 1)] * 24,
        constraints=[
            {"type": "eq", "fun": lambda x: x.reshape(3, 8).sum(axis=1) - 2},
            {"type": "ineq", "fun": lambda x: 0.4 - rates(x)},
            {"type": "ineq", "fun": lambda x: 2 * overlap - rates(x) @ rates(x)},
        ],
        tol=1e-10,
    )
    found = allocate(information, weights, 2, 0.4, overlap)
    assert found["rmse"] == pytest.approx(sqrt(best.fun), rel=1e-3)


@pytest.mark.slow
def test_a_cell_holds_its_cap_and_its_posterior_variance_is_its_error():
    bank = generate_bank(PoolRecipe(items=80), 1)
    cell = try_control(bank, Design(length=5, selection="progressive"), 20_000)
    assert cell["max_exposure"] == pytest.approx(0.2, abs=0.015)
    assert cell["rmse"] == pytest.approx(cell["counted_rmse"], rel=0.02)


@pytest.mark.slow
@pytest.mark.parametrize(
    "limit",
    [{"max_exposure": 0.1}, {"max_exposure": 0.5, "selection": "priced", "max_overlap": 0.1}],
)
def test_a_limit_below_even_use_leaves_its_cell_blank(limit):
    assert try_control(generate_bank(PoolRecipe(items=30), 1), Design(length=5, **limit), 100) == {}


def test_costs_are_from_each_pool_s_own_baseline():
    rows = [("none", "none", 0.2), ("priced", "cap", 0.25), ("priced", "max_overlap_0.01", None)]
    rows += [("known-ability", "none", 0.1), ("known-ability", "cap", 0.11)]
    first = pd.DataFrame(rows, columns=["method", "setting", "rmse"]).assign(pool="a")
    cells = pd.concat([first, first.assign(pool="b", rmse=2 * first["rmse"])], ignore_index=True)
    expected = np.outer([1, 2], [0, 0.05, np.nan, 0, 0.01]).ravel()
    np.testing.assert_allclose(with_costs(cells)["cost"], expected)


def test_table_2_needs_only_its_pools(empty):
    assert empty.plan("results/table2.csv") == {
        "pool": 1,
        "control": 4,
        "known_ability": 1,
        "table2": 1,
    }


def test_a_cell_of_table_2_comes_back_alone_and_byte_for_byte(finished, copy):
    (copy.path / CELL).unlink()
    assert copy.plan() == {"control": 1, "table2": 1, "report": 1, "all": 1}
    copy.run(CELL)
    assert (copy.path / CELL).read_bytes() == (finished.path / CELL).read_bytes()
