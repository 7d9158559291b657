from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from formula_samples import pool, rasch

import itemcast
from itemcast import Design, read_bank
from itemcast.formula.expression import size
from itemcast.formula.stored import shipped_formula
from itemcast.study.fits import fit_precisely

TIED = read_bank(Path(__file__).parents[1] / "formats" / "rasch-ties.csv", 1)


def test_the_formula_is_short():
    assert size(shipped_formula().tree) <= 20


@pytest.mark.parametrize(("theta", "column"), [(None, "k_normal"), (3, "k_theta3")])
def test_no_item_of_the_oracle_bank_is_off_by_more_than_the_authors_allow(oracles, theta, column):
    k = shipped_formula().predict(read_bank(oracles / "bank.csv", 1.7), Design(theta=theta))
    errors = k - pd.read_csv(oracles / "bank.csv")[column]
    assert np.sqrt(np.mean(errors**2)) < 0.02
    assert errors.abs().max() <= 0.2


@pytest.mark.parametrize(
    ("bank", "settings"),
    [
        (pool(seed=7), {"theta": -1.4}),
        (pool(seed=7), {"population_mean": 1, "population_sd": 0.6}),
        (pool(150, seed=7), {}),
        (pool(3600, seed=7), {"length": 10, "max_exposure": 0.1}),
        (pool(seed=7), {"length": 45, "max_exposure": 0.5}),
        (rasch(seed=7), {}),
        (rasch(seed=7), {"theta": 2}),
        (TIED, {"theta": 1}),
        (TIED, {"ties": "bank-order"}),
    ],
)
def test_across_its_range_the_formula_is_close_for_controlled_items(bank, settings):
    design = Design(**settings, threads=1)
    k = fit_precisely(bank, design, 30_000).k
    errors = itemcast.predict(bank, design, formula_only=True).k_formula - k
    assert np.sqrt(np.mean(errors[k < 1] ** 2)) < 0.05
