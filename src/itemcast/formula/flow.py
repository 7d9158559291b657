"""Approximates each item's selection rate under exposure control, without simulating.

The population flows through the test as probability mass, in groups of similar estimates. At every
position each group goes down its order of items. An item has capacity for a share `cap` of the
examinees, and spreads what is left of it over the demand that it still expects. Those who are given
the item split by score, and these subgroups join new groups at their posterior means.

A group knows each item's probability of having been seen, but not by whom, which is the
approximation. The constants were tuned on generated pools that the study is not scored on.
"""

from typing import NamedTuple

import numpy as np

from itemcast.arrays import Float32Array, FloatArray, IntArray
from itemcast.cat.compiled.jit import allocating
from itemcast.formula.grid import FlowGrid

LEAST_DEPENDENCE, HALVING_STEP = 0.4, 0.04
"""Those who have not seen one item tend not to have seen the next: 0 is not at all, 1 is always.

It is 1 if the estimate stands still, and halfway to its least if the last step was this long.
"""
DAMPING = 0.3
"""Demand, as a share of capacity, that is added to hold an item's k near that of the last pass."""

_BINS = 2048
_NUDGE = 1e-6
_LEAST_UNSEEN = 1e-3
_LEAST_MASS = 1e-9


class Resolution(NamedTuple):
    """How finely a pass follows the examinees."""

    max_spread: float
    """The most that a group's mass times the range of its estimates may be."""
    early: float
    """Groups are narrower for this many positions, in which estimates fall in a few clumps."""
    least_share: float
    """A share of a group that is too small to follow."""
    reserve: float
    """The share of overdue demand that an item still expects, and reserves capacity for."""


PASSES = (
    Resolution(0.02, 1.0, 0.01, 1.0),
    Resolution(0.02, 1.0, 0.01, 1.0),
    Resolution(0.004, 4.0, 0.01, 0.35),
    Resolution(0.0015, 6.0, 0.01, 0.35),
    Resolution(0.0005, 6.0, 0.006, 0.35),
)
"""The first passes only find roughly which items are controlled, so they can be coarse."""


class Groups(NamedTuple):
    mass: FloatArray
    estimate: FloatArray
    last_step: FloatArray
    """How far the last answer moved the estimate, on average."""
    likelihood: FloatArray
    """P(group | ability)."""
    seen: Float32Array
    """By group and column: the probability of having selected the item that holds that column."""


class Subgroups(NamedTuple):
    """The examinees of one group who were given one item, and had one score on it."""

    group: IntArray
    item: IntArray
    score: IntArray
    share: FloatArray
    """The share of the group that was given the item."""
    mass: FloatArray
    estimate: FloatArray


def run_passes(grid: FlowGrid, length: int) -> list[FloatArray]:
    """The selection rates of the last two passes.

    The first pass expects everyone to select every item, and the others what the one before found.
    """
    found = [np.full((length, len(grid.ties)), 1 / length)]
    mostly_tied = len(np.unique(grid.ties)) < len(grid.ties) / 2
    for number, resolution in enumerate(PASSES):
        # Under a tiny cap, every item is given to only a tiny share of a group.
        resolution = resolution._replace(least_share=min(resolution.least_share, grid.cap / 8))
        if mostly_tied and number:
            # An item takes over the demand that an identical one rejects, which damps k enough.
            resolution = resolution._replace(reserve=0.0)
        if grid.by_distance:
            # The order of items changes with the least change in the estimate.
            spread, early = 0.3 * resolution.max_spread, 2 * resolution.early
            resolution = resolution._replace(max_spread=spread, early=early)
        found = [*found[-1:], run_pass(grid, found[-1], resolution)]
    return found


