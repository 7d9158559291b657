import pytest
import yaml
from text_samples import EXAMPLES

from itemcast.errors import ItemcastError
from itemcast.text.settings import TextSettings, TextStage


def test_the_defaults_are_the_papers():
    settings = TextSettings(fine_tune=True)
    assert (settings.folds, settings.seed) == (10, 15012024)
    runs = [(run.epochs, run.learning_rate, run.exam_task) for run in settings.fine_tune]
    assert runs == [(3, 5e-5, False), (10, 5e-5, True)]


def test_fine_tuning_runs_only_on_request():
    assert not TextStage(items="items.csv").fine_tune
    assert not TextSettings().fine_tune


def test_one_target_needs_no_list():
    assert TextSettings(targets="Difficulty").targets == ("Difficulty",)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"folds": 1}, "folds"),
        ({"target": "b"}, "target"),
        ({"models": ["boost"]}, "'ridge'"),
        ({"fine_tune": [{"name": "lasso"}]}, "lasso is taken"),
        ({"fine_tune": [{"name": "x"}, {"name": "x"}]}, "x is taken"),
        ({"fine_tune": [{"name": "../x"}]}, "../x"),
    ],
)
def test_a_wrong_setting_is_named(settings, cause):
    with pytest.raises(ItemcastError, match=cause):
        TextSettings.check(**settings)


def test_the_clinical_example_is_a_valid_config():
    stage = TextStage(**yaml.safe_load((EXAMPLES / "clinical.yaml").read_text())["text"])
    assert len({run.encoder for run in stage.fine_tune}) == 6
    assert [(run.epochs, run.exam_task) for run in stage.fine_tune] == [(3, False)] * 6 + [
        (10, True)
    ]


def test_a_run_is_not_redone_for_a_setting_that_it_never_reads():
    stage = TextStage(items="items.csv", fine_tune=True)
    run = stage.fine_tune[0]
    assert stage.for_run(run) == TextStage(items="items.csv", stacker="mlp").for_run(run)
    assert stage.for_fit() == TextStage(items="items.csv", fine_tune=True, gpu=True).for_fit()
    assert stage.for_run(run) != TextStage(items="items.csv", group="Group").for_run(run)
