import numpy as np
import pandas as pd
import pytest

from itemcast.text.scores import beats_baseline, score_models, summarize


def scores_of(errors, mean=3.0):
    predictions = pd.DataFrame(
        {"observed": 0.0, "mean": mean, "exam-mean": 2.0, "whole procedure": errors}
    ).assign(half_width=1.5)
    return score_models(predictions, np.arange(len(errors)), seed=1)


def test_a_sure_gain_is_reported():
    assert summarize(scores_of([1.0, -1.0] * 10)) == (
        "RMSE 1.000 against the exam mean's 2.000 (difference -1.000, 95% interval -1.000 to "
        "-1.000). It beats the baseline. The 90% intervals covered 100.0% of 20 items."
    )


def test_a_gain_within_chance_is_not_called_one():
    scores = scores_of([0.0, 2.7] * 10)
    assert scores["rmse"].tolist() == pytest.approx([3, 2, 2.7 / np.sqrt(2)])
    assert "Nothing clearly beats the baseline. The 90% intervals covered 50.0%" in summarize(
        scores
    )


def test_a_gain_that_the_overall_mean_also_has_is_not_credited_to_the_text():
    scores = scores_of([1.0, -1.0] * 10, mean=1.0)
    assert not beats_baseline(scores)
    assert "Nothing clearly beats the overall mean" in summarize(scores)
