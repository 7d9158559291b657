"""The best available item, exactly: availability, then the criterion, then the tie rule.

The range of estimates is cut into cells. In each, an item's criterion is a straight line give or
take a known slack, and items are listed by the most that they can reach there. The list alone
settles most picks. Close ones are computed at the estimate itself, and a plain scan of the area
takes over where the list ends.
"""

from math import inf, log
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from itemcast.arrays import Float32Array, FloatArray, ItemArray
from itemcast.cat.compiled.criteria import criterion
from itemcast.cat.compiled.draws import TIE, TWIN, one_of, subkey, uniform
from itemcast.cat.compiled.jit import Index, inlined, rarely
from itemcast.cat.compiled.state import AVAILABLE, Scratch, State, TiedSets

CEILING, START, RISE, SLACK = range(4)


class Ranking(NamedTuple):
    by_distance: bool
    tolerance: float
    lowest: float
    cells_per_unit: float
    order: ItemArray
    """By cell and slot: heads of tied_sets. Each area's list ends with the bank's size, no item."""
    lines: Float32Array
    """By cell and slot: CEILING, START, RISE and SLACK. The slack includes half the tolerance."""
    unlisted: Float32Array
    """By cell and area: the highest ceiling among the items that its list leaves out."""
    first_slot: NDArray[np.uint32]
    """By area: where its list starts."""
    heads: ItemArray
    """Every head of tied_sets, area by area."""
    first_head: NDArray[np.uint32]
    """By area, and one more: where its heads start."""


class Items(NamedTuple):
    parameters: FloatArray
    keys: NDArray[np.uint64]
    """By item: a hash of its id, which keys its random draws."""
    tied_sets: TiedSets
    random_ties: bool


class Search(NamedTuple):
    """What every search at one position shares."""

    area: int
    theta: float
    order: ItemArray
    lines: Float32Array
    unlisted: np.float32
    along: np.float32
    """How far into its cell the estimate is, from 0 to 1."""


@inlined
def locate(ranking: Ranking, theta: float, area: int) -> Search:
    place = (theta - ranking.lowest) * ranking.cells_per_unit
    cell, along = np.uintp(int(place)), np.float32(place - int(place))
    return Search(
        area, theta, ranking.order[cell], ranking.lines[cell], ranking.unlisted[cell, area], along
    )


@inlined
def best_available(
    items: Items,
    ranking: Ranking,
    state: State,
    scratch: Scratch,
    lane: Index,
    search: Search,
    first_slot: np.uintp,
    occasion: int,
) -> tuple[np.uintp, np.uintp]:
    """The item, or the bank's size if none is left, and the slot for the next search at this θ.

    `occasion` tells this search from every other in the test, for the tie rule's draws.
    """
    left = state.left_in_set[lane]
    area, theta, order, lines, unlisted, along = search
    while left[order[first_slot]] == 0:
        first_slot += np.uintp(1)
    best = order[first_slot]
    value = lines[first_slot, START] + along * lines[first_slot, RISE]
    low, high = value - lines[first_slot, SLACK], value + lines[first_slot, SLACK]
    runner_up = unlisted
    end = first_slot + np.uintp(1)
    while lines[end, CEILING] >= low:
        value = lines[end, START] + along * lines[end, RISE]
        least, most = value - lines[end, SLACK], value + lines[end, SLACK]
        if left[order[end]]:
            runner_up = max(runner_up, min(high, most))
            if most > high:
                best, high = order[end], most
            low = max(low, least)
        end += np.uintp(1)
    if not rarely(runner_up >= low or items.tied_sets.size[best] != 1):
        return np.uintp(best), first_slot + np.uintp(best == order[first_slot])

    contenders, count = scratch.contenders, 0
    if unlisted < low:
        for slot in range(first_slot, end):
            most = lines[slot, START] + along * lines[slot, RISE] + lines[slot, SLACK]
            contenders[np.uintp(count)] = order[slot]
            count += (left[order[slot]] > 0) & (most >= low)
    else:
        for index in range(ranking.first_head[area], ranking.first_head[area + 1]):
            contenders[np.uintp(count)] = ranking.heads[index]
            count += left[ranking.heads[index]] > 0
    if count == 0:
        return np.uintp(len(items.parameters)), first_slot
    if count > 1:
        count = _keep_tied(items.parameters, ranking, scratch, count, theta)
    return break_tie(items, state, lane, contenders[:count], occasion), first_slot


@inlined
def break_tie(items: Items, state: State, lane: Index, heads: ItemArray, occasion: int) -> np.uintp:
    """An available member of one of these sets."""
    sitting, left = state.sittings[lane], state.left_in_set[lane]
    sitting["met_tie"] |= (len(heads) > 1) | (left[heads[0]] > 1)
    if items.random_ties:
        return _draw_tied(items, state.status[lane], left, heads, subkey(sitting["key"], occasion))
    return _first_tied(items.tied_sets, state.status[lane], heads)


@inlined
def _keep_tied(
    parameters: FloatArray, ranking: Ranking, scratch: Scratch, count: int, theta: float
) -> int:
    """Keep the contenders that are within the tolerance of the best, and count them."""
    contenders, values, highest = scratch.contenders[:count], scratch.values, -inf
    for index in range(len(contenders)):
        item = parameters[contenders[index]]
        values[index] = criterion(item, ranking.by_distance, theta, scratch.curves)
        highest = max(highest, values[index])
    tied = 0
    for index in range(len(contenders)):
        contenders[np.uintp(tied)] = contenders[index]
        tied += values[index] >= highest - ranking.tolerance
    return tied


@inlined
def _draw_tied(
    items: Items, status: NDArray[np.uint8], left: ItemArray, heads: ItemArray, key: np.uint64
) -> np.uintp:
    """Any available member of these sets, all equally likely, whatever order they come in."""
    winner, earliest = heads[0], inf
    if len(heads) > 1:
        # A race of exponential waits, each at the rate of its set's size.
        for head in heads:
            wait = -log(uniform(key, TIE, items.keys[head])) / left[head]
            if wait < earliest:
                winner, earliest = head, wait
    tied_sets, tries = items.tied_sets, 0
    while True:
        item = tied_sets.members[
            tied_sets.start[winner] + one_of(tied_sets.size[winner], key, TWIN, tries)
        ]
        if status[item] == AVAILABLE:
            return np.uintp(item)
        tries += 1


@inlined
def _first_tied(tied_sets: TiedSets, status: NDArray[np.uint8], heads: ItemArray) -> np.uintp:
    first = np.uintp(len(status))
    for head in heads:
        index = np.uintp(tied_sets.start[head])
        while status[tied_sets.members[index]] != AVAILABLE:
            index += np.uintp(1)
        first = min(first, np.uintp(tied_sets.members[index]))
    return first
