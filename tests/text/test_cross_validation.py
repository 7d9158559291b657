import numpy as np
import pandas as pd
import pytest
from joblib import Parallel
from text_samples import random_features

from itemcast.text.cross_validation import Problem, fit_split, validate
from itemcast.text.folds import Split, make_folds
from itemcast.text.scores import score_models
from itemcast.text.settings import MODELS, TextSettings


def problem_of(features, target, groups, models=MODELS):
    rows = np.arange(len(target))
    splits = [*make_folds(groups, 3, seed=1), Split(rows, rows[:0])]
    return Problem(features, target, groups, splits, {}, TextSettings(models=models))


def validated(problem, workers=1):
    return validate(problem, Parallel(workers), on_split=lambda: None)


def test_held_out_rows_have_no_say_in_any_model_the_choice_or_the_interval():
    features = random_features(45)
    problem = problem_of(features, features.values[:, [3, 6]].sum(axis=1), np.arange(45))
    before = fit_split(problem, 0)
    held_out = problem.splits[0].held_out
    problem.observed[held_out] = 1000.0
    features.values[held_out[1:]] = 1000.0
    after = fit_split(problem, 0)

    assert (after.chosen, after.half_width) == (before.chosen, before.half_width)
    assert set(after.predictions) == set(MODELS)
    for model in MODELS:
        assert after.predictions[model][0] == before.predictions[model][0]


@pytest.mark.slow
def test_with_shuffled_targets_no_model_beats_the_mean_though_items_repeat():
    features = random_features(75)
    target = np.random.default_rng(0).permutation(features.values[:, 3])
    groups = np.tile(np.arange(75), 2)
    twice = features.with_values(features.values[groups])
    held_out = validated(problem_of(twice, target[groups], groups)).held_out
    against_the_mean = held_out.assign(**{"exam-mean": held_out["mean"]})
    scores = score_models(against_the_mean, groups, seed=1)
    assert len(scores) == len(MODELS) + 1
    assert (scores["difference_high"] >= 0).all()


def test_a_planted_feature_is_the_most_important_by_the_expected_amount():
    features = random_features(300)
    result = validated(problem_of(features, 2 * features.values[:, 4], np.arange(300), ["ridge"]))
    top = result.importance[result.importance["feature"] != ""].iloc[0]
    assert (result.kept, top["feature"]) == ("ridge", "second")
    # Shuffled, the error is the difference of two independent draws of SD 2.
    assert abs(top["rmse_increase"] - 2 * np.sqrt(2)) < 0.3


@pytest.mark.slow
def test_the_number_of_workers_changes_nothing():
    features = random_features(45)
    problem = problem_of(features, features.values[:, 3], np.arange(45), ["ridge", "lasso"])
    pd.testing.assert_frame_equal(
        validated(problem, 2).held_out, validated(problem).held_out, check_exact=True
    )
