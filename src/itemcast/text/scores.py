"""Each model's error beside the baseline's, and what that comes to in words."""

import numpy as np
import pandas as pd

from itemcast.text.folds import Rows
from itemcast.text.settings import BASELINE, PROCEDURE
from itemcast.text.statistics import COVERAGE, difference_interval, rmse

CROSS_VALIDATION, TEST = "cross-validation", "test"

_NOT_MODELS = ["observed", "fold", "chosen", "half_width"]


def score_models(predictions: pd.DataFrame, groups: Rows, seed: int) -> pd.DataFrame:
    """A row a model. `predictions` has a column a model, `observed` and `half_width`."""
    observed = predictions["observed"].to_numpy()
    baseline = predictions[BASELINE].to_numpy() - observed
    overall = predictions["mean"].to_numpy() - observed
    rows = []
    for model in predictions.columns.drop(_NOT_MODELS, errors="ignore"):
        errors = predictions[model].to_numpy() - observed
        low, high = difference_interval(errors, baseline, groups, seed)
        rows.append(
            {
                "model": model,
                "items": len(errors),
                "rmse": rmse(errors),
                "difference": rmse(errors) - rmse(baseline),
                "difference_low": low,
                "difference_high": high,
                "beats_mean": difference_interval(errors, overall, groups, seed)[1] < 0,
                "coverage": covered(predictions).mean() if model == PROCEDURE else np.nan,
            }
        )
    return pd.DataFrame(rows)


def covered(predictions: pd.DataFrame) -> "pd.Series[bool]":
    return (predictions[PROCEDURE] - predictions["observed"]).abs() <= predictions["half_width"]


def procedure_score(scores: pd.DataFrame) -> pd.Series:
    return scores[scores["model"] == PROCEDURE].iloc[0]


def beats_baseline(scores: pd.DataFrame) -> bool:
    """The means of many small exams are so noisy that the overall mean alone can beat them."""
    score = procedure_score(scores)
    return bool(score["difference_high"] < 0 and score["beats_mean"])


def decimals(scores: pd.DataFrame) -> int:
    """Enough for four digits of the largest RMSE."""
    return int(np.clip(3 - np.floor(np.log10(max(scores["rmse"].max(), 1e-9))), 0, 9))


def summarize(scores: pd.DataFrame) -> str:
    """The whole procedure's score, in a sentence or two."""
    score, digits = procedure_score(scores), decimals(scores)
    if beats_baseline(scores):
        verdict = "It beats the baseline"
    elif score["difference_high"] < 0:
        verdict = "Nothing clearly beats the overall mean, so this is no gain from the text"
    else:
        verdict = "Nothing clearly beats the baseline"
    return (
        f"RMSE {score['rmse']:.{digits}f} against the exam mean's "
        f"{score['rmse'] - score['difference']:.{digits}f} "
        f"(difference {score['difference']:+z.{digits}f}, 95% interval "
        f"{score['difference_low']:+z.{digits}f} to {score['difference_high']:+z.{digits}f}). "
        f"{verdict}. "
        f"The {COVERAGE:.0%} intervals covered {score['coverage']:.1%} of {score['items']:,} items."
    )


def score_lines(scores: pd.DataFrame) -> list[str]:
    """A table for the terminal, for each target and kind of data."""
    lines = []
    for (target, data), table in scores.groupby(["target", "data"], sort=False):
        title, digits = f"{target}, {data}", decimals(table)
        width = max(len(title), *(len(model) + 2 for model in table["model"]))
        lines.append(f"{title:{width}}      RMSE  less the exam mean's (95% interval)")
        for row in table.to_dict("records"):
            difference, low, high = (
                f"{row['difference' + end]:+z.{digits}f}" for end in ("", "_low", "_high")
            )
            versus = "" if row["model"] == BASELINE else f"  {difference} ({low} to {high})"
            lines.append(f"  {row['model']:{width - 2}}{row['rmse']:10.{digits}f}{versus}")
        lines.append("")
    return lines
