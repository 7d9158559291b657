import pytest
import yaml
from made_up import logistic_bank
from refusals import refused

from itemcast import Design, simulate
from itemcast.design.load import load_design
from itemcast.messages import settings_in


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"stop_se": 3}, ["stop_se", "prior_sd"]),
        ({"stop_se": 0.5, "prior_sd": 0.5, "estimator": "map"}, ["stop_se", "prior_sd"]),
        ({"stop_se": 1, "estimator": "ml"}, ["stop_se"]),
        ({"stop_se": 2, "estimator": "wle", "abilities": [-2, 2]}, ["stop_se"]),
        ({"estimator": "ml", "first_estimate": 5}, ["first_estimate", "bounds"]),
        ({"estimator": "map", "bounds": (1, 9), "first_estimate": 5}, ["prior_mean", "bounds"]),
    ],
)
def test_a_setting_that_can_t_be_meant_is_refused(settings, named):
    with refused(*named):
        load_design(**settings)


@pytest.mark.parametrize(
    "settings",
    [
        {"stop_se": 3, "prior_sd": 10},
        {"stop_se": 1.5, "estimator": "ml", "bounds": (-20, 20)},
        {"stop_se": 1.9, "estimator": "wle", "abilities": [-2, 2]},
        {"first_estimate": 5},
        {"estimator": "ml", "prior_sd": 1, "theta": 5},
    ],
)
def test_an_unusual_setting_that_means_something_is_kept(settings):
    assert load_design(**settings) == Design(**settings)


@pytest.mark.parametrize("estimator", ["eap", "map", "wle", "ml"])
def test_a_list_of_every_default_is_accepted_as_a_file_and_as_keywords(estimator, tmp_path):
    listed = Design(estimator=estimator).model_dump(mode="json", exclude_none=True)
    (tmp_path / "d.yaml").write_text(yaml.safe_dump(listed))
    for design in (load_design(tmp_path / "d.yaml"), load_design(**listed)):
        assert design == Design(estimator=estimator)


def test_a_stored_design_with_an_idle_setting_runs_with_a_note(tmp_path):
    (tmp_path / "d.yaml").write_text("length: 1\nbounds: [-3, 3]")
    result = simulate(logistic_bank(1, [0, 1]), tmp_path / "d.yaml", examinees=1)
    assert [dict(settings_in(note)).keys() for note in result.notes] == [{"bounds", "estimator"}]


def test_so_does_a_keyword():
    result = simulate(logistic_bank(1, [0, 1]), length=1, estimator="ml", prior_sd=2, examinees=1)
    assert [dict(settings_in(note)).keys() for note in result.notes] == [{"prior_sd", "estimator"}]
