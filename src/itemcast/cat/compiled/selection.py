"""Finding the best item still available, exactly, from a table of near-orders.

An item's merit is its log information, or minus its distance from the estimate. The range of
estimates is cut into cells. In each, an item's merit is a straight line give or take a known
slack, and items are listed by the highest merit that they can reach there.
"""

from math import inf, log
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from itemcast.bank.model import Floats
from itemcast.cat.compiled.items import LOCATION, evaluate
from itemcast.cat.compiled.jit import entry_point, inlined

Indices = NDArray[np.uint16]

CEILING, START, RISE, SLACK = range(4)
LEAST_INFORMATION = 1e-250
"""Less information than this counts as none, and such items tie."""


class Ranking(NamedTuple):
    nearest_b: bool
    lowest: float
    cells_per_unit: float
    order: Indices
    """By cell and slot. Each area's list ends with the bank's size, which is no item."""
    lines: NDArray[np.float32]
    """By cell and slot: CEILING, START, RISE and SLACK."""
    past_twins: Indices
    """By cell and slot: the step that skips the identical items which follow, in bank order."""
    first_slot: NDArray[np.int64]
    """Where each content area's list starts."""
    depth: NDArray[np.int64]
    """An area's list is complete while fewer than this many of its items are gone."""


@inlined
def _merit(item: Floats, nearest_b: bool, theta: float, scratch: Floats) -> float:
    if nearest_b:
        return -abs(theta - item[LOCATION])
    return log(max(evaluate(item, theta, scratch)[0], LEAST_INFORMATION))


@entry_point
def tabulate_merit(
    parameters: Floats,
    nearest_b: bool,
    items: Indices,
    thetas: Floats,
    scratch: Floats,
    out: Floats,
) -> None:
    """Set out[cell, j, slot] to the merit of items[cell, slot] at thetas[cell, j]."""
    for cell in range(out.shape[0]):
        for edge in range(out.shape[1]):
            for slot in range(out.shape[2]):
                item = items[cell, slot]
                merit = -inf
                if item < len(parameters):
                    merit = _merit(parameters[item], nearest_b, thetas[cell, edge], scratch)
                out[cell, edge, slot] = merit


@inlined
def best_available(
    parameters: Floats,
    ranking: Ranking,
    theta: float,
    first_slot: int,
    gone: Indices,
    stamp: np.uint16,
    scratch: Floats,
) -> tuple[int, int]:
    """The best item whose entry in `gone` is not `stamp`, the first in the bank on a tie.

    Also returns the slot from which the next search at this θ can start.
    """
    place = (theta - ranking.lowest) * ranking.cells_per_unit
    cell = np.uintp(int(place))
    along = np.float32(place - int(place))
    order, lines, past_twins = ranking.order[cell], ranking.lines[cell], ranking.past_twins[cell]

    slot = np.uintp(first_slot)
    while gone[order[slot]] == stamp:
        slot += np.uintp(1)
    resume = np.intp(slot)
    best = order[slot]
    if best == len(parameters):
        return int(best), int(resume)
    merit = lines[slot, START] + along * lines[slot, RISE]
    low, high = merit - lines[slot, SLACK], merit + lines[slot, SLACK]

    slot += past_twins[slot]
    while lines[slot, CEILING] >= low:
        rival = order[slot]
        merit = lines[slot, START] + along * lines[slot, RISE]
        slack = lines[slot, SLACK]
        available = gone[rival] != stamp
        if available & (merit + slack >= low):
            wins = merit - slack > high
            if not wins:
                theirs = _merit(parameters[rival], ranking.nearest_b, theta, scratch)
                ours = _merit(parameters[best], ranking.nearest_b, theta, scratch)
                wins = theirs > ours or (theirs == ours and rival < best)
            if wins:
                best, low, high = rival, merit - slack, merit + slack
        slot += past_twins[slot] if available else np.uint16(1)
    return int(best), int(resume)
