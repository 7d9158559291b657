from statistics import NormalDist

import numpy as np
import pytest
from formula_samples import bank_of, pool

from itemcast import Design
from itemcast.cat.items import information
from itemcast.formula.grid import build_grid

ONE_ITEM = bank_of(a=[1.0], b=[0.0])


def test_the_interpolated_order_is_all_but_that_of_information():
    bank = pool()
    grid = build_grid(bank, Design())
    exact = information(bank, grid.points)
    in_order = np.take_along_axis(exact, grid.order, axis=1)
    assert in_order[:, :150] == pytest.approx(-np.sort(-exact)[:, :150], rel=0.03)


@pytest.mark.parametrize(("mean", "sd"), [(0, 1), (0.6, 0.5), (-1.37, 0)])
def test_the_population_keeps_its_mean_and_sd(mean, sd):
    design = Design(population_mean=mean, population_sd=sd) if sd else Design(theta=mean)
    grid = build_grid(ONE_ITEM, design)
    assert grid.population @ grid.abilities == pytest.approx(mean, abs=1e-3)
    assert grid.population @ (grid.abilities - mean) ** 2 == pytest.approx(sd**2, abs=1e-3)


def test_examinees_beyond_the_grid_are_kept_at_its_end():
    grid = build_grid(ONE_ITEM, Design(population_mean=3, population_sd=3))
    beyond = 1 - NormalDist(3, 3).cdf(grid.abilities[-2:].mean())
    assert grid.population[-1] == pytest.approx(beyond, abs=1e-3)
    assert grid.population.sum() == pytest.approx(1)
