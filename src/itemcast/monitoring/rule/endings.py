"""Tests that end early. Any one may be abandoned, but not most of those in a like state."""

import numpy as np
from scipy.special import bdtrc

from itemcast.arrays import IntArray
from itemcast.cat.compiled import replay
from itemcast.monitoring.rule.log_replay import LogReplay
from itemcast.monitoring.sizes import RISK_A_QUESTION

RISK_OF_ENDINGS = RISK_A_QUESTION / 20
_MOST_TESTS = 10_000
_GROUP_SIZES = 2 ** np.arange(4, 20)
_NEAR = 0.01
"""An SE or interval within this share of the rule's may have met it, in another's arithmetic."""


def is_most(count: int | IntArray, among: int | IntArray, risk: float) -> bool:
    """Whether any count is shown to be over half."""
    return bool((bdtrc(np.maximum(count, 1) - 1, np.maximum(among, 1), 0.5) < risk).any())


def early_ends(tests: LogReplay) -> tuple[int, str]:
    """The first sitting of the longest stretch that shows a pattern, and that pattern, if any.

    The last day is no stretch on its own, since its tests may still have been running.
    """
    log = tests.log
    firsts = [
        0,
        *(first for first in log.late_stretches if log.day(first) != log.day(len(log) - 1)),
    ]
    for first in sorted(firsts):
        if pattern := _pattern(tests, first, RISK_OF_ENDINGS / len(firsts)):
            return first, pattern
    return 0, ""


def _pattern(tests: LogReplay, first: int, risk: float) -> str:
    """What most tests from `first` on end on, where the rule has them go on. Blank if not shown."""
    sample = first + np.flatnonzero(~tests.is_cut[first:])
    sample = sample[:: max(len(sample) // _MOST_TESTS, 1)]
    replayed, rules = tests.run(sample, tests.limits, with_trail=True), tests.replayer.rules
    is_short, longest = replayed.outcome == replay.SHORT, replayed.trail.shape[1]
    test, row = np.nonzero(np.arange(longest) < (replayed.row - ~is_short)[:, None])
    length, (estimate, se) = row + 1, replayed.trail[test, row].T
    ended = is_short[test] & (length == replayed.row[test])
    risk = risk / longest / (1 + 2 * len(_GROUP_SIZES))

    measures = {"the SE is small": se}
    is_near = (1 - _NEAR) * se <= max(rules.stop_variance, 0) ** 0.5
    if len(rules.cuts):
        z = np.abs(estimate[:, None] - rules.cuts).min(axis=1) / se
        measures["the estimate is clear of the cut"] = -z
        is_near |= (1 + _NEAR) * z >= (rules.stop_z or np.inf)
    is_clear = ~is_near | (length < rules.min_length)

    lengths = np.unique(length[ended])
    for each in lengths:
        there = ended[is_clear & (length == each)]
        if is_most(there.sum(), len(there), risk):
            return f"Of those that reach item {each} and should go on, {there.mean():.0%} end."
    for what, measure in measures.items():
        order = np.flatnonzero(is_clear)[np.argsort(measure[is_clear])]
        for each in lengths:
            ends = ended[order[length[order] >= each]].cumsum()
            sizes = _GROUP_SIZES[len(ends) >= _GROUP_SIZES]
            if is_most(ends[sizes - 1], sizes, risk):
                return f"They end when {what}, though the rule is not yet met."
    return ""
