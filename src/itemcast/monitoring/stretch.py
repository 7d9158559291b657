"""Finds the latest stretch of a dated log in which the population stayed the same.

This is binary segmentation, by cumulative sums of each test's posterior mean and spread.
"""

import numpy as np

from itemcast.arrays import FloatArray, IntArray
from itemcast.control.precision import critical_value
from itemcast.monitoring.ability_distribution import FEWEST_SITTINGS, Posteriors
from itemcast.monitoring.alarms import CHANGE_RISK
from itemcast.monitoring.log.model import Log

_GROWTH = 1.25
"""Between the lengths that are tested, from either end."""
_NEARLY_AS_LIKELY = 2.0
"""In log likelihood. Of such dates the latest is taken, so as to leave out the earlier people."""


def latest_stretch(log: Log, posteriors: Posteriors, tolerance: float) -> IntArray | None:
    """Its sittings, or None if the mean and the SD never change by more than the tolerance."""
    if log.dates is None:
        return None
    mean, nodes = posteriors.mean_of(posteriors.nodes)[0], posteriors.nodes
    sd = max(posteriors.mean_of((nodes - mean) ** 2)[0] ** 0.5, nodes[1] - nodes[0])
    # A change in the mean of each is one in the population's mean or SD, a little shrunken.
    moments = np.column_stack([nodes - mean, (nodes - mean) ** 2 / (2 * sd)])
    values = (posteriors.weights @ moments.astype(np.float32)).astype(float)
    dates, first = log.dates[posteriors.sittings].view(np.int64), 0
    while change := _change(values[first:], dates[first:], tolerance):
        first += change
    return posteriors.sittings[first:] if first else None


def _change(values: FloatArray, dates: IntArray, tolerance: float) -> int:
    """The first test after the clearest change, or 0. The tests of one date stay together."""
    count, cuts = len(values), np.flatnonzero(dates[1:] != dates[:-1]) + 1
    cuts = cuts[(cuts >= FEWEST_SITTINGS) & (cuts <= count - FEWEST_SITTINGS)]
    if not len(cuts):
        return 0
    sizes = (cuts * (count - cuts) / count)[:, None]
    gaps = np.abs((values - values.mean(axis=0)).cumsum(axis=0)[cuts - 1]) / sizes
    # Ranks keep the risk in a skewed population, where a few tests could sway a short stretch.
    ranks = values.argsort(axis=0).argsort(axis=0) / (count - 1) - 0.5
    ranks[:, 1] = np.abs(ranks[:, 0]) * 2 - 0.5
    z = np.abs((ranks - ranks.mean(axis=0)).cumsum(axis=0)[cuts - 1]) / np.sqrt(sizes / 12)
    lengths = np.exp(np.arange(np.log(FEWEST_SITTINGS), np.log(count / 2), np.log(_GROWTH)))
    wanted = [*lengths, count / 2, *(count - lengths)]
    tested = np.unique(cuts.searchsorted(wanted).clip(None, len(cuts) - 1))
    is_shown = (z[tested] > critical_value(CHANGE_RISK, 4 * len(tested))) & (
        gaps[tested] > tolerance
    )
    if not is_shown.any():
        return 0
    fit = (z[:, is_shown.any(axis=0)] ** 2).sum(axis=1) / 2
    return int(cuts[fit >= fit.max() - _NEARLY_AS_LIKELY][-1])
