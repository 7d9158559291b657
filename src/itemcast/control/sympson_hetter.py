"""The Sympson–Hetter iteration: simulate, set k = cap / P(S), and repeat."""

from dataclasses import dataclass
from math import ceil, sqrt
from statistics import NormalDist

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from itemcast.arrays import FloatArray, IntArray
from itemcast.cat.cohort import Purpose
from itemcast.cat.simulator import Simulator
from itemcast.control.items_and_passages import ItemsAndPassages
from itemcast.control.precision import exposure_bound, relative_noise
from itemcast.control.rates import Rates
from itemcast.control.targets import ExposureTargets

_LEAST_K = 1e-4
_SURELY = 4.0
"""Standard errors."""


@dataclass(frozen=True)
class Schedule:
    """How long to iterate. The defaults are Chen & Doong's, with a stated stopping rule.

    Rounds of `examinees` run until, `patience` times in a row, the update moves no item's exposure
    by more than sampling noise would. Then `refine_examinees` more are spent on growing rounds
    whose selection rates are pooled, which removes most of that noise from k.
    """

    examinees: int = 1000
    patience: int = 3
    max_rounds: int = 100
    refine_examinees: int = 0
    growth: float = 1.35
    memory: float = 0.8
    """Refining rounds grow by one factor, and earlier rounds' weight fades by the other."""


PAPER = Schedule()


@dataclass(frozen=True, eq=False)
class Fit:
    k: FloatArray
    exposure: FloatArray
    """By condition and unit: what the pooled rounds expect under k."""
    demand: FloatArray
    """Likewise, exposure / k, from which k was set. Without a shadow test it is P(S)."""
    surely_reached: FloatArray
    """By unit, under a shadow test, which may ignore k: an exposure that the rounds have shown."""
    limits: FloatArray
    """By unit: see `ItemsAndPassages.limits`."""
    last: Rates
    """The last round."""
    rounds: pd.DataFrame
    """round, examinees, max_exposure, and k_change, the RMS change in k that the round led to."""
    settled: bool

    @property
    def selection_rate(self) -> FloatArray:
        """In each unit's worst condition."""
        return np.asarray(self.demand.max(axis=0))

    @property
    def exposure_rate(self) -> FloatArray:
        """As counted in the last round."""
        return self.last.population.exposure_rate

    def exceeds(self, share: float) -> bool:
        """Whether some unit is above this share of its cap, as one that k can't control may be."""
        reached = np.maximum(self.exposure.max(axis=0), self.surely_reached)
        return bool((reached > self.limits * share).any())

    @property
    def worst_unit(self) -> int:
        """The one with the highest exposure for its cap."""
        by_count = (self.surely_reached / self.limits).max() > (self.exposure / self.limits).max()
        exposure = self.last.exposure if by_count else self.exposure
        return int((exposure.max(axis=0) / self.limits).argmax())


