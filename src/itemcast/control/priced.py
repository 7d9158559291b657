"""Control by prices, with Sympson–Hetter k on top to make the cap exact."""

from dataclasses import replace
from math import ceil

from itemcast.arrays import FloatArray
from itemcast.cat.simulator import Simulator
from itemcast.control.fit import Fit
from itemcast.control.prices import fit_prices
from itemcast.control.sympson_hetter import SympsonHetter, fit_k, schedule_for
from itemcast.control.targets import ExposureTargets
from itemcast.errors import ItemcastError

_OVERLAP_MARGIN = 0.6
"""As a share of the cap's margin. A mean over all items is measured better than any one rate."""


class Priced:
    """The `Control` of priced selection. Later sittings keep the first one's prices."""

    def rough_fit(
        self, simulator: Simulator, targets: ExposureTargets, cap: float, effort: float = 0.5
    ) -> Fit:
        prices = fit_prices(simulator, targets, cap, _overlap_aim(simulator, targets), effort)
        return SympsonHetter().rough_fit(simulator.priced(prices), targets, cap, effort)

    def first_fit(
        self, simulator: Simulator, targets: ExposureTargets, cap: float, start: FloatArray | None
    ) -> Fit:
        """A guess at k says nothing of prices, and after those k is nearly 1 anyway."""
        if targets.sittings.are_retakes:
            return SympsonHetter().first_fit(simulator, targets, cap, start)
        return self._fitted(simulator, targets, cap, _overlap_aim(simulator, targets))

    def refit(self, fit: Fit, effective_size: float, attempt: int) -> Fit:
        aim = _overlap_aim(fit.simulator, fit.targets)
        if aim is not None and attempt > 1 and fit.last.population.overlap_rate > aim:
            lower = aim * (1 - (attempt - 1) * _OVERLAP_MARGIN * fit.targets.margin)
            fit = self._fitted(fit.simulator, fit.targets, fit.cap, lower)
        return SympsonHetter().refit(fit, effective_size, attempt)

    def _fitted(
        self, simulator: Simulator, targets: ExposureTargets, cap: float, overlap: float | None
    ) -> Fit:
        fit = _with_k(simulator.priced(fit_prices(simulator, targets, cap, overlap)), targets, cap)
        reached, limit = fit.last.population.overlap_rate, simulator.design.max_overlap
        if limit is None or reached <= limit * (1 + targets.margin):
            return fit
        within_reach = ceil(1000 * reached * (1 + 2 * targets.margin)) / 1000
        raise ItemcastError(
            f"{simulator.bank.source}: an overlap rate of {limit:g} can't "
            f"be held with {len(simulator.bank):,} items. The least that prices reached is "
            f"{reached:.3f}. Rerun with `max_overlap={min(within_reach, 0.999):g}`, or add items, "
            "or shorten the test."
        )


def _with_k(simulator: Simulator, targets: ExposureTargets, cap: float) -> Fit:
    if targets.grid:
        return SympsonHetter().first_fit(simulator, targets, cap, None)
    usual = schedule_for(targets, cap)
    schedule = replace(
        usual, patience=1, max_rounds=20, memory=0.8, refine_examinees=15 * usual.examinees
    )
    return fit_k(simulator, schedule, targets=targets, cap=cap, under_cap=True)


def _overlap_aim(simulator: Simulator, targets: ExposureTargets) -> float | None:
    limit = simulator.design.max_overlap
    if limit is None or targets.sittings.are_retakes:
        return None
    return limit * (1 - _OVERLAP_MARGIN * targets.margin)
