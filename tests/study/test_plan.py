from pathlib import Path

import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from snakemake.utils import update_config

from itemcast.errors import ItemcastError
from itemcast.study.naming import population_name
from itemcast.study.plan import Study
from itemcast.study.results import design_at


def shape(study, pool):
    design = study.pool_design(pool)
    return study.pool_recipe(pool)["items"], design["length"], design["max_exposure"]


def with_range(config, ends):
    return {**config, "learning_range": config["learning_range"] | ends}


def test_abilities_are_named_as_in_file_names(default_config):
    study = Study.check({**default_config, "abilities": [-3.0, -0.0, 0.25, 10, 1e-5]})
    assert study.thetas == ["-3", "0", "0.25", "10", "0.00001"]
    assert study.populations == [*study.thetas, "normal"]


def test_only_even_learning_pools_vary_and_three_reach_the_ends(default_config):
    ends = {"items": [200, 800], "length": [10, 40], "max_exposure": [0.1, 0.4]}
    study = Study.check(with_range(default_config, ends))
    for pool in ("training", "test2", "fresh2", "learn1", "validation21"):
        assert shape(study, pool) == (360, 20, 0.2)
    assert shape(study, "learn2") == (800, 40, 0.1)
    assert shape(study, "learn4") == (200, 10, 0.4)
    assert shape(study, "learn8") == (600, 40, 0.1)
    assert shape(study, "learn12") != shape(study, "validation12")


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(seed=st.integers(0, 2**40), half=st.integers(1, 500))
def test_a_varied_pool_is_in_range_and_larger_than_what_its_tests_use(default_config, seed, half):
    ends = {"items": [50, 800], "length": [10, 40], "max_exposure": [0.1, 0.4]}
    study = Study.check({**with_range(default_config, ends), "seed": seed})
    items, length, cap = shape(study, f"learn{2 * half}")
    assert 10 <= length <= 40
    assert 0.1 <= cap <= 0.4
    assert 1.5 * length / cap <= items <= 800


def test_varied_pools_have_their_own_examinees_and_some_are_rasch(default_config):
    ends = {"population_mean": [-2, 1], "population_sd": [0, 1.5]}
    study = Study.check(with_range(default_config, ends))
    assert study.pool_populations("learn1") == study.populations
    assert study.pool_populations("learn2")[:4] == ["-2", "normal_-2_1.5", "1", "normal_1_1.5"]
    for name in study.pool_populations("validation10"):
        mean, sd = design_at({}, name).population.moments
        assert -2 <= mean <= 1
        assert 0 <= sd <= 1.5
        assert population_name(mean, sd) == name
    rasch = [pool for pool in study.family("learn") if study.pool_recipe(pool)["log_a_sd"] == 0]
    assert rasch == ["learn6", "learn12", "learn18", "learn24"]
    plain = Study.check({**default_config, "learning_range": None})
    assert plain.pool_recipe("learn6") == plain.pool_recipe("training")
    assert plain.pool_populations("learn2") == plain.populations


def test_every_drawn_population_makes_a_valid_design(default_config):
    study = Study.check(with_range(default_config, {"population_sd": [0, 0.1]}))
    sds = [
        design_at({}, name).population.moments[1]
        for pool in study.family("learn")[1::2]
        for name in study.pool_populations(pool)
    ]
    assert min(sd for sd in sds if sd) == 0.05


def test_the_loss_gets_the_designs_cap(default_config):
    update_config(default_config, {"search": {"paper": {"loss": "f(x, y) = max(x, {cap}) - y"}}})
    loss = Study.check(default_config).search_settings("paper")["loss"]
    assert loss == "f(x, y) = max(x, 0.2) - y"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "pools.test1: .*bank.csv"),
        ("id,a,b\nx,1,0\ny,1,1\n", "pools.test1: 2 items can't fill"),
        ("id,a,b,c,d\nx,1,0,0,1\ny,1,1,0,0.9\n", "pools.test1: .*item y .* upper asymptote"),
    ],
)
def test_an_unusable_pool_file_is_named(default_config, tmp_path, text, message):
    file = tmp_path / "bank.csv"
    if text:
        file.write_text(text)
    study = Study.check({**default_config, "pools": {"test1": {"file": file, "scale": 1}}})
    with pytest.raises(ItemcastError, match=message):
        study.check_pool_files()


def test_a_pool_without_its_scale_is_told_of_the_key_and_of_no_flag(default_config, tmp_path):
    (tmp_path / "bank.csv").write_text("id,a,b\nx,1,0\ny,2,1\n")
    study = Study.check({**default_config, "pools": {"test1": {"file": tmp_path / "bank.csv"}}})
    with pytest.raises(ItemcastError, match=r"pools\.test1: .*scale: 1\.7") as caught:
        study.check_pool_files()
    assert caught.value.settings == ()


def test_a_bank_among_the_results_is_refused_before_a_job_can_replace_it(default_config):
    pools = {"training": {"file": "./results/pools/test1.csv", "scale": 1}}
    with pytest.raises(ItemcastError, match=r"pools\.training: move .* out of results"):
        Study.check({**default_config, "pools": pools}).check_pool_files()


@pytest.mark.parametrize("name", ["large", "real-pools"])
def test_the_shipped_configs_are_valid(default_config, name):
    file = Path(__file__).parents[2] / "configs" / f"{name}.yaml"
    before = Study.check(default_config)
    update_config(default_config, yaml.safe_load(file.read_text()))
    assert Study.check(default_config) != before