@allocating
def run_pass(grid: FlowGrid, expected: FloatArray, resolution: Resolution) -> FloatArray:
    """By position and item: the share of examinees for whom the item is selected there.

    `expected` is a forecast of the same. Items that tie get the mean of their set, which is exact
    for random ties: how many of a set are selected doesn't depend on the order of trying them.
    """
    length, items = expected.shape
    cap, damping = grid.cap, DAMPING * grid.cap
    selected = np.zeros((length, items))
    total, forecast = expected.sum(axis=0), expected.sum(axis=0)
    so_far, administered, k = np.zeros(items), np.zeros(items), np.empty(items)

    # Two halves a hair apart share out the items that are equally far from the first estimate.
    groups = Groups(
        np.full(2, 0.5),
        np.array([grid.first_estimate - _NUDGE, grid.first_estimate + _NUDGE]),
        np.zeros(2),
        np.full((2, len(grid.abilities)), 0.5),
        np.zeros((2, items), np.float32),
    )
    columns = np.full(items, -1)
    for position in range(length):
        for item in range(items):
            overdue = max(0.0, total[item] - forecast[item] - so_far[item])
            capacity = cap - administered[item] + damping * cap / max(total[item], cap)
            demand = forecast[item] + resolution.reserve * overdue + damping
            k[item] = min(max(capacity / demand, cap), 1.0)
        here = selected[position]
        subgroups, used = _give_items(grid, groups, k, resolution, columns, here)
        _share_among_ties(grid.ties, here)
        for item in range(items):
            administered[item] += k[item] * here[item]
            so_far[item] += here[item]
            forecast[item] -= expected[position, item]
        if position == length - 1 or len(subgroups.mass) == 0:
            break
        spread = resolution.max_spread * min(1.0, ((position + 1) / resolution.early) ** 3)
        groups = _regroup(grid, groups, subgroups, _join(subgroups, spread), used)
    return selected


@allocating
def _give_items(
    grid: FlowGrid,
    groups: Groups,
    k: FloatArray,
    resolution: Resolution,
    columns: IntArray,
    selected: FloatArray,
) -> tuple[Subgroups, int]:
    """Give every group one item, adding to `selected` and to what the group has seen.

    An item takes the next free column when it is first selected, so that regrouping can skip the
    rest of the bank. Also returns the number of columns in use.
    """
    items, scores = len(k), grid.probabilities.shape[1]
    room = len(groups.mass) * scores * min(items, int(1 / resolution.least_share) + 1)
    integers, floats = np.empty((3, room), np.int64), np.empty((3, room))
    subgroups = Subgroups(integers[0], integers[1], integers[2], floats[0], floats[1], floats[2])
    chosen, shares = np.empty(items, np.int64), np.empty(items)
    weights = np.empty((3, len(grid.abilities)))
    order, points = grid.order, grid.points
    count, used = 0, columns.max() + 1
    for group in range(len(groups.mass)):
        estimate, seen, mass = groups.estimate[group], groups.seen[group], groups.mass[group]
        above = int(np.searchsorted(points, estimate))
        below = above - 1
        row = below if _is_nearer(points, below, above, estimate) else above
        stability = 1 / (1 + groups.last_step[group] / HALVING_STEP)
        dependence = LEAST_DEPENDENCE + (1 - LEAST_DEPENDENCE) * stability
        waiting, followed, given = 1.0, 0.0, 0
        for rank in range(items):
            if not grid.by_distance:
                item = order[row, rank]
            elif _is_nearer(points, below, above, estimate):
                item, below = order[0, below], below - 1
            else:
                item, above = order[1, above], above + 1
            if columns[item] < 0:
                columns[item], used = used, used + 1
            unseen = 1.0 - seen[columns[item]]
            if unseen < _LEAST_UNSEEN:
                continue
            if_independent, if_dependent = unseen * waiting, max(0.0, unseen + waiting - 1)
            selecting = if_independent + dependence * (if_dependent - if_independent)
            seen[columns[item]] += selecting
            selected[item] += mass * selecting
            waiting -= selecting * k[item]
            if selecting * k[item] > resolution.least_share:
                chosen[given], shares[given] = item, selecting * k[item]
                followed, given = followed + shares[given], given + 1
            if waiting < resolution.least_share / 3:
                break

        for node, ability in enumerate(grid.abilities):
            likelihood = groups.likelihood[group, node]
            weights[0, node] = likelihood * grid.population[node]
            weights[1, node] = likelihood * grid.prior[node]
            weights[2, node] = likelihood * grid.prior[node] * ability
        for place in range(given):
            item, share = chosen[place], shares[place] / followed
            for score in range(scores):
                examinees = evidence = moment = 0.0
                for node in range(weights.shape[1]):
                    probability = grid.probabilities[item, score, node]
                    examinees += weights[0, node] * probability
                    evidence += weights[1, node] * probability
                    moment += weights[2, node] * probability
                if share * examinees > _LEAST_MASS:
                    subgroups.group[count], subgroups.item[count], subgroups.score[count] = (
                        group,
                        item,
                        score,
                    )
                    subgroups.share[count], subgroups.mass[count] = share, share * examinees
                    subgroups.estimate[count] = moment / evidence
                    count += 1
    return Subgroups(
        integers[0, :count],
        integers[1, :count],
        integers[2, :count],
        floats[0, :count],
        floats[1, :count],
        floats[2, :count],
    ), used


