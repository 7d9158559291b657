import pytest
import yaml
from made_up import logistic_bank

from itemcast import Design, ItemcastError, simulate
from itemcast.design.load import Request


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"stop_se": 3}, "stop_se 3 is not below prior_sd 1"),
        ({"stop_se": 0.5, "prior_sd": 0.5, "estimator": "map"}, "not below prior_sd 0.5"),
        ({"stop_se": 3, "estimator": "ml"}, r"spread of abilities \(1\)"),
        ({"stop_se": 3, "estimator": "wle", "abilities": [-2, 2]}, r"abilities \(2\)"),
        ({"estimator": "ml", "first_estimate": 5}, "first_estimate 5 is outside"),
        ({"estimator": "map", "bounds": (1, 9), "first_estimate": 5}, "prior_mean 0 is outside"),
    ],
)
def test_a_setting_that_can_t_be_meant_is_refused(settings, message):
    with pytest.raises(ItemcastError, match=message):
        Request.of(None, settings).design()


@pytest.mark.parametrize(
    "settings",
    [
        {"stop_se": 3, "prior_sd": 10},
        {"stop_se": 1.5, "estimator": "ml", "bounds": (-20, 20)},
        {"first_estimate": 5},
        {"estimator": "ml", "prior_sd": 1, "theta": 5},
    ],
)
def test_an_unusual_setting_that_means_something_is_kept(settings):
    assert Request.of(None, settings).design() == Design(**settings)


@pytest.mark.parametrize("estimator", ["eap", "map", "wle", "ml"])
def test_a_list_of_every_default_is_accepted_as_a_file_and_as_keywords(estimator, tmp_path):
    listed = Design(estimator=estimator).model_dump(mode="json", exclude_none=True)
    (tmp_path / "d.yaml").write_text(yaml.safe_dump(listed))
    for request in (Request.of(tmp_path / "d.yaml", {}), Request.of(None, listed)):
        assert request.design() == Design(estimator=estimator)


def test_a_stored_design_with_an_idle_setting_runs_with_a_note(tmp_path):
    (tmp_path / "d.yaml").write_text("length: 1\nbounds: [-3, 3]")
    result = simulate(logistic_bank(1, [0, 1]), tmp_path / "d.yaml", examinees=1)
    assert result.notes == ["bounds has no effect without estimator map, wle or ml."]


def test_so_does_a_keyword():
    result = simulate(logistic_bank(1, [0, 1]), length=1, estimator="ml", prior_sd=2, examinees=1)
    assert result.notes == ["prior_sd has no effect without estimator eap or map."]
