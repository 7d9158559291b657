"""What a cap costs, beside other caps and none."""

from functools import cache
from math import ceil, nan

import pandas as pd

from itemcast.arrays import FloatArray
from itemcast.cat.cohort import Purpose
from itemcast.cat.simulator import Simulator
from itemcast.cat.tally import Tally
from itemcast.control.sympson_hetter import Fit
from itemcast.control.targets import ExposureTargets
from itemcast.exposure.bounds import least_possible
from itemcast.exposure.feasibility import tightest_cap, within_reach
from itemcast.exposure.profile import audit_effort
from itemcast.exposure.results import Calibration, Result
from itemcast.exposure.verification import sketch

LOWEST_CAP_SEARCHED = 0.02
"""The cost of the cap is not followed below this, where every fit is slow."""

_ROUND_CAPS = (1.0, 0.5, 0.3, 0.2, 0.15, 0.1, 0.05)
_COST_EXAMINEES = 20_000
_FEWEST_FOR_COST = 4_000
_COST = 2
"""Follows the audit's other questions."""


def cost_tally(simulator: Simulator, k: FloatArray | None, effort: float) -> Tally:
    """Every comparison of costs meets the same examinees."""
    examinees = max(ceil(_COST_EXAMINEES * effort), _FEWEST_FOR_COST)
    return simulator.run(k, examinees, stream=(Purpose.AUDIT, _COST))


def cost_of_cap(result: Result, *, simulator: Simulator | None = None) -> pd.DataFrame:
    """cap, rmse, mean_length, overlap_rate and unused_items, each cap from a short calibration.

    With cuts there is also wrong_decisions. rmse is on the reporting scale.

    The caps run from 1, which is no control, down to the tightest that a short calibration holds,
    and include the design's own if it is in that range. `attrs["reaches_tightest"]` is False if
    they stop at LOWEST_CAP_SEARCHED instead or, under constraints, at the design's own. If items
    have caps of their own, only those follow the first row, with NaN for their cap.
    """
    simulator = simulator or Simulator(result.bank, result.design)
    cap = result.design.max_exposure
    coverage = ExposureTargets.of(simulator.test, result.conditional)
    bound = least_possible(simulator, coverage).cap

    @cache
    def fit_at(each: float) -> Fit:
        # Only a cap near the least possible needs a fit good enough to tell whether it holds.
        return sketch(simulator, coverage, each, 0.4 if each < 3 * bound else 0.15)

    def calibrated_for(each: float) -> FloatArray:
        return result.k if each == cap and isinstance(result, Calibration) else fit_at(each).k

    holds = bool(result.verdict.holds and (result.k < 1).any())
    controls: dict[float, FloatArray | None] = {1.0: None}
    reaches_tightest = False
    if coverage.units.has_item_caps:
        if result.verdict.holds or (bound < cap and within_reach(fit_at(cap), cap, coverage)):
            controls[nan] = calibrated_for(cap)
    else:
        tightest = LOWEST_CAP_SEARCHED
        if coverage.units.uses_shadow_test:
            tightest = cap if holds else 1
        elif bound >= tightest or not within_reach(fit_at(tightest), tightest, coverage):
            tightest = tightest_cap(fit_at, coverage, max(bound, tightest), cap if holds else 1)
        caps = sorted({tightest, cap, *_ROUND_CAPS}, reverse=True)
        controls |= {each: calibrated_for(each) for each in caps if tightest <= each < 1}
        reaches_tightest = tightest > LOWEST_CAP_SEARCHED and not coverage.units.uses_shadow_test
    table = pd.DataFrame([_cost_row(simulator, each, k) for each, k in controls.items()])
    table.attrs["reaches_tightest"] = reaches_tightest
    return table


def _cost_row(simulator: Simulator, cap: float, k: FloatArray | None) -> dict[str, float]:
    # Tests under a tight cap are slow, with their many rejections.
    tally = cost_tally(simulator, k, (10 * cap if cap < 0.1 else 1) * audit_effort(simulator))
    return {
        "cap": cap,
        "rmse": simulator.design.reporting.distance(tally.rmse),
        **({"wrong_decisions": 1 - tally.decisions.agreement} if tally.decisions else {}),
        "mean_length": tally.mean_length,
        "overlap_rate": tally.overlap_rate,
        "unused_items": tally.unused_items,
    }
