import pickle

import numpy as np
import pytest
from refusals import refused

from itemcast import Design
from itemcast.design.load import load_design


@pytest.mark.parametrize(
    "settings, named",
    [
        ({"length": 501}, ["length"]),
        ({"max_exposure": 20}, ["max_exposure"]),
        ({"theta": float("nan")}, ["theta"]),
        ({"theta": 1, "population_sd": 2}, ["theta", "population_sd"]),
        ({"stop_se": 0.3, "min_length": 30}, ["min_length", "length"]),
        ({"min_length": 5}, ["min_length", "stop_se"]),
        ({"group_size": 3}, ["group_size", "selection"]),
        ({"bounds": (4, -4)}, ["bounds"]),
        ({"content": {"x": 1}}, ["content_column", "content"]),
        ({"content": {"x": 0.5, "y": 0.3}, "content_column": "area"}, ["content"]),
        ({"stop_confidence": 0.95}, ["stop_confidence", "cut"]),
        ({"cut": 0, "stop_confidence": 95}, ["stop_confidence"]),
        ({"selection": "cut"}, ["selection", "cut"]),
        ({"cut": [1, 1]}, ["cut"]),
        ({"first_estimates": [1]}, ["first_estimates", "abilities"]),
    ],
)
def test_a_wrong_setting_is_named(settings, named):
    with refused(*named):
        Design(**settings)


@pytest.mark.parametrize(("name", "facts"), [("lenght", ["lenght", "length"]), ("self", ["self"])])
def test_an_unknown_setting_is_quoted_with_any_that_is_like_it(name, facts):
    with refused(naming=facts):
        Design(**{name: 5})


FILES = {
    "abilities": "theta,weight\n0,1\n1,3\n",
    "exclude": "x\n",
    "constraints": "TYPE,LB,UB\nNumber,7,7\n",
    "enemies": "item1,item2\nx,y\n",
}


def test_a_design_only_names_its_files_and_the_loader_reads_them(tmp_path):
    paths = {name: tmp_path / f"{name}.csv" for name in FILES}
    design = pickle.loads(pickle.dumps(Design(**paths).replace(seed=2)))
    assert set(design.files) == set(paths.values())
    assert design.model_dump(include={*paths}) == paths
    for name, path in paths.items():
        path.write_text(FILES[name])
    loaded = pickle.loads(pickle.dumps(load_design(design)))
    assert (loaded.abilities, loaded.ability_weights) == ((0, 1), (1, 3))
    assert (loaded.exclude, loaded.length, loaded.enemies) == (("x",), 7, (("x", "y"),))
    assert loaded.replace(seed=3).files == design.files
    assert "2 weighted abilities (mean 0.75" in str(loaded.population)
    assert loaded.replace(abilities=[2, 3]).ability_weights is None


def test_a_file_of_abilities_stays_on_the_scale_of_the_design_that_named_it(tmp_path):
    (tmp_path / "scores.csv").write_text("score\n60\n")
    design = Design(abilities=str(tmp_path / "scores.csv"), reporting_scale=(50, 10))
    assert load_design(design, reporting_scale=(500, 100)).abilities == (1,)
    assert load_design(design.replace(reporting_scale=(500, 100))).abilities == (1,)


def test_settings_come_in_the_forms_people_have():
    design = Design(estimator="EAP", exclude=[42], abilities=np.array([1.0, 2.0]))
    assert (design.estimator, design.exclude, design.abilities) == ("eap", ("42",), (1, 2))
    assert Design(exclude="M1").exclude == ("M1",)


def test_one_ability_replaces_any_population():
    assert Design(population_sd=2, length=9).at(1.5) == Design(theta=1.5, length=9)


@pytest.mark.parametrize("name", ["ability_weights", "prior_means"])
def test_a_list_that_comes_with_a_file_of_abilities_can_be_turned_off(tmp_path, name):
    (tmp_path / "people.csv").write_text("theta,weight,prior_mean\n0,1,0.5\n1,3,0.5\n")
    named, off = {"abilities": tmp_path / "people.csv"}, {name: None}
    assert getattr(load_design(named), name) is not None
    for design in (Design(**named).replace(**off), load_design(named, **off), named | off):
        assert getattr(load_design(design), name) is None


@pytest.mark.parametrize("name", ["abilities", "enemies", "constraints"])
def test_only_ids_may_come_from_a_list_of_files(tmp_path, name):
    with refused(name):
        load_design(**{name: [tmp_path / "file.csv"]})
