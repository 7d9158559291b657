"""Errors, their intervals, and conformal prediction intervals."""

import math

import numpy as np

from itemcast.text.features.table import Matrix
from itemcast.text.folds import Rows

COVERAGE = 0.9
_RESAMPLES = 2000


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
