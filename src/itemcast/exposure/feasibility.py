"""Caps that a bank can't hold, and the search for one that it can."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from math import ceil, inf

import numpy as np

from itemcast.bank.model import Bank
from itemcast.cat.simulator import Simulator
from itemcast.control.sympson_hetter import Fit
from itemcast.control.targets import ExposureTargets
from itemcast.design.model import Design
from itemcast.errors import ItemcastError
from itemcast.exposure.bounds import Bound, area_demand
from itemcast.exposure.verification import (
    TRIES,
    Attempt,
    fit_and_verify,
    sketch,
    usual_examinees,
)
from itemcast.messages import list_some

CAPS = [n / 1000 for n in (*range(5, 30), *range(30, 400, 5), *range(400, 1001, 10))]

_QUICK_DRAWS = 80_000_000
"""The most work, in items selected, that a refusal by arithmetic waits for: under two seconds."""
_BLUEPRINT_PATIENCE = 30
"""How many times as long a refusal waits if only the blueprint's rows rule the cap out."""
_SKETCH_SHARE = 0.01
"""What a sketch costs, as a share of a calibration."""


class _TooSlowError(Exception):
    pass


class CapError(ItemcastError):
    """The cap can't be held, or was not shown to. The message tells which."""

    def __init__(self, message: str, find: Callable[[], float], found: float | None) -> None:
        super().__init__(message)
        self._find, self._found = find, found

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return type(self), (str(self), self._find, self._found)

    @property
    def workable_cap(self) -> float:
        """A cap that holds with the same bank, settings and seed.

        With caps of their own, it holds once those below it are raised to it too.
        If the message names none for certain, finding it takes about as long as a calibration.
        """
        if self._found is None:
            self._found = self._find()
        return self._found


def tightest_cap(
    fit_at: Callable[[float], Fit], coverage: ExposureTargets, above: float, at_most: float = 1
) -> float:
    """The lowest round cap in the range at which a fit keeps every unit to its target."""
    caps = [cap for cap in CAPS if above < cap < at_most]

    def holds(index: int) -> bool:
        return index == len(caps) or within_reach(fit_at(caps[index]), caps[index], coverage)

    # In a population the very lowest often holds. At every ability, it is far out of reach.
    if not coverage.grid and holds(0):
        return [*caps, at_most][0]
    return [*caps, at_most][bisect_left(range(len(caps)), True, lo=not coverage.grid, key=holds)]


def within_reach(fit: Fit, cap: float, coverage: ExposureTargets) -> bool:
    """Whether the units that k can't control stay as far under the cap as the rest."""
    uncontrolled = fit.exposure.max(axis=0) * (coverage.units.k_of(fit.k) == 1)
    targets = coverage.units.limits(cap) * (1 - coverage.margin) * (1 + 1e-9)
    return bool((np.maximum(uncontrolled, fit.surely_reached) <= targets).all())


def ruled_out(simulator: Simulator, coverage: ExposureTargets, bound: Bound) -> CapError:
    """The error for a cap below the least possible. It never waits for a long search."""
    above = bound.cap / (1 - coverage.margin) if coverage.units.uses_shadow_test else bound.cap
    budget = _QUICK_DRAWS * (_BLUEPRINT_PATIENCE if bound.area is None else 1)
    coverage, above = _searched(simulator, coverage, above)
    advice, found = _advice(simulator, coverage, above, budget)
    if advice is None and coverage.units.has_item_caps:
        advice = "Raise the caps, add items, or shorten the test."
    elif advice is None:
        advice = (
            "Add items, shorten the test, or rerun with a --max-exposure above "
            f"{above:.3g}, which names a cap that holds if it fails."
        )
        if bound.area is not None:
            needed = simulator.content.sizes[bound.area] * bound.cap / simulator.design.max_exposure
            advice = f"It would need over {ceil(needed):,} items there. {advice}"
    return _error(simulator, coverage, f"{bound.cause} {advice}", above, found)


def not_held(
    simulator: Simulator, coverage: ExposureTargets, attempt: Attempt, bound: Bound
) -> CapError:
    """The error for a calibration that ended without a verdict that the cap holds."""
    bank, design, fit, units = simulator.bank, simulator.design, attempt.fit, coverage.units
    cap = design.max_exposure
    searched, above = _searched(simulator, coverage, cap)
    if attempt.check is not None:
        verdict, raised = attempt.check.verdict, "a slightly higher --max-exposure"
        doubt = (
            f"the highest exposure is {verdict.highest:.4f} ({verdict.worst_kind} "
            f"{verdict.worst_item}), and could be as high as {verdict.upper:.4f}"
        )
        if own := verdict.own_caps:
            raised = "slightly higher caps"
            doubt = (
                f"{own.nearest_kind} {own.nearest} is at {own.share:.1%} of its cap of "
                f"{own.nearest_cap:g}, and some exposure could be as high as {own.upper:.1%}"
            )
        return CapError(
            f"{bank.source}: {_the_caps(design, coverage)} {'were' if own else 'was'} not shown to "
            f"hold, for {coverage}, though {'they' if own else 'it'} may be within reach. "
            f"After {TRIES} tries {doubt}. Rerun with {raised}, or add items.",
            partial(_workable_cap, bank, design, bool(coverage.grid), above),
            None,
        )
    unit = fit.worst_unit
    name, reached = f"{units.kind(unit)} {units.ids[unit]}", fit.last.exposure[:, unit].max()
    name += f" (whose cap is {units.caps(cap)[unit]:g})" * units.has_item_caps
    if inside := [
        each
        for each in units.forced
        if unit < units.item_count and each.variable == units.drawn_as[unit]
    ]:
        rows = list_some([row.id for row in inside[0].because])
        reasons = (
            f"Passage {inside[0].id} is in every test (by {rows}), and its items have no k of "
            f"their own, so {name} reaches {reached:.2f}. To exempt such items, "
            "include them by a row. To control them, let tests choose among several passages."
        )
        return _error(simulator, coverage, reasons, above, None)
    if units.uses_shadow_test:
        above = max(above, bound.cap / (1 - coverage.margin))
        cause = f"The blueprint needs {name} so often that k leaves it at {reached:.2f}."
        cause += f" {bound.cause}" if bound.cap > 0.8 * cap else ""
        budget = max(
            _QUICK_DRAWS * _BLUEPRINT_PATIENCE, _draws_to_calibrate(simulator, coverage, cap)
        )
    else:
        budget = inf
        cause = (
            f"{area_demand(simulator, int(simulator.content.of_item[unit]))}, and with that many "
            f"kept at k = 1 so that no examinee runs out, {name} reaches "
            f"{fit.exposure[:, unit].max():.3f}."
        )
    advice, found = _advice(simulator, searched, above, budget)
    return _error(simulator, coverage, f"{cause} {advice or 'Raise the cap.'}", above, found)


