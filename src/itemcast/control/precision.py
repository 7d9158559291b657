"""How precisely simulation measures exposure.

An item's Sympson–Hetter draw is independent of its selection, so its true exposure is exactly
k · P(S). Estimating P(S) alone leaves out the noise of the draw.
"""

from statistics import NormalDist

import numpy as np

from itemcast.arrays import FloatArray

MARGIN, BLUEPRINT_MARGIN, PASSAGE_MARGIN = 0.025, 0.05, 0.1
"""Calibration aims this share of the cap below it, which leaves room to show that it holds.

Where examinees cost more, a wider margin needs fewer of them.
"""
RISK = 0.05
CONTROLLED_BELOW = 0.9
"""The share of the cap that a calibration uses is measured on items with k below this."""

_RESERVE = 10


def critical_value(risk: float, comparisons: int) -> float:
    """Bonferroni's one-sided z."""
    return -NormalDist().inv_cdf(risk / comparisons)


def upper_critical_value(risk: float) -> float:
    """The z at which the highest of all items' upper bounds is a bound on the highest exposure.

    It can fail only if the bound of the one most exposed item does, so their number plays no part.
    This is the intersection–union test (Berger, 1982, Technometrics, 24, 295–300). Only a tenth of
    the risk is spent, and the rest is a reserve against the normal approximation.
    """
    return critical_value(risk, _RESERVE)


def exposure_bound(
    k: FloatArray, selection: FloatArray, examinees: FloatArray | int, z: float
) -> FloatArray:
    """k times a bound on P(S): the upper if z > 0, or else the lower.

    It is Wilson's score interval with a continuity correction (Newcombe, 1998, Statistics in
    Medicine, 17, 857–872).
    """
    rate = np.clip(selection + np.sign(z) * 0.5 / examinees, 0, 1)
    pull = z * z / examinees
    reach = z * np.sqrt((rate * (1 - rate) + pull / 4) / examinees)
    return np.asarray(k * np.clip((rate + pull / 2 + reach) / (1 + pull), 0, 1))


def size_for_one_se(
    factors: FloatArray, exposure: FloatArray, caps: FloatArray, least_room: FloatArray | float
) -> FloatArray:
    """The sample size at which each exposure, a factor times a rate, is one SE under its cap."""
    room = np.maximum(caps - exposure, least_room * caps)
    return np.asarray(exposure * np.maximum(factors - exposure, 0) / room**2)