def fit_k(
    simulator: Simulator,
    schedule: Schedule = PAPER,
    *,
    coverage: ExposureTargets | None = None,
    start: ArrayLike | None = None,
    cap: float | None = None,
    under_cap: bool = False,
    attempt: int = 0,
) -> Fit:
    """Iterate from `start` (all 1 by default) towards `cap` (the design's), or a margin under it.

    ItemsAndPassages that have caps of their own aim at those.

    Under several conditions, each item's k is set by the one that selects it most, and the
    schedule's examinees are what the sample must be worth in each.
    """
    coverage = coverage or ExposureTargets.of(simulator.test)
    cap, units = cap or simulator.design.max_exposure, coverage.units
    caps, alike = units.caps(cap), _interchangeable(simulator, units)
    k = np.ones(len(simulator.bank))
    if start is not None:
        k = units.k_of(k * np.asarray(start, float))[units.drawn_as]
        k = _usable(k, -simulator.bank.slope, alike, simulator)

    demand, counted, weight = np.zeros((3, 1, 1))
    sizes = schedule.examinees * coverage.usual_costs
    refining = _refining_sizes(schedule)
    log: list[tuple[int, int, float, float]] = []
    quiet_rounds, settling, memory = 0, True, 0.0
    while True:
        rates = coverage.measure(simulator, k, sizes, (Purpose.FIT, attempt, len(log)))
        weight = memory * weight + rates.effective_size[:, None]
        gain, measured = rates.effective_size[:, None] / weight, _shared(rates, alike)
        if units.uses_shadow_test:
            counted = counted + (rates.factors * measured - counted) * gain
            measured = rates.factors * measured / units.k_of(k)
        demand = demand + (measured - demand) * gain

        margins = coverage.margins(demand, cap) if under_cap and caps.min() < 1 else 0.0
        target, highest_demand = caps * (1 - margins), demand.max(axis=0)
        allowed = np.where(caps < 1, target / np.maximum(highest_demand, target), 1)
        allowed = units.strictest(allowed, caps, np.minimum)
        selection = highest_demand[units.drawn_as]
        updated = _usable(allowed[units.drawn_as], -selection, alike, simulator)
        change, k = updated - k, updated
        highest = rates.population.max_exposure
        log.append((len(log) + 1, rates.examinees, highest, sqrt(np.mean(change**2))))

        if settling:
            noise = _noise(caps[units.drawn_as] * (1 - np.min(margins)), k, schedule.examinees)
            quiet_rounds = quiet_rounds + 1 if (np.abs(change * selection) <= noise).all() else 0
            settling = quiet_rounds < schedule.patience and len(log) < schedule.max_rounds
        if not settling:
            if not refining:
                break
            exposure, least_room = units.k_of(k) * demand, np.maximum(margins, 1e-3)
            need = relative_noise(units.factors(k), exposure, caps, least_room).max(axis=1) + 1e-9
            worth = np.maximum(refining.pop() * need / need.max(), schedule.examinees)
            sizes, memory = rates.examinees_for(worth).round(), schedule.memory
    return Fit(
        k=k,
        exposure=units.k_of(k) * demand,
        demand=demand,
        surely_reached=exposure_bound(np.ones(len(caps)), counted, weight, -_SURELY).max(axis=0),
        limits=units.limits(cap),
        last=rates,
        rounds=pd.DataFrame(log, columns=["round", "examinees", "max_exposure", "k_change"]),
        settled=quiet_rounds >= schedule.patience,
    )


def _shared(rates: Rates, alike: IntArray) -> FloatArray:
    """The selection rates, each averaged over the items that must share a k."""
    copies = np.bincount(alike)
    if copies.max() == 1:
        return rates.selection
    # Whole counts sum alike in any order of the bank's rows.
    counted = np.bincount(alike, rates.population.unit_counts) / rates.population.examinees
    sums = np.array([counted, *(np.bincount(alike, row) for row in rates.selection[1:])])
    return np.asarray((sums / copies)[:, alike])


def _interchangeable(simulator: Simulator, units: ItemsAndPassages) -> IntArray:
    """Numbers the units, with one number for those that must share a k.

    Under random ties, identical items have one selection rate, so a difference would be noise.
    """
    numbers = np.arange(len(units.ids))
    if simulator.design.ties == "random":
        identical = simulator.test.identical
        numbers = np.append(identical, identical.max() + 1 + numbers[: -len(identical)])
    return numbers


def _usable(
    k: FloatArray, tie_break: FloatArray, alike: IntArray, simulator: Simulator
) -> FloatArray:
    """Set each area's largest k to 1, as many as it supplies, so that no examinee runs out.

    A shadow test never does, and only needs k above 0.
    """
    test, content, alike = simulator.test, simulator.content, alike[: len(k)]
    if test.shadow:
        return np.maximum(k, _LEAST_K)
    order = np.lexsort((alike, -tie_break, -k, content.of_item))
    areas = content.of_item[order]
    rank_in_area = np.arange(len(k)) - np.searchsorted(areas, areas)
    certain = np.bincount(alike[order], rank_in_area < content.quotas[areas])[alike] > 0
    if test.enemies:
        certain = test.enough_certain(certain | (k == 1), order)
    return np.where(certain, 1.0, k)


def _noise(target: FloatArray, k: FloatArray, examinees: int) -> FloatArray:
    """The change in exposure that chance alone exceeds, for some item, in one round of ten."""
    z = -NormalDist().inv_cdf(0.05 / max(1, int((k < 1).sum())))
    return np.asarray(z * np.sqrt(2 * target * (1 - target) / examinees))


def _refining_sizes(schedule: Schedule) -> list[int]:
    """The refining rounds' sizes, last first."""
    sizes, left = [], schedule.refine_examinees
    while left > 0:
        sizes.append(max(ceil(left * (1 - 1 / schedule.growth)), min(left, 2 * schedule.examinees)))
        left -= sizes[-1]
    return sizes
