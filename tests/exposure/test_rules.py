"""Each rule of selection, estimation and stopping under k, counted on other examinees."""

import pytest
from made_up import three_parameter_bank

from itemcast import CapError, Design, calibrate
from itemcast.cat.ability_grid import ability_range
from itemcast.cat.simulator import Simulator

BANK = three_parameter_bank(80, area="xy" * 40)
TEST = {"length": 8, "max_exposure": 0.3, "margin": 0.1}
CONTENT = {"content_column": "area", "content": {"x": 60, "y": 40}}
RULES = {
    "one cut": {"selection": "cut", "cut": 0.5},
    "three cuts": {"selection": "cut", "cut": (-1, 0, 1)},
    "confidence": {"cut": 0, "stop_confidence": 0.9, "min_length": 2},
    "progressive": {"selection": "progressive"},
    "proportional": {"selection": "proportional"},
    "a-stratified": {"selection": "a-stratified"},
    "posterior": {"selection": "posterior-information"},
    "steps": {"estimator": "ml", "max_step": 1, "final_estimator": "wle"},
}


def highest_count(result, design):
    return Simulator(BANK, design.replace(seed=99)).run(result.k, 30_000).max_exposure


@pytest.mark.parametrize("rule", RULES)
def test_the_cap_holds_with_content(rule):
    result = calibrate(BANK, **TEST, **CONTENT, **RULES[rule])
    assert 0.25 < highest_count(result, result.design) <= 0.3


@pytest.mark.parametrize("rule", RULES)
def test_the_cap_holds_between_the_abilities_of_the_grid(rule):
    result = calibrate(BANK, **TEST, **RULES[rule], conditional=True)
    highest = max(highest_count(result, result.design.at(theta)) for theta in (-2.05, 0.25))
    assert 0.25 < highest <= 0.3


def test_the_ability_range_reaches_every_cut():
    assert ability_range(Design(cut=(-3.5, 1))) == (-3.5, 3)


def test_a_test_that_ends_at_a_decision_is_bounded_by_its_fewest_items():
    with pytest.raises(CapError, match=r"0\.075\."):
        calibrate(BANK, **TEST | RULES["confidence"] | {"min_length": 6, "max_exposure": 0.07})
