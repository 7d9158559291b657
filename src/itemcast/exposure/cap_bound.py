"""A lower bound on the caps that a bank can hold under any control, from arithmetic alone."""

from math import inf
from typing import NamedTuple

import numpy as np

from itemcast.arrays import FloatArray
from itemcast.blueprint.model import Blueprint, Kind
from itemcast.cat.cohort import Purpose
from itemcast.cat.simulator import Simulator
from itemcast.control.items_and_passages import ItemsAndPassages
from itemcast.control.targets import ExposureTargets
from itemcast.messages import list_some


class CapBound(NamedTuple):
    """No `max_exposure` below `cap` holds. It is infinite if item-specific caps are too low."""

    cap: float
    cause: str
    area: int | None
    """The content area whose length / size sets it, if that does."""


def cap_lower_bound(simulator: Simulator, targets: ExposureTargets) -> CapBound:
    pool, content, cap = targets.pool, simulator.content, simulator.design.max_exposure
    if shadow := simulator.test.shadow:
        return _under_blueprint(shadow.blueprint, pool, cap)
    supplied, areas = _least_supplied(simulator), len(content.targets)
    specific = np.where(pool.exempt, 1, pool.specific_caps)
    left = supplied - np.bincount(content.of_item, np.nan_to_num(specific), areas)
    sharing = np.bincount(content.of_item, np.isnan(specific), areas)
    means = np.where(left > sharing, inf, np.maximum(left, 0) / np.maximum(sharing, 1))
    area = int(means.argmax())
    effect = f"its items' exposure averages at least {means[area]:.3g}"
    if pool.has_item_caps:
        total = pool.caps(cap)[content.of_item == area].sum()
        effect = (
            f"their exposures add up to at least {supplied[area]:.3g}, but their caps "
            f"to {total:.3g}"
        )
    return CapBound(float(means[area]), f"{area_demand(simulator, area)}, so {effect}.", area)


def area_demand(simulator: Simulator, area: int) -> str:
    content = simulator.content
    return (
        f"A test takes up to {content.quotas[area]} of the {content.sizes[area]:,} items in "
        f"{content.describe(area)}"
    )


def _least_supplied(simulator: Simulator) -> FloatArray:
    """The fewest items that each area gives a test on average, whatever k is."""
    design, content = simulator.design, simulator.content
    areas = len(content.targets)
    if not design.stops_early or design.stop_confidence or design.rule.takes_weak_items:
        # Control may shorten these tests: it can bring better items, or estimates far from a cut.
        positions = content.at_position[: design.shortest_length]
        return np.bincount(positions, minlength=areas).astype(float)
    # It only lengthens those that take the best items until an SE. 0.9 allows for sampling error.
    uncontrolled = simulator.run(None, 2000, stream=Purpose.FIT).given
    return np.asarray(0.9 * np.bincount(content.of_item, uncontrolled, areas) / 2000)


def _under_blueprint(blueprint: Blueprint, pool: ItemsAndPassages, cap: float) -> CapBound:
    """With item-specific caps, this tells only whether those very caps are ruled out."""
    from itemcast.blueprint.forced import least_cap, rows_against

    if pool.has_item_caps:
        rows = rows_against(blueprint, pool.exempt, pool.caps(cap))
        bound, effect = inf if rows else 0, "more often than its cap allows"
    else:
        least = least_cap(blueprint, pool.exempt)
        bound, rows = least.cap, least.because
        effect = f"to at least {bound:.3g} of the examinees"
    telling = [row for row in rows if row.kind is not Kind.LENGTH]
    cause = (
        f"To meet {list_some(list(map(str, telling or rows)))}, tests must give some "
        f"{'item or passage' if pool.has_passages else 'item'} {effect}."
    )
    return CapBound(bound, cause, None if telling else 0)
