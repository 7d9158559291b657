import numpy as np
import pytest
from formula_samples import bank_of, pool

from itemcast import Design
from itemcast.cat.items import information
from itemcast.formula.single_pass.grid import FlowGrid, order_by_information


def test_items_are_ordered_by_information_with_ties_in_bank_order():
    bank = pool(50).take(np.tile(np.arange(50), 3))
    thetas = np.array([-2.0, 0.3, 3.0])
    expected = np.argsort(-information(bank, thetas), kind="stable")
    assert np.array_equal(order_by_information(bank, thetas), expected)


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
    grid = FlowGrid.of(bank_of(a=[1.0], b=[0.0]), Design(**settings))
    assert grid.population @ grid.abilities == pytest.approx(mean, abs=1e-3)
    assert grid.population @ (grid.abilities - mean) ** 2 == pytest.approx(sd**2, abs=1e-3)
