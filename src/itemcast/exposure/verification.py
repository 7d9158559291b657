"""Fits k just under a cap, then shows on fresh examinees that the cap holds."""

from dataclasses import dataclass, replace
from functools import partial
from math import ceil, hypot
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from itemcast.arrays import FloatArray
from itemcast.cat.cohort import Purpose
from itemcast.cat.simulator import Simulator
from itemcast.cat.tally import Tally
from itemcast.control.grids import WEIGHTED_COST
from itemcast.control.precision import (
    RISK,
    critical_value,
    relative_noise,
    upper_critical_value,
)
from itemcast.control.rates import Rates
from itemcast.control.sympson_hetter import Fit, Schedule, fit_k
from itemcast.control.targets import ExposureTargets
from itemcast.exposure.verdict import Verdict, judge

TRIES = 4
K_DECIMALS = 6

_FIRST_CHECK_FAILS = 0.04
"""The chance that sample sizes are planned for."""
_FIT_TO_CHECK_ERROR = 1.2
_POOLED_SHARE = 0.75
"""What the fit's fading rounds are worth, as a share of their examinees."""
_GIVEN_IN_PILOT = 10_000
_FEWEST_CHECKED = 20_000
_FEWEST_BESIDE_A_GRID = 100_000
_GIVEN_AT_OWN_CAP = 30
"""With fewer, not even an item that nobody selects is shown to be within a low cap."""


class Check(NamedTuple):
    k: FloatArray
    rates: Rates
    """Of the fresh examinees."""
    verdict: Verdict
    number: int


@dataclass(frozen=True, eq=False)
class Attempt:
    fit: Fit
    check: Check | None
    """The check that passed, or else the last. None if the fit itself was over the cap."""

    @property
    def holds(self) -> bool:
        return self.check is not None and bool(self.check.verdict.holds)


def sketch(simulator: Simulator, coverage: ExposureTargets, cap: float, effort: float = 0.5) -> Fit:
    """A short fit, which shows what a cap costs and about whether it is within reach."""
    examinees = ceil(effort * _schedule(cap, coverage).examinees)
    schedule = Schedule(examinees, patience=3, max_rounds=20, refine_examinees=8 * examinees)
    start = _first_guess(coverage, cap)
    return fit_k(simulator, schedule, coverage=coverage, start=start, cap=cap, under_cap=True)


def usual_examinees(coverage: ExposureTargets, cap: float) -> int:
    """About how many `fit_and_verify` simulates."""
    cap = coverage.units.lowest_cap(cap)
    times = 2.5 * coverage.grid.cost / WEIGHTED_COST if coverage.grid else 1
    return round(times * (8_000 + 160_000 * (1 - cap) * coverage.effort) / cap)


def without_control(simulator: Simulator, coverage: ExposureTargets) -> Check:
    """For a test with no cap below 1, which leaves nothing to fit."""
    k, cap = np.ones(len(simulator.bank)), simulator.design.max_exposure
    rates = _check(simulator, coverage, k, np.zeros_like(coverage.usual_costs), 1)
    return Check(k, rates, judge(simulator.test, coverage, k, rates, cap), 1)


def fit_and_verify(
    simulator: Simulator, coverage: ExposureTargets, cap: float, start: ArrayLike | None
) -> Attempt:
    """Fit and check until a check passes. Try t gets 1 / 2^t of the 5% risk."""
    fit_under = partial(fit_k, simulator, coverage=coverage, cap=cap, under_cap=True)
    rounds = _schedule(cap, coverage)
    rough_rounds = 15 if coverage.grid or coverage.effort < 1 else 30
    rough = replace(rounds, refine_examinees=rough_rounds * rounds.examinees)
    start = _first_guess(coverage, cap) if start is None else start
    fit, check, passed = fit_under(rough, start=start), None, None
    for attempt in range(1, TRIES + 1):
        if fit.exceeds(1.1 if attempt == 1 else 1):
            return passed or Attempt(fit, None)
        effort, risk = 2 ** (attempt - 1), RISK / 2**attempt
        worth = effort * _worth_to_check(coverage, fit, cap, risk).max()
        needed = ceil(worth / _FIT_TO_CHECK_ERROR**2 / _POOLED_SHARE)
        schedule = replace(rounds, patience=attempt, refine_examinees=needed)
        fit = fit_under(schedule, start=fit.k, attempt=attempt)
        if fit.exceeds(1):
            return passed or Attempt(fit, None)
        # Sample sizes are fixed before the check, from the fit alone, so its bounds are valid.
        sizes = fit.last.examinees_for(_worth_to_check(coverage, fit, cap, risk))
        sizes = np.maximum(sizes, _fewest_for_own_caps(coverage, cap))
        k = fit.k.round(K_DECIMALS)
        rates = _check(simulator, coverage, k, effort * sizes, attempt)
        check = Check(k, rates, judge(simulator.test, coverage, k, rates, cap, risk), attempt)
        if check.verdict.holds:
            passed = Attempt(fit, check)
            if (check.verdict.cap_used or 1) >= coverage.least_cap_used:
                break
        elif coverage.units.uses_shadow_test and check.verdict.holds is False and attempt > 1:
            # No refit helps a unit that the blueprint needs whatever its k.
            return passed or Attempt(fit, None)
    return passed or Attempt(fit, check)


