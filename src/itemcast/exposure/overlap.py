"""Whether the cap on overlap holds."""

from dataclasses import replace
from math import sqrt

import numpy as np

from itemcast.arrays import FloatArray
from itemcast.cat.block_runner import RanOutError
from itemcast.cat.cohort import Cohort, Purpose
from itemcast.cat.compiled.state import NO_ITEM, ItemLists
from itemcast.cat.simulator import Simulator
from itemcast.cat.tally import Tally
from itemcast.control.precision import RISK, upper_critical_value
from itemcast.exposure.verdict import Overlap, Verdict

_SAMPLED, _SAMPLED_UNDER_CONSTRAINTS = 4_000, 500
_ABILITIES = np.array([0.025, 0.16, 0.5, 0.84, 0.975])
"""As quantiles of the population."""


def with_overlap(
    verdict: Verdict, simulator: Simulator, k: FloatArray, tally: Tally, risk: float = RISK
) -> Verdict:
    """Add bounds on the overlap rate among the tally's examinees, if the design caps it."""
    design = simulator.design
    if design.max_overlap is None or simulator.test.sittings.are_retakes:
        return verdict
    size = _SAMPLED_UNDER_CONSTRAINTS if simulator.test.shadow else _SAMPLED
    cohort = Cohort(design.population, size, Purpose.OVERLAP)
    tests = simulator.outcomes(k, cohort, with_items=True).items
    thetas = np.unique(design.population.quantiles(_ABILITIES).round(1))
    groups = [Cohort(design.population.at(theta), size // 4, Purpose.OVERLAP) for theta in thetas]
    try:
        alike = np.array([each.overlap_rate for each in simulator.run_cohorts(k, groups)])
    except RanOutError:
        alike = np.full(len(thetas), np.nan)
    rate, reach = 0.5, 0.5
    if tally.examinees > 1:
        rate = tally.overlap_rate
        reach = upper_critical_value(risk) * sqrt(overlap_variance(tests, tally.examinees))
    bounds = max(rate - reach, 0), min(rate + reach, 1)
    ability = design.reporting.score(float(thetas[alike.argmax()]))
    overlap = Overlap(design.max_overlap, rate, *bounds, float(alike.max()), ability)
    return replace(verdict, overlap=overlap)


def overlap_variance(tests: ItemLists, examinees: int) -> float:
    """Of the overlap rate among so many examinees, as estimated from a sample of tests.

    The rate is a U-statistic, the mean over pairs of their common items, divided by the mean
    length. Its variance is 4 ζ₁ (n − 2) + 2 ζ₂, over n (n − 1), where ζ₂ is the variance of one
    pair's term and ζ₁ that of an examinee's mean term (Hoeffding, 1948, Annals of Mathematical
    Statistics, 19, 293–325).
    """
    given = tests != NO_ITEM
    lengths, others = given.sum(axis=1), np.bincount(tests[given]) - 1
    shared = np.where(given, others[np.where(given, tests, 0)], 0).sum(axis=1) / (len(tests) - 1)
    rate = shared.sum() / lengths.sum()
    pairs = np.sort(np.hstack([tests, np.roll(tests, 1, axis=0)]), axis=1)
    common = ((pairs[:, 1:] == pairs[:, :-1]) & (pairs[:, 1:] != NO_ITEM)).sum(axis=1)
    of_one = np.var(shared - rate * lengths / 2)
    of_pair = np.var(common - rate * (lengths + np.roll(lengths, 1)) / 2)
    variance = (4 * (examinees - 2) * of_one + 2 * of_pair) / (examinees * (examinees - 1))
    return float(variance / lengths.mean() ** 2)
