import pytest

from itemcast.bank.generate import PoolRecipe, generate_bank
from itemcast.study.plan import Study, plan_trials


def test_each_trial_changes_one_setting_and_impossible_ones_are_left_out(default_config):
    default_config["report"] = {
        "other_items": [100, 720],
        "other_lengths": [10, 80],
        "other_caps": [0.05, 0.5],
        "real_pools": {"mine": {"file": "bank.csv", "scale": 1}},
    }
    default_config["report"]["other_populations"] = []
    default_config["learning_range"] = None
    trials = plan_trials(Study.check(default_config))
    real = trials.pop("real_mine")
    assert (real.file.name, real.origin) == ("bank.csv", {"scale": 1})
    assert {
        name: (trial.origin["items"], trial.design["length"], trial.design["max_exposure"])
        for name, trial in trials.items()
    } == {
        "study": (360, 20, 0.2),
        "items_720": (720, 20, 0.2),
        "length_10": (360, 10, 0.2),
        "cap_0.5": (360, 20, 0.5),
    }


def test_the_learning_range_adds_its_largest_design_and_rasch_pools(default_config):
    default_config["report"] = {"other_populations": [[0.5, 0], [-1, 2]]}
    trials = plan_trials(Study.check(default_config))
    assert trials["populations"].populations == ["0.5", "normal_-1_2"]
    largest = trials["rasch_largest"]
    assert (largest.origin["items"], largest.design["length"]) == (3600, 45)
    bank = generate_bank(PoolRecipe(**largest.origin), seed=1)
    assert bank.is_rasch
    assert bank.slope[0] == pytest.approx(1, abs=1e-3)
    assert (trials["rasch"].b_step, trials["rasch_rounded"].b_step) == (None, 0.1)
