"""What an alarm needs: a departure that is shown to exceed a tolerance.

Each of the four questions gets a quarter of the risk of a false alarm. Drift and leaks share the
last quarter.
"""

from dataclasses import dataclass
from math import isfinite
from numbers import Real
from typing import Self

import numpy as np
from scipy.special import betaincinv

from itemcast.arrays import FloatArray, IntArray
from itemcast.control.precision import RISK
from itemcast.errors import ItemcastError
from itemcast.messages import shorten
from itemcast.population.reporting_scale import ReportingScale

RISK_PER_QUESTION = RISK / 4
DRIFT_RISK = LEAK_RISK = RISK_PER_QUESTION / 2
CHANGE_RISK = RISK_PER_QUESTION / 2
"""Of finding that the population changed within a dated log. It is part of that question's."""
ONSET_EVIDENCE = 4.0
"""In log likelihood: how much better a later onset of a fault must fit than the log's start."""


@dataclass(frozen=True)
class Tolerances:
    exposure: float = 0.1
    """As a share of the cap, and of an item's k."""
    mean: float = 0.05
    """Of the population, and of its SD, in θ."""
    drift: float = 0.25
    """In b."""
    estimate: float = 0.01
    """How far the engine's estimates may be from ours, besides what its quadrature does."""

    @classmethod
    def of(cls, scale: ReportingScale, **typed: float | None) -> Self:
        """Check the values given, of which mean and estimate are on the reporting scale."""
        tolerances: dict[str, float] = {}
        for name, value in typed.items():
            if value is None:
                continue
            unit = scale.sd if name in ("mean", "estimate") else 1
            if not isinstance(value, Real) or not isfinite(value) or not 0 <= value <= 2 * unit:
                raise ItemcastError(
                    f"`{name}_tolerance` is {shorten(repr(value))}: give a number from 0 to "
                    f"{2 * unit:g}"
                )
            tolerances[name] = float(value) / unit
        return cls(**tolerances)


def clopper_pearson(
    counts: IntArray, examinees: int | IntArray, risk: float
) -> tuple[FloatArray, FloatArray]:
    """Exact binomial bounds, each one-sided at this risk (Clopper & Pearson, 1934, Biometrika)."""

    def lower(hits: IntArray) -> FloatArray:
        return np.where(hits > 0, betaincinv(np.maximum(hits, 1), examinees - hits + 1, risk), 0)

    return lower(counts), 1 - lower(examinees - counts)
