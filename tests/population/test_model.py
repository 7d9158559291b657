import pytest
from scipy.stats import kstest

from itemcast import Design
from itemcast.cat.cohort import Cohort


def drawn(design, count):
    return Cohort(design.population, count, 0).draw(1, range(count))[0]


@pytest.mark.parametrize(
    "settings, mean, sd",
    [
        ({}, 0, 1),
        ({"theta": -2}, -2, 0),
        ({"population_mean": 1, "population_sd": 0.5}, 1, 0.5),
        ({"abilities": [1, 3]}, 2, 1),
        ({"abilities": [2, 9, 0], "ability_weights": [1, 0, 9]}, 0.2, 0.6),
    ],
)
def test_draws_have_the_stated_moments(settings, mean, sd):
    abilities = drawn(Design(**settings), 50_000)
    assert (abilities.mean(), abilities.std()) == pytest.approx((mean, sd), abs=0.02)


def test_a_normal_population_is_normal():
    assert kstest(drawn(Design(), 200_000), "norm").pvalue > 0.01
