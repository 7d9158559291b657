"""Selection by a criterion that no table can rank, since it depends on more than the estimate.

Information is tabulated at nodes. An item's information at the estimate, or over the posterior, is
a weighted sum of its column, so one sweep values a whole area. A rule has two places: `value_area`
runs once a position, and `list_contenders` once a selection, and so again after each rejection.

References:
    Progressive: Revuelta & Ponsoda (1998), Journal of Educational Measurement, 35, 311–327.
    Proportional: Barrada, Olea, Ponsoda & Abad (2008), British Journal of Mathematical and
        Statistical Psychology, 61, 493–513.
    Posterior-weighted information: van der Linden (1998), Psychometrika, 63, 201–216.
"""

from math import inf, log
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from itemcast.arrays import Float32Array, FloatArray, ItemArray
from itemcast.cat.compiled.criteria import INFORMATION_TOLERANCE
from itemcast.cat.compiled.draws import PROGRESS, PROPORTION, subkey, uniform
from itemcast.cat.compiled.estimation import Estimator
from itemcast.cat.compiled.jit import Index, inlined, rarely, upto
from itemcast.cat.compiled.state import Scratch, State

RANKED, PROGRESSIVE, POSTERIOR, PROPORTIONAL = range(4)
NEIGHBOURS = 6
"""The nodes from which information at the estimate is interpolated."""
UNAVAILABLE = np.float32(-1)

_NEGLIGIBLE_SHARE = 1e-12
_HIGHEST_POWER = 1e30
"""Far above the power at which the least step in float32 decides every draw."""


class Scan(NamedTuple):
    """Pinned. Under RANKED its arrays are empty."""

    rule: int
    posterior: Estimator
    lowest: float
    nodes_per_unit: float
    information: Float32Array
    """By node and column. Columns hold the items area by area."""
    item: ItemArray
    column: ItemArray
    keys: NDArray[np.uint64]
    """By column."""
    first_column: NDArray[np.uint32]
    """By area, and one more."""
    weight_at: FloatArray
    """By position: the least weight of information, under the progressive or proportional rule."""
    full_power: float
    """The proportional rule's power of information at a weight of 1."""
    stop_variance: float
    acceleration: float


@inlined
def value_area(scan: Scan, state: State, scratch: Scratch, lane: Index, area: Index) -> None:
    """Put the criterion of each of the area's columns in `scratch.by_column`, or UNAVAILABLE."""
    sitting, first, end = state.sittings[lane], scan.first_column[area], scan.first_column[area + 1]
    values, weights = scratch.by_column[first:end], scratch.slopes
    if scan.rule == POSTERIOR:
        first_node, count = 0, _weigh_posterior(scan.posterior, state.totals[lane], weights)
    else:
        first_node, count = _weigh_neighbours(scan, sitting["estimate"], weights), NEIGHBOURS
    for column in upto(len(values)):
        values[column] = 0
    for node in range(count):
        weight, information = weights[node], scan.information[first_node + node, first:end]
        if abs(weight) > _NEGLIGIBLE_SHARE:
            for column in upto(len(values)):
                values[column] += weight * information[column]
    for item in state.removed[lane, : sitting["removed"]]:
        scratch.by_column[scan.column[item]] = UNAVAILABLE
    if scan.rule == PROGRESSIVE:
        _add_random_terms(scan, state, lane, scan.keys[first:end], values)


@inlined
def _weigh_posterior(posterior: Estimator, totals: Float32Array, weights: Float32Array) -> int:
    density, total = totals[posterior.first_total :], 0.0
    for node in upto(len(posterior.nodes)):
        total += density[node]
    for node in upto(len(posterior.nodes)):
        weights[node] = density[node] * (1 / total)
    return len(posterior.nodes)