def sample_grid(simulator: Simulator, coverage: ExposureTargets, k: FloatArray) -> Tally | None:
    """Enough examinees to judge a given k at every ability, as sized by a pilot run."""
    cap = simulator.design.max_exposure
    caps, grid_cost = coverage.units.caps(cap), coverage.usual_costs[1]
    fewest = _GIVEN_IN_PILOT * coverage.effort / caps.min() * (grid_cost / WEIGHTED_COST)
    pilot = coverage.measure(simulator, k, [1, fewest], (Purpose.CHECK, 0, 1))
    if caps.min() == 1:
        return pilot.grid
    exposure = pilot.exposure * (np.arange(len(pilot.effective_size)) > 0)[:, None]
    margins = coverage.margins(pilot.selection[1:], cap)
    noise = relative_noise(pilot.factors, exposure, caps, margins)
    size = pilot.examinees_for(_worth(noise, RISK))[1] if (exposure < 1.3 * caps).all() else 0
    return coverage.measure(simulator, k, [1, max(size, fewest)], (Purpose.CHECK, 0, 0)).grid


def _first_guess(coverage: ExposureTargets, cap: float) -> FloatArray:
    """From k = cap the iteration settles in a few rounds. From k = 1 it needs about 2 / cap."""
    caps = coverage.units.caps(cap)
    return coverage.units.strictest(caps, caps, np.minimum)[coverage.units.drawn_as]


def _fewest_for_own_caps(coverage: ExposureTargets, cap: float) -> FloatArray:
    units = coverage.units
    return units.has_item_caps * _GIVEN_AT_OWN_CAP / units.lowest_cap(cap) * coverage.usual_costs


def _schedule(cap: float, coverage: ExposureTargets) -> Schedule:
    """Rounds in which an item at the lowest cap is given 200 times, or 80 at each grid point.

    They grow slowly, since errors in k take many rounds to work down to the items selected last.
    """
    given = (80 if coverage.grid else 200) * np.clip(coverage.effort**0.5, 0.4, 1)
    return Schedule(
        ceil(given / coverage.units.lowest_cap(cap)),
        patience=min(ceil(1 / np.median(coverage.units.caps(cap))), 20),
        max_rounds=20 if coverage.units.uses_shadow_test else 60,
        growth=1.15,
        memory=0.85,
    )


def _worth_to_check(coverage: ExposureTargets, fit: Fit, cap: float, risk: float) -> FloatArray:
    # Items that must stay at k = 1 can have less than their margin, and then need more examinees.
    units = coverage.units
    least_room = coverage.margins(fit.demand, cap) * np.where(units.k_of(fit.k) < 1, 1, 0.5)
    noise = relative_noise(units.factors(fit.k), fit.exposure, units.caps(cap), least_room)
    return _worth(noise, risk)


def _worth(noise: FloatArray, risk: float) -> FloatArray:
    """By condition: examinees at which the margin spans the bound, and the worst error of all."""
    by_item = noise.max(axis=0)
    at_risk = max(1, int((by_item > by_item.max() / 2).sum()))
    worst_error = critical_value(_FIRST_CHECK_FAILS, at_risk) * hypot(1, _FIT_TO_CHECK_ERROR)
    return np.asarray((upper_critical_value(risk) + worst_error) ** 2 * noise.max(axis=1))


def _check(
    simulator: Simulator, coverage: ExposureTargets, k: FloatArray, sizes: FloatArray, attempt: int
) -> Rates:
    sizes = np.maximum(np.ceil(sizes / 100) * 100, _FEWEST_CHECKED * coverage.effort)
    if coverage.grid:
        sizes[0] = max(sizes[0], _FEWEST_BESIDE_A_GRID * coverage.effort)
    return coverage.measure(simulator, k, sizes, (Purpose.CHECK, attempt, 0))
