"""Fits a control just under a cap, then shows on fresh examinees that the cap holds."""

from math import hypot
from typing import NamedTuple

import numpy as np

from itemcast.arrays import FloatArray
from itemcast.cat.cohort import Purpose
from itemcast.cat.simulator import Simulator
from itemcast.cat.tally import Tally
from itemcast.control.fit import Fit
from itemcast.control.grids import IMPORTANCE_DESIGN_EFFECT
from itemcast.control.precision import RISK, critical_value, size_for_one_se, upper_critical_value
from itemcast.control.protocol import Control
from itemcast.control.rates import Rates
from itemcast.control.targets import ExposureTargets
from itemcast.exposure.overlap import with_overlap
from itemcast.exposure.verdict import Verdict, judge

TRIES = 4
K_DECIMALS = 6

_FIRST_CHECK_FAILS = 0.04
"""The chance that sample sizes are planned for."""
_FIT_TO_CHECK_ERROR = 1.2
"""The standard error allowed in a fit, as a multiple of that of its check."""
_GIVEN_IN_PILOT = 10_000
_FEWEST_CHECKED = 20_000
_FEWEST_BESIDE_A_GRID = 100_000
_GIVEN_AT_SPECIFIC_CAP = 30
"""With fewer, not even an item that nobody selects is shown to be within a low cap."""


class Check(NamedTuple):
    """A controlled test, and what fresh examinees showed of it."""

    simulator: Simulator
    k: FloatArray
    rates: Rates
    verdict: Verdict
    number: int


class Attempt(NamedTuple):
    fit: Fit
    check: Check | None
    """The check that passed, or else the last. None if the fit itself was over the cap."""

    @property
    def holds(self) -> bool:
        return self.check is not None and bool(self.check.verdict.holds)


def fit_and_verify(
    control: Control,
    simulator: Simulator,
    targets: ExposureTargets,
    cap: float,
    start: FloatArray | None = None,
) -> Attempt:
    """Fit and check until a check passes. Try t gets 1 / 2^t of the 5% risk."""
    fit, check, passed = control.first_fit(simulator, targets, cap, start), None, None
    for attempt in range(1, TRIES + 1):
        if fit.exceeds(1.1 if attempt == 1 else 1):
            return passed or Attempt(fit, None)
        growth, risk = 2 ** (attempt - 1), RISK / 2**attempt
        needed = growth * _effective_size_to_check(fit, risk).max()
        fit = control.refit(fit, needed / _FIT_TO_CHECK_ERROR**2, attempt)
        if fit.exceeds(1):
            return passed or Attempt(fit, None)
        # Sample sizes are fixed before the check, from the fit alone, so its bounds are valid.
        sizes = fit.last.examinees_for(_effective_size_to_check(fit, risk))
        if targets.pool.has_item_caps:
            fewest = _GIVEN_AT_SPECIFIC_CAP / targets.pool.lowest_cap(cap)
            sizes = np.maximum(sizes, fewest * targets.design_effects)
        k = fit.k.round(K_DECIMALS)
        rates = _fresh_rates(fit.simulator, targets, k, growth * sizes, attempt)
        verdict = judge(fit.simulator.test, targets, k, rates, cap, risk)
        verdict = with_overlap(verdict, fit.simulator, k, rates.population, risk)
        check = Check(fit.simulator, k, rates, verdict, attempt)
        if verdict.holds:
            passed = Attempt(fit, check)
            if (verdict.cap_used or 1) >= targets.least_cap_used:
                break
        elif targets.pool.uses_shadow_test and verdict.holds is False and attempt > 1:
            # No refit helps an item that the blueprint needs whatever its k.
            return passed or Attempt(fit, None)
    return passed or Attempt(fit, check)


def check_without_control(simulator: Simulator, targets: ExposureTargets) -> Check:
    """Measure a test that has no cap below 1, which leaves nothing to fit."""
    k, cap = np.ones(len(simulator.bank)), simulator.design.max_exposure
    rates = _fresh_rates(simulator, targets, k, np.zeros_like(targets.design_effects), 1)
    return Check(simulator, k, rates, judge(simulator.test, targets, k, rates, cap), 1)


def usual_examinees(targets: ExposureTargets, cap: float) -> int:
    """About how many examinees `fit_and_verify` simulates."""
    cap = targets.pool.lowest_cap(cap)
    times = 2.5 * targets.grid.design_effect / IMPORTANCE_DESIGN_EFFECT if targets.grid else 1
    return round(times * (8_000 + 160_000 * (1 - cap) * targets.sample_factor) / cap)


def sample_grid(simulator: Simulator, targets: ExposureTargets, k: FloatArray) -> Tally | None:
    """Simulate enough examinees to judge a given k at every ability, as sized by a pilot run."""
    cap = simulator.design.max_exposure
    caps, times = targets.pool.caps(cap), targets.design_effects[1] / IMPORTANCE_DESIGN_EFFECT
    fewest = _GIVEN_IN_PILOT * targets.sample_factor / caps.min() * times
    pilot = targets.measure(simulator, k, [1, fewest], (Purpose.CHECK, 0, 1))
    if caps.min() == 1:
        return pilot.grid
    exposure = pilot.exposure
    exposure[0] = 0  # The population's row is from a single examinee.
    margins = targets.margins(pilot.selection[1:], cap)
    needed = _effective_size(size_for_one_se(pilot.factors, exposure, caps, margins), RISK)
    size = pilot.examinees_for(needed)[1] if (exposure < 1.3 * caps).all() else 0
    return targets.measure(simulator, k, [1, max(size, fewest)], (Purpose.CHECK, 0, 0)).grid


def _effective_size_to_check(fit: Fit, risk: float) -> FloatArray:
    # Items that must stay at k = 1 can have less than their margin, and then need more examinees.
    pool, margins = fit.targets.pool, fit.targets.margins(fit.selection, fit.cap)
    least_room = margins * np.where(pool.k_of(fit.k) < 1, 1, 0.5)
    sizes = size_for_one_se(
        pool.exposure_factors(fit.k), fit.exposure, pool.caps(fit.cap), least_room
    )
    return _effective_size(sizes, risk)


def _effective_size(for_one_se: FloatArray, risk: float) -> FloatArray:
    """For each condition, the size at which the margin spans the bound and the worst error."""
    by_item = for_one_se.max(axis=0)
    at_risk = max(1, int((by_item > by_item.max() / 2).sum()))
    worst_error = critical_value(_FIRST_CHECK_FAILS, at_risk) * hypot(1, _FIT_TO_CHECK_ERROR)
    return np.asarray((upper_critical_value(risk) + worst_error) ** 2 * for_one_se.max(axis=1))


def _fresh_rates(
    simulator: Simulator, targets: ExposureTargets, k: FloatArray, sizes: FloatArray, attempt: int
) -> Rates:
    sizes = np.maximum(np.ceil(sizes / 100) * 100, _FEWEST_CHECKED * targets.sample_factor)
    if targets.grid:
        sizes[0] = max(sizes[0], _FEWEST_BESIDE_A_GRID * targets.sample_factor)
    return targets.measure(simulator, k, sizes, (Purpose.CHECK, attempt, 0))
