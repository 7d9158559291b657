from dataclasses import replace

import numpy as np
import pytest
from formula_samples import pool, rasch

from itemcast import Design
from itemcast.bank.model import Model
from itemcast.formula.training_range import TrainingRange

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


@pytest.mark.parametrize(
    ("items", "settings", "phrase"),
    [
        (601, {}, "the number of items is 601 (trained on 200 to 600)"),
        (400, {"length": 31}, "length is 31 (trained on 10 to 30)"),
        (400, {"max_exposure": 0.1}, "max_exposure is 0.1 (trained on 0.2 to 0.3)"),
        (200, {"length": 30}, "max_exposure / length is 1.33 (trained on at least 4)"),
        (400, {"theta": 0}, "theta is 0 (in training it was not set)"),
        (400, {"population_mean": 0.5}, "population_mean is 0.5"),
        (400, {"abilities": (0, 1, 2)}, "abilities is a list of 3"),
        (400, {"estimator": "ml"}, "estimator is ml (in training it was eap)"),
        (400, {"selection": "nearest-b"}, "selection is nearest-b"),
        (400, {"stop_se": 0.3}, "stop_se is 0.3"),
        (400, {"content": {"x": 1}, "content_column": "area"}, "content is"),
    ],
)
def test_a_departure_names_its_setting(items, settings, phrase):
    (departure,) = SCOPE.departures(pool(items), Design(**settings))
    assert phrase in departure


def test_bounds_count_for_an_estimator_that_has_them():
    trained = TrainingRange.covering([(pool(), Design(estimator="ml", bounds=(-3, 3)))])
    assert trained.departures(pool(), Design(estimator="ml", bounds=(-3, 3))) == []
    assert trained.departures(pool(), Design(estimator="ml")) == [
        "bounds is -4 and 4 (in training it was -3 and 3)"
    ]


def test_a_setting_of_training_that_this_design_lacks_is_a_departure():
    later = SCOPE.model_copy(update={"settings": {**SCOPE.settings, "novel": 2.0}})
    assert later.departures(pool(400), Design()) == ["novel is not set (in training it was 2)"]


def test_other_item_models_are_a_departure():
    graded = replace(pool(400), models=np.full(400, Model.GRADED, dtype=np.int8))
    assert SCOPE.departures(graded, Design()) == [
        "the bank has graded items (trained on logistic items)"
    ]


def test_several_populations_give_a_range_of_means_and_sds():
    bank = pool()
    designs = [Design(theta=-2), Design(), Design(population_mean=1, population_sd=1.5)]
    trained = TrainingRange.covering([(bank, design) for design in designs])

    def departures(**settings):
        return trained.departures(bank, Design(**settings))

    assert trained.pools == 1
    assert departures(theta=0.5) == departures(population_mean=-1, population_sd=0.3) == []
    assert departures(theta=2) == ["theta is 2 (trained on -2 to 1)"]
    assert departures(population_sd=2) == ["population_sd is 2 (trained on 0 to 1.5)"]
    assert "abilities is a list" in departures(abilities=(0, 1, 2))[0]


def test_rasch_banks_are_covered_only_by_training_on_them():
    assert "Rasch items" in SCOPE.departures(rasch(400), Design())[0]
    trained = TrainingRange.covering([(rasch(), Design())])
    assert trained.departures(rasch(seed=2), Design()) == []
    wide = trained.model_copy(update={"items": (150, 3600)})
    assert wide.departures(rasch(1000), Design()) == []
    assert wide.departures(rasch(1001), Design()) == [
        "the Rasch bank has 1001 items (accurate up to 1000)"
    ]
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