@allocating
def _is_nearer(points: FloatArray, below: int, above: int, estimate: float) -> bool:
    """Whether the point `below` is nearer than the one `above`. Either may be off the end."""
    if below < 0 or above == len(points):
        return below >= 0
    return bool(estimate - points[below] < points[above] - estimate)


@allocating
def _share_among_ties(ties: IntArray, selected: FloatArray) -> None:
    totals, counts = np.zeros(len(ties)), np.zeros(len(ties))
    for item, tie in enumerate(ties):
        totals[tie] += selected[item]
        counts[tie] += 1
    for item, tie in enumerate(ties):
        selected[item] = totals[tie] / counts[tie]


@allocating
def _join(subgroups: Subgroups, max_spread: float) -> IntArray:
    """Each subgroup's new group. From the lowest estimate up, a group grows to its `max_spread`."""
    lowest = subgroups.estimate.min()
    step = (subgroups.estimate.max() - lowest + _NUDGE) / _BINS
    joined, in_bin = np.empty(len(subgroups.mass), np.int64), np.zeros(_BINS)
    for subgroup in range(len(joined)):
        joined[subgroup] = min(int((subgroups.estimate[subgroup] - lowest) / step), _BINS - 1)
        in_bin[joined[subgroup]] += subgroups.mass[subgroup]
    group_of = np.empty(_BINS, np.int64)
    group, first, mass = 0, 0, 0.0
    for place in range(_BINS):
        if in_bin[place] > 0:
            if (mass + in_bin[place]) * (place - first) * step > max_spread:
                group, first, mass = group + 1, place, 0.0
            mass += in_bin[place]
            group_of[place] = group
    for subgroup in range(len(joined)):
        joined[subgroup] = group_of[joined[subgroup]]
    return joined


@allocating
def _regroup(
    grid: FlowGrid, old: Groups, subgroups: Subgroups, joined: IntArray, used: int
) -> Groups:
    """The groups that the subgroups make up. What each has seen is the mean over its sources."""
    count, nodes = joined.max() + 1, len(grid.abilities)
    mass, estimate, last_step = np.zeros(count), np.zeros(count), np.zeros(count)
    likelihood, moved = np.zeros((count, nodes)), np.zeros((count, len(old.mass)))
    for subgroup, group in enumerate(joined):
        source, share = subgroups.group[subgroup], subgroups.share[subgroup]
        moved[group, source] += subgroups.mass[subgroup]
        mass[group] += subgroups.mass[subgroup]
        last_step[group] += subgroups.mass[subgroup] * abs(
            subgroups.estimate[subgroup] - old.estimate[source]
        )
        estimate[group] += subgroups.mass[subgroup] * subgroups.estimate[subgroup]
        before, after = old.likelihood[source], likelihood[group]
        probabilities = grid.probabilities[subgroups.item[subgroup], subgroups.score[subgroup]]
        for node in range(nodes):
            after[node] += share * before[node] * probabilities[node]

    seen = np.zeros((count, old.seen.shape[1]), np.float32)
    for group in range(count):
        estimate[group] /= mass[group]
        last_step[group] /= mass[group]
        for source in range(len(old.mass)):
            if moved[group, source] > 0:
                weight = np.float32(moved[group, source] / mass[group])
                for column in range(used):
                    seen[group, column] += weight * old.seen[source, column]
    return Groups(mass, estimate, last_step, likelihood, seen)