def _searched(
    simulator: Simulator, coverage: ExposureTargets, above: float
) -> tuple[ExposureTargets, float]:
    """What a cap to try stands for, and a value that it must be above.

    It is `max_exposure` alone if the items that this can free would fill a test. Otherwise it is
    the least to which every cap is raised.
    """
    units, test, cap = coverage.units, simulator.test, simulator.design.max_exposure
    if not units.has_item_caps or (not test.shadow and test.short_area(units.caps(1) == 1) is None):
        return coverage, above
    return replace(coverage, units=replace(units, lifted_from=cap)), units.lowest_cap(cap)


def _advice(
    simulator: Simulator, coverage: ExposureTargets, above: float, budget: float
) -> tuple[str | None, float | None]:
    """A cap to try, if the budget of draws finds one, and that cap if it is certain to hold."""
    spent = 0.0

    @cache
    def fit_at(cap: float) -> Fit:
        nonlocal spent
        spent += _SKETCH_SHARE * _draws_to_calibrate(simulator, coverage, cap) / coverage.effort
        if spent > budget:
            raise _TooSlowError
        return sketch(simulator, coverage, cap)

    try:
        cap = tightest_cap(fit_at, coverage, above)
    except _TooSlowError:
        return None, None
    found, holds = None, "should hold"
    if spent + _draws_to_calibrate(simulator, coverage, cap) <= budget:
        cap = found = _confirmed(simulator, coverage, cap)
        holds = "holds"
    else:
        cap = CAPS[bisect_left(CAPS, min(cap * (1 + 1.2 * coverage.margin), 1))]
    subject, fix = f"A cap of {cap:g}", f"rerun with --max-exposure {cap:g}"
    if (usual := coverage.units.lifted_from) is not None:
        subject = f"A least cap of {cap:g}"
        raised = f"raise those below it in column {simulator.design.cap_column}"
        in_use = np.isnan(coverage.units.own_caps[: len(simulator.bank)]).any()
        fix = f"{raised} and {fix}" if usual < cap and in_use else raised
    elif coverage.units.has_item_caps:
        subject += " for the items with none of their own"
    return f"{subject} {holds}: {fix}, or add items, or shorten the test.", found


def _draws_to_calibrate(simulator: Simulator, coverage: ExposureTargets, cap: float) -> float:
    """About how much work it takes, counted in items selected on the fast path."""
    each = simulator.design.length * (3 + 1 / float(np.median(coverage.units.caps(cap))))
    if coverage.units.uses_shadow_test:
        each = (
            simulator.design.length
            * len(simulator.bank)
            * (8 if coverage.units.has_passages else 1)
        )
    return usual_examinees(coverage, cap) * each


def _confirmed(simulator: Simulator, coverage: ExposureTargets, cap: float) -> float:
    """The first cap from this one up that the very calibration which the user would run holds."""
    while True:
        rerun = replace(
            ExposureTargets.of(simulator.test, bool(coverage.grid), cap), units=coverage.units
        )
        if cap == 1 or fit_and_verify(simulator, rerun, cap, start=None).holds:
            return cap
        # Sketches of a shadow test are too rough to tell caps that are close together.
        above = cap * (1 + coverage.margin) if coverage.units.uses_shadow_test else cap
        cap = tightest_cap(partial(sketch, simulator, coverage), coverage, above)


def _workable_cap(bank: Bank, design: Design, conditional: bool, above: float) -> float:
    simulator = Simulator(bank, design)
    coverage, _ = _searched(simulator, ExposureTargets.of(simulator.test, conditional), above)
    sketched = tightest_cap(partial(sketch, simulator, coverage), coverage, above)
    return _confirmed(simulator, coverage, sketched)


def _the_caps(design: Design, coverage: ExposureTargets) -> str:
    if coverage.units.has_item_caps:
        return f"the caps of column {design.cap_column}"
    return f"a cap of {design.max_exposure:g}"


def _error(
    simulator: Simulator, coverage: ExposureTargets, reasons: str, above: float, found: float | None
) -> CapError:
    bank, design = simulator.bank, simulator.design
    return CapError(
        f"{bank.source}: {_the_caps(design, coverage)} can't be held with {len(bank):,} items, "
        f"for {coverage}. {reasons}",
        partial(_workable_cap, bank, design, bool(coverage.grid), above),
        found,
    )
