"""Each model's error beside the baseline's, prediction intervals, and the verdict in words."""

import math

import numpy as np
import pandas as pd

from itemcast.text.features.table import Matrix
from itemcast.text.folds import Rows
from itemcast.text.settings import BASELINE, PROCEDURE

CROSS_VALIDATION, TEST = "cross-validation", "test"

COVERAGE = 0.9

_RESAMPLES = 2000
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


def rmse(errors: Matrix) -> float:
    return float(np.sqrt(np.mean(np.square(errors))))


def half_width(errors: Matrix) -> float:
    """The ⌈0.9 (n + 1)⌉-th smallest held-out |error|, or the largest if n < 9."""
    rank = math.ceil(round(COVERAGE * (len(errors) + 1), 9))
    return float(np.sort(np.abs(errors))[min(rank, len(errors)) - 1])


def difference_interval(
    errors: Matrix, baseline_errors: Matrix, groups: Rows, seed: int
) -> tuple[float, float]:
    """95% interval of RMSE − the baseline's RMSE, from a paired bootstrap of whole groups."""
    codes = np.unique(groups, return_inverse=True)[1]
    count = codes.max() + 1
    draws = np.random.default_rng(seed).multinomial(count, np.full(count, 1 / count), _RESAMPLES)
    rows = draws @ np.bincount(codes)
    model, baseline = (
        np.sqrt(draws @ np.bincount(codes, np.square(each)) / rows)
        for each in (errors, baseline_errors)
    )
    low, high = np.quantile(model - baseline, [0.025, 0.975])
    return float(low), float(high)
