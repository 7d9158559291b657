"""What arithmetic alone says about the caps that a bank can hold."""

from math import inf
from typing import NamedTuple

import numpy as np

from itemcast.arrays import FloatArray
from itemcast.blueprint.model import Blueprint, Constraint, Kind
from itemcast.cat.cohort import Purpose
from itemcast.cat.simulator import Simulator
from itemcast.control.items_and_passages import ItemsAndPassages
from itemcast.control.targets import ExposureTargets
from itemcast.messages import list_some

_TAKING_WEAK_ITEMS = ("progressive", "a-stratified")


class Bound(NamedTuple):
    """No k holds a `max_exposure` below this. It is infinite if caps of their own are too low."""

    cap: float
    cause: str
    area: int | None
    """The content area whose length / size sets it, if that does."""


def least_possible(simulator: Simulator, coverage: ExposureTargets) -> Bound:
    units, content, cap = coverage.units, simulator.content, simulator.design.max_exposure
    if shadow := simulator.test.shadow:
        if units.has_item_caps:
            return _of_own_caps_under(shadow.blueprint, units, cap)
        return _of_blueprint(shadow.blueprint, units)
    supplied, areas = _least_supplied(simulator), len(content.targets)
    left = supplied - np.bincount(content.of_item, np.nan_to_num(units.own_caps), areas)
    sharing = np.bincount(content.of_item, np.isnan(units.own_caps), areas)
    means = np.where(left > sharing, inf, np.maximum(left, 0) / np.maximum(sharing, 1))
    area = int(means.argmax())
    effect = f"its items' exposure averages at least {means[area]:.3g}"
    if units.has_item_caps:
        total = units.caps(cap)[content.of_item == area].sum()
        effect = (
            f"their exposures add up to at least {supplied[area]:.3g}, but their caps "
            f"to {total:.3g}"
        )
    return Bound(float(means[area]), f"{area_demand(simulator, area)}, so {effect}.", area)


def area_demand(simulator: Simulator, area: int) -> str:
    content = simulator.content
    return (
        f"A test takes up to {content.quotas[area]} of the {content.sizes[area]:,} items in "
        f"{content.describe(area)}"
    )


def _least_supplied(simulator: Simulator) -> FloatArray:
    """By area: the items that it gives a test on average, whatever k is."""
    design, content = simulator.design, simulator.content
    areas = len(content.targets)
    if not design.stops_early or design.stop_confidence or design.selection in _TAKING_WEAK_ITEMS:
        # Control may shorten these tests: it can bring better items, or estimates far from a cut.
        return np.bincount(content.at_position[: design.shortest_length], minlength=areas).astype(
            float
        )
    # It only lengthens those that take the best items until an SE. 0.9 allows for sampling error.
    uncontrolled = simulator.run(None, 2000, stream=Purpose.FIT).given
    return np.asarray(0.9 * np.bincount(content.of_item, uncontrolled, areas) / 2000)


def _of_blueprint(blueprint: Blueprint, units: ItemsAndPassages) -> Bound:
    from itemcast.blueprint.forced import least_cap

    least = least_cap(blueprint, units.forced)
    effect = f"to at least {least.cap:.3g} of the examinees"
    return _because(least.cap, least.because, units, effect)


def _of_own_caps_under(blueprint: Blueprint, units: ItemsAndPassages, cap: float) -> Bound:
    """It tells only whether these very caps are ruled out."""
    from itemcast.blueprint.forced import rows_against

    rows = rows_against(blueprint, units.forced, units.caps(cap))
    return _because(inf if rows else 0, rows, units, "more often than its cap allows")


def _because(
    cap: float, rows: tuple[Constraint, ...], units: ItemsAndPassages, effect: str
) -> Bound:
    telling = [row for row in rows if row.kind is not Kind.LENGTH]
    cause = (
        f"To meet {list_some(list(map(str, telling or rows)))}, tests must give some "
        f"{'item or passage' if units.has_passages else 'item'} {effect}."
    )
    return Bound(cap, cause, None if telling else 0)
