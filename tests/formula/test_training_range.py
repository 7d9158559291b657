import re
from dataclasses import replace

import numpy as np
import pytest
from formula_samples import pool, rasch

from itemcast import Design
from itemcast.bank.model import Model
from itemcast.formula.training_range import TrainingRange
from itemcast.messages import settings_in

SCOPE = TrainingRange.covering(
    [(pool(200), Design(length=10, max_exposure=0.3)), (pool(600), Design(length=30))]
)


@pytest.mark.parametrize(
    ("items", "settings"),
    [
        (200, {"length": 10}),
        (600, {"length": 30}),
        (400, {"seed": 9, "threads": 1, "scale": 1}),
        (400, {"ties": "bank-order", "bounds": (-3, 3)}),
    ],
)
def test_inside_the_range(items, settings):
    assert SCOPE.departures(pool(items), Design(**settings)) == []


def departed(trained, bank, design):
    """The one departure's settings, then its numbers."""
    (departure,) = trained.departures(bank, design)
    return [*dict(settings_in(departure)), *map(float, re.findall(r"-?\d[\d.]*", departure))]


@pytest.mark.parametrize(
    ("items", "settings", "facts"),
    [
        (601, {}, [601, 200, 600]),
        (400, {"length": 31}, ["length", 31, 10, 30]),
        (400, {"max_exposure": 0.1}, ["max_exposure", 0.1, 0.2, 0.3]),
        (200, {"length": 30}, ["max_exposure", "length", 1.33, 4]),
        (400, {"theta": 0}, ["theta", 0]),
        (400, {"population_mean": 0.5}, ["population_mean", 0.5, 0]),
        (400, {"abilities": (0, 1, 2)}, ["abilities", 3]),
        (400, {"estimator": "ml"}, ["estimator"]),
        (400, {"selection": "nearest-b"}, ["selection"]),
        (400, {"stop_se": 0.3}, ["stop_se", 0.3]),
        (400, {"content": {"x": 1}, "content_column": "area"}, ["content", 1]),
    ],
)
def test_a_departure_names_its_setting_and_values(items, settings, facts):
    assert departed(SCOPE, pool(items), Design(**settings)) == facts


def test_bounds_count_for_an_estimator_that_has_them():
    trained = TrainingRange.covering([(pool(), Design(estimator="ml", bounds=(-3, 3)))])
    assert trained.departures(pool(), Design(estimator="ml", bounds=(-3, 3))) == []
    assert departed(trained, pool(), Design(estimator="ml")) == ["bounds", -4, 4, -3, 3]


def test_a_setting_of_training_that_this_design_lacks_is_a_departure():
    later = SCOPE.model_copy(update={"settings": {**SCOPE.settings, "novel": 2.0}})
    (departure,) = later.departures(pool(400), Design())
    assert "novel" in departure


def test_other_item_models_are_a_departure():
    graded = replace(pool(400), models=np.full(400, Model.GRADED, dtype=np.int8))
    (departure,) = SCOPE.departures(graded, Design())
    assert "graded" in departure


def test_several_populations_give_a_range_of_means_and_sds():
    bank = pool()
    designs = [Design(theta=-2), Design(), Design(population_mean=1, population_sd=1.5)]
    trained = TrainingRange.covering([(bank, design) for design in designs])

    def departures(**settings):
        return trained.departures(bank, Design(**settings))

    assert trained.pools == 1
    assert departures(theta=0.5) == departures(population_mean=-1, population_sd=0.3) == []
    assert departed(trained, bank, Design(theta=2)) == ["theta", 2, -2, 1]
    assert departed(trained, bank, Design(population_sd=2)) == ["population_sd", 2, 0, 1.5]
    assert departed(trained, bank, Design(abilities=(0, 1, 2))) == ["abilities", 3]


def test_rasch_banks_are_covered_only_by_training_on_them():
    assert "Rasch items" in SCOPE.departures(rasch(400), Design())[0]
    trained = TrainingRange.covering([(rasch(), Design())])
    assert trained.departures(rasch(seed=2), Design()) == []
    wide = trained.model_copy(update={"items": (150, 3600)})
    assert wide.departures(rasch(1000), Design()) == []
    assert departed(wide, rasch(1001), Design()) == [1001, 1000]
    from_0_1_0 = trained.model_copy(update={"models": ("equal-slope", "logistic")})
    assert from_0_1_0.departures(rasch(), Design()) == []


@pytest.mark.parametrize("spread", [0, 0.01])
def test_equal_slopes_are_a_departure(spread):
    flat = replace(pool(400), a=np.linspace(1 - spread, 1 + spread, 400))
    (departure,) = SCOPE.departures(flat, Design())
    assert "equal-slope items" in departure


@pytest.mark.parametrize("slopes", [[0.6] + [1] * 39, [0.8, 1.2], [0.5, 1, 1.5, 1.01]])
def test_a_few_other_slopes_do_not_hide_many_equal_ones(slopes):
    bank = replace(pool(400), a=np.resize(np.array(slopes, float), 400))
    assert any("equal-slope" in phrase for phrase in SCOPE.departures(bank, Design()))