@inlined
def _weigh_neighbours(scan: Scan, theta: float, weights: Float32Array) -> int:
    """Lagrange's weights, and the first node that they belong to."""
    place = (theta - scan.lowest) * scan.nodes_per_unit
    first = int(place) - (NEIGHBOURS // 2 - 1)
    for node in range(NEIGHBOURS):
        above = below = 1.0
        for other in range(NEIGHBOURS):
            if other != node:
                above, below = above * (place - first - other), below * (node - other)
        weights[node] = above / below
    return first


@inlined
def _weight_of_information(scan: Scan, state: State, lane: Index) -> float:
    """It passes 1 if the test goes on though its SE is low enough to stop."""
    sitting = state.sittings[lane]
    weight = scan.weight_at[sitting["length"]]
    if sitting["length"] and scan.stop_variance:
        weight = max(weight, (scan.stop_variance / sitting["variance"]) ** scan.acceleration)
    return float(weight)


@inlined
def _add_random_terms(
    scan: Scan, state: State, lane: Index, keys: NDArray[np.uint64], values: Float32Array
) -> None:
    """w · I + (1 − w) · R, with R uniform up to the most information available."""
    sitting, weight = state.sittings[lane], _weight_of_information(scan, state, lane)
    if weight >= 1:
        return
    key, reach = subkey(sitting["key"], sitting["length"]), (1 - weight) * highest(values)
    for column in upto(len(values)):
        mixed = weight * max(values[column], 0) + reach * uniform(key, PROGRESS, keys[column])
        values[column] = UNAVAILABLE if values[column] == UNAVAILABLE else np.float32(mixed)


@inlined
def highest(values: Float32Array) -> np.float32:
    """Negative if all are. Compared as whole numbers, which the compiler does many at a time."""
    bits, most = values.view(np.int32), np.int32(-(2**30))
    for column in upto(len(bits)):
        most = max(most, bits[column])
    return np.int32(most).view(np.float32)


@inlined
def list_contenders(
    scan: Scan, state: State, scratch: Scratch, lane: Index, area: Index, occasion: int
) -> int:
    """List the items among which the tie rule selects, and count them: 0 if none is left."""
    if scan.rule == PROPORTIONAL:
        power = min(scan.full_power * _weight_of_information(scan, state, lane), _HIGHEST_POWER)
        key = subkey(state.sittings[lane]["key"], occasion)
        return _draw_in_proportion(scan, scratch, area, power, key)
    return _list_best(scan, scratch, area)


@inlined
def _draw_in_proportion(
    scan: Scan, scratch: Scratch, area: Index, power: float, key: np.uint64
) -> int:
    """List one available item, drawn in proportion to this power of its information.

    It wins a race of exponential waits, each at the rate (I / most) ** power. The most informative
    item left has a rate of 1, so a wait that overflows belongs to an item with no chance anyway.
    """
    first, end = scan.first_column[area], scan.first_column[area + 1]
    values, keys, items = scratch.by_column[first:end], scan.keys[first:end], scan.item[first:end]
    most, earliest = np.float64(highest(values)), inf
    if most < 0:
        return 0
    # Bounds on the waits, computed many at a time, spare nearly every item a logarithm and a power.
    soonest, inverse = scratch.values[: len(values)], 1 / most
    for column in upto(len(values)):
        gap = (most - values[column]) * inverse
        growth = 1 + power / 8 * (gap + 0.5 * gap * gap)
        bound = (1 - uniform(key, PROPORTION, keys[column])) * growth**8
        soonest[column] = inf if values[column] == UNAVAILABLE else bound
    for column in upto(len(values)):
        if rarely(soonest[column] < earliest):
            wait = -log(uniform(key, PROPORTION, keys[column])) * (most / values[column]) ** power
            if wait < earliest:
                scratch.contenders[0], earliest = items[column], wait
    return 1


@inlined
def _list_best(scan: Scan, scratch: Scratch, area: Index) -> int:
    """List the available items that tie for best."""
    values = scratch.by_column[scan.first_column[area] : scan.first_column[area + 1]]
    least = np.float32(max(float(highest(values)) * (1 - INFORMATION_TOLERANCE), 0.0))
    items, count = scan.item[scan.first_column[area] :], 0
    for column in upto(len(values)):
        if values[column] >= least:
            scratch.contenders[np.uintp(count)] = items[column]
            count += 1
    return count
