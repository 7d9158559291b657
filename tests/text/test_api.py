import shutil
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from text_samples import VOCABULARY, generated_items

from itemcast.errors import ItemcastError
from itemcast.text.api import fit, load_model, predict
from itemcast.text.items import read_items
from itemcast.text.scores import procedure_score


def test_a_planted_response_time_is_recovered_to_near_its_noise(planted_fit):
    for data in ("cross-validation", "test"):
        score = procedure_score(planted_fit.scores_for("Response_Time", data))
        assert 2.3 < score["rmse"] < 4.5
        assert score["difference_high"] < 0
        assert score["coverage"] > 0.8


def test_where_the_text_says_nothing_the_summary_and_the_predictions_say_so(planted_fit):
    difficulty, response_time = planted_fit.model.targets
    assert "Nothing clearly beats the baseline" in difficulty.summary
    assert "of 93 items" in difficulty.summary
    assert "It beats the baseline" in response_time.summary
    assert predict(planted_fit.model, generated_items(2)).notes == (difficulty.summary,)


def test_a_saved_model_predicts_what_was_scored_and_holds_no_item_text(planted_fit, tmp_path):
    planted_fit.model.save(tmp_path / "model")
    table = predict(tmp_path / "model", generated_items(60, seed=1)).table
    assert list(table) == [
        *("ItemNum", "Difficulty", "Difficulty_low", "Difficulty_high"),
        *("Response_Time", "Response_Time_low", "Response_Time_high"),
    ]
    pd.testing.assert_frame_equal(table, planted_fit.test_predictions)
    with zipfile.ZipFile(tmp_path / "model") as archive:
        manifest = archive.read("model.json").decode()
    assert "all-MiniLM-L6-v2" in manifest
    assert not any(word in manifest for word in VOCABULARY)


def test_an_unseen_exam_is_predicted_with_a_wider_interval_and_a_note(planted_fit):
    items = generated_items(2, seed=1).assign(EXAM=["step_1", "STEP 9"])
    predictions = predict(planted_fit.model, items)
    seen, unseen = predictions.table["Difficulty_high"] - predictions.table["Difficulty_low"]
    assert unseen > seen
    assert "EXAM STEP 9 was not seen in training" in predictions.notes[0]
    assert ": 1-1." in predictions.notes[0]
    with pytest.raises(ItemcastError, match="no column EXAM, for item 1-0"):
        predict(planted_fit.model, items.drop(columns="EXAM"))


def test_an_exam_whose_target_was_always_blank_counts_as_unseen(tiny_encoder):
    items = generated_items(60)
    items.loc[:9, ["EXAM", "Difficulty"]] = ["STEP 3", None]
    new = generated_items(3, seed=1).assign(EXAM=["STEP 1", "STEP 3", "STEP 9"])
    result = fit(items, test=new, encoder=tiny_encoder, models=[], folds=2, threads=1)
    predictions = predict(result.model, new)
    seen, blank, unseen = predictions.table["Difficulty_high"] - predictions.table["Difficulty"]
    assert seen < blank == pytest.approx(unseen)
    for notes in (result.notes, predictions.notes):
        (note,) = (note for note in notes if "STEP 3" in note)
        assert "has Difficulty" in note
        assert ": 1-1." in note


def test_a_few_test_items_are_predicted_but_give_no_verdict(tiny_encoder):
    test = generated_items(3, seed=1)
    result = fit(generated_items(30), test=test, encoder=tiny_encoder, models=[], threads=1)
    assert len(result.test_predictions) == 3
    assert "on the test items" not in result.summary
    assert result.notes[0].endswith("10 unrelated items, and it has 3.")


def test_an_estimate_outside_the_natural_range_keeps_an_interval(planted_fit):
    difficulty = replace(planted_fit.model.targets[0], half_width=0.25)
    intervals = difficulty.intervals(np.array([1.5, -0.5]), read_items(generated_items(2)))
    assert np.column_stack(list(intervals.values())).tolist() == [[1, 0.75, 1], [0, 0, 0.25]]


def test_ids_and_irt_parameters_never_reach_a_model(tiny_encoder):
    items = generated_items(30)
    leaky = items.assign(ItemNum=items["Difficulty"], a=items["Difficulty"], c=items["Difficulty"])
    settings = {"encoder": tiny_encoder, "models": ["ridge", "stepwise"], "folds": 2, "threads": 1}
    pd.testing.assert_frame_equal(fit(leaky, **settings).scores, fit(items, **settings).scores)


def test_a_users_own_columns_are_used_and_then_required(tiny_encoder):
    items = generated_items(60).drop(columns=["EXAM", "ItemType"])
    items["own_score"] = np.random.default_rng(1).normal(size=60)
    items["Speed"] = 5 * items["own_score"]
    items.loc[0, "own_score"] = None
    result = fit(
        items, targets="speed", extra="own_*", encoder=tiny_encoder, models="ridge", threads=1
    )
    assert "The training items have no EXAM" in result.notes[0]
    estimates = predict(result.model, items.head(2).assign(own_score=[1.0, -1.0])).table["Speed"]
    assert estimates.tolist() == pytest.approx([5, -5], abs=1)
    with pytest.raises(ItemcastError, match="no column own_score"):
        predict(result.model, items.drop(columns="own_score"))


def test_a_kept_network_is_saved_and_can_move_with_its_encoder(tiny_encoder, tmp_path):
    items = generated_items(40).drop(columns="Response_Time")
    items["Difficulty"] = np.arange(40) % 2
    items["ItemStem_Text"] = [f"{VOCABULARY[number % 2]} {number}" for number in range(len(items))]
    encoder = shutil.copytree(tiny_encoder, tmp_path / "here")
    run = {"name": "tuned", "epochs": 20, "learning_rate": 0.01, "with_options": False}
    result = fit(items, test=items, encoder=encoder, models=[], fine_tune=[run], folds=2, threads=1)
    assert result.model.targets[0].kept == "tuned"

    result.model.save(tmp_path / "model")
    moved = encoder.rename(tmp_path / "there")
    table = predict(load_model(tmp_path / "model"), items, pretrained=str(moved)).table
    pd.testing.assert_frame_equal(table, result.test_predictions)
    assert table["Difficulty_low"].min() >= 0
    assert table["Difficulty_high"].max() <= 1


@pytest.mark.usefixtures("one_thread")
def test_the_naep_baseline_and_target_are_met(shared):
    items = shared / "text" / "naep_items.csv"
    result = fit(items, targets="Difficulty", group="Group", models="ridge", threads=1)
    rmse = result.scores.set_index("model")["rmse"]
    assert rmse[["mean", "exam-mean"]].tolist() == pytest.approx([0.1735, 0.1576], abs=2e-4)
    assert rmse["whole procedure"] <= 0.154
