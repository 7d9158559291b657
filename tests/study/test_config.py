import re

import pytest
from snakemake.utils import update_config

from itemcast.bank.generate import PoolRecipe
from itemcast.control.sympson_hetter import PAPER
from itemcast.design.model import Design
from itemcast.errors import ItemcastError
from itemcast.study.config import StudyConfig


def test_the_shipped_config_is_the_papers_design(default_config):
    study = StudyConfig.check(default_config)
    assert study.design == Design(scale=1.7, length=20, max_exposure=0.2)
    assert study.abilities == (-3, -2, -1, 0, 1, 2, 3)
    assert study.generator == PoolRecipe(items=360)
    assert study.calibration.examinees == PAPER.examinees == 1000
    assert set(study.search["paper"].binary_operators) == set("+-*/")
    assert set(study.search["paper"].unary_operators) == {"exp", "log", "sqrt"}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"sede": 1}, "seed?"),
        ({"seed": -1}, "seed is -1"),
        ({"methods": ["papers"]}, "methods.0 is 'papers'"),
        ({"abilities": None}, "abilities is None"),
        ({"pools": {"test1": "bank.csv"}}, "pools.test1 is 'bank.csv'"),
        ({"methods": []}, "methods:"),
        ({"abilities": [1, 1.0]}, "abilities:"),
        ({"design": {"lenght": 5}}, "length?"),
        ({"design": {"max_exposure": 20}}, "design: max_exposure is 20"),
        ({"design": {"max_exposure": 1}}, "design: max_exposure"),
        ({"design": {"theta": 1}}, "design: theta"),
        ({"design": {"scale": None}}, "design: scale"),
        ({"design": None}, "design:"),
        ({"generator": {"items": 99}}, "generator.items: 99"),
        ({"generator": {"c_mean": 0}}, "generator: c_sd 0.09"),
        ({"pools": {"test3": {"file": "x.csv"}}}, "pools.test3 is 'test3'"),
        ({"pools": {"test1": {"scale": 1}}}, "pools.test1.file is missing"),
        ({"learning_range": {"length": [30, 10]}}, "learning_range.length:"),
        ({"search": {"paper": {"iteration": 5}}}, "did you mean iterations?"),
        ({"search": {"paper": {"unary_operators": ["sin"]}}}, "search.paper.unary_operators.0"),
        (
            {"search": {"paper": {"options": {"timeout_in_seconds": 9}}}},
            "timeout_in_seconds is not",
        ),
        ({"search": {"paper": {"options": {"populatons": 9}}}}, "did you mean populations?"),
        ({"search": {"paper": {"options": {"populations": "many"}}}}, "populations is 'many'"),
        ({"generator": {"items": 60_000}}, "generator.items is 60000"),
        ({"controls": {"pools": ["real_mine"]}}, "controls.pools: real_mine"),
        ({"controls": {"overlaps": [14]}}, "controls.overlaps.0 is 14"),
        ({"design": {"selection": "priced"}}, "design: a formula can't predict prices"),
        ({"report": {"examinees": 0}}, "report.examinees is 0"),
    ],
)
def test_a_wrong_value_is_named(default_config, change, message):
    update_config(default_config, change)
    with pytest.raises(ItemcastError, match=re.escape(message)) as caught:
        StudyConfig.check(default_config)
    assert caught.value.settings == (), "a config's keys are not flags"


def test_one_value_needs_no_brackets(default_config):
    study = StudyConfig.check({**default_config, "methods": "paper", "abilities": 3})
    assert (study.methods, study.abilities) == (("paper",), (3,))


def test_null_drops_a_search_option(default_config):
    update_config(default_config, {"search": {"paper": {"options": {"populations": None}}}})
    assert "populations" not in StudyConfig.check(default_config).search["paper"].options
