"""The flow: the whole population, as probability mass, passing through the test.

Mass is held in groups of similar estimates. At every position each group goes down its order of
items. An item has seats for a share `cap` of the examinees, and spreads those that are left over
the demand that it still expects. Seated mass splits by its chance of each score, and the parts
join new groups at their posterior means. Nothing is drawn at random.

A group knows each item's chance of having been seen, but not by whom. That is the approximation.
The constants were tuned on generated pools that the study is not scored on.
"""

from typing import NamedTuple

import numpy as np

from itemcast.arrays import Float32Array, FloatArray
from itemcast.cat.compiled.jit import allocating
from itemcast.formula.grid import Course
from itemcast.formula.tabulation import Integers

LEAST_DEPENDENCE, HALVING_DRIFT = 0.4, 0.04
"""Those who have not seen one item tend not to have seen the next: 0 is not at all, 1 is always.

It is 1 if the estimate stands still, and halfway to its least if the estimate drifts by this much.
"""
STEADINESS = 0.3
"""So many seats' worth of demand holds an item's admissions near the k of the pass before."""

_BINS = 2048
_ASIDE = 1e-6
_LEAST_UNSEEN = 1e-3
_LEAST_MASS = 1e-9


class Detail(NamedTuple):
    """How closely a pass follows the examinees."""

    breadth: float
    """The most that a group's mass times the range of its estimates may be."""
    opening: float
    """Groups are narrower for this many positions, in which estimates fall in a few clumps."""
    least_share: float
    """A share of a group that is too small to follow."""
    caution: float
    """How much of the demand that is overdue an item still expects, and keeps seats for."""


PASSES = (
    Detail(0.02, 1.0, 0.01, 1.0),
    Detail(0.02, 1.0, 0.01, 1.0),
    Detail(0.004, 4.0, 0.01, 0.35),
    Detail(0.0015, 6.0, 0.01, 0.35),
    Detail(0.0005, 6.0, 0.006, 0.35),
)
"""The first passes only find roughly which items are controlled, so they can be coarse."""


class Groups(NamedTuple):
    mass: FloatArray
    estimate: FloatArray
    drift: FloatArray
    """How far the last answer moved the estimate, on average."""
    likelihood: FloatArray
    """P(group | ability)."""
    seen: Float32Array
    """By group and column: the chance of having reached the item that holds that column."""


class Parts(NamedTuple):
    """The examinees of one group who were given one item, and had one score on it."""

    group: Integers
    item: Integers
    score: Integers
    share: FloatArray
    """The share of the group that was given the item."""
    mass: FloatArray
    estimate: FloatArray


def run_passes(course: Course, length: int) -> list[FloatArray]:
    """What the last two passes find.

    The first pass expects everyone to reach every item, and the others what the one before found.
    """
    found = [np.full((length, len(course.ties)), 1 / length)]
    mostly_tied = len(np.unique(course.ties)) < len(course.ties) / 2
    for number, detail in enumerate(PASSES):
        # Under a tiny cap, every item is given to only a tiny share of a group.
        detail = detail._replace(least_share=min(detail.least_share, course.cap / 8))
        if mostly_tied and number:
            # An item takes over what its twin turns away, so k settles slowly enough as it is.
            detail = detail._replace(caution=0.0)
        if course.by_distance:
            # The order of items changes with the least change in the estimate.
            detail = detail._replace(breadth=0.3 * detail.breadth, opening=2 * detail.opening)
        found = [*found[-1:], run_pass(course, found[-1], detail)]
    return found


@allocating
def run_pass(course: Course, expected: FloatArray, detail: Detail) -> FloatArray:
    """By position and item: the share of examinees who reach the item there.

    `expected` is a forecast of the same. Items that tie get the mean of their set, which is exact
    for random ties: how many of a set are reached doesn't depend on the order they are tried in.
    """
    length, items = expected.shape
    cap, steadying = course.cap, STEADINESS * course.cap
    reached = np.zeros((length, items))
    total, to_come = expected.sum(axis=0), expected.sum(axis=0)
    so_far, seated, k = np.zeros(items), np.zeros(items), np.empty(items)

    # Two halves a hair apart share out the items that are equally far from the first estimate.
    groups = Groups(
        np.full(2, 0.5),
        np.array([course.first_estimate - _ASIDE, course.first_estimate + _ASIDE]),
        np.zeros(2),
        np.full((2, len(course.abilities)), 0.5),
        np.zeros((2, items), np.float32),
    )
    columns = np.full(items, -1)
    for position in range(length):
        for item in range(items):
            overdue = max(0.0, total[item] - to_come[item] - so_far[item])
            seats = cap - seated[item] + steadying * cap / max(total[item], cap)
            demand = to_come[item] + detail.caution * overdue + steadying
            k[item] = min(max(seats / demand, cap), 1.0)
        here = reached[position]
        parts, used = _give_items(course, groups, k, detail, columns, here)
        _share_among_ties(course.ties, here)
        for item in range(items):
            seated[item] += k[item] * here[item]
            so_far[item] += here[item]
            to_come[item] -= expected[position, item]
        if position == length - 1 or len(parts.mass) == 0:
            break
        breadth = detail.breadth * min(1.0, ((position + 1) / detail.opening) ** 3)
        groups = _regroup(course, groups, parts, _join(parts, breadth), used)
    return reached


@allocating
def _give_items(
    course: Course,
    groups: Groups,
    k: FloatArray,
    detail: Detail,
    columns: Integers,
    reached: FloatArray,
) -> tuple[Parts, int]:
    """Give every group one item, adding to `reached` and to what the group has seen.

    An item takes the next free column when it is first reached, so that regrouping can skip the
    rest of the bank. Also returns the number of columns in use.
    """
    items, scores = len(k), course.chances.shape[1]
    room = len(groups.mass) * scores * min(items, int(1 / detail.least_share) + 1)
    integers, floats = np.empty((3, room), np.int64), np.empty((3, room))
    parts = Parts(integers[0], integers[1], integers[2], floats[0], floats[1], floats[2])
    chosen, shares = np.empty(items, np.int64), np.empty(items)
    weights = np.empty((3, len(course.abilities)))
    order, points = course.order, course.points
    count, used = 0, columns.max() + 1
    for group in range(len(groups.mass)):
        estimate, seen, mass = groups.estimate[group], groups.seen[group], groups.mass[group]
        above = int(np.searchsorted(points, estimate))
        below = above - 1
        row = below if _is_nearer(points, below, above, estimate) else above
        stillness = 1 / (1 + groups.drift[group] / HALVING_DRIFT)
        dependence = LEAST_DEPENDENCE + (1 - LEAST_DEPENDENCE) * stillness
        waiting, followed, given = 1.0, 0.0, 0
        for rank in range(items):
            if not course.by_distance:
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
            reach = if_independent + dependence * (if_dependent - if_independent)
            seen[columns[item]] += reach
            reached[item] += mass * reach
            waiting -= reach * k[item]
            if reach * k[item] > detail.least_share:
                chosen[given], shares[given] = item, reach * k[item]
                followed, given = followed + shares[given], given + 1
            if waiting < detail.least_share / 3:
                break

        for node, ability in enumerate(course.abilities):
            likelihood = groups.likelihood[group, node]
            weights[0, node] = likelihood * course.population[node]
            weights[1, node] = likelihood * course.prior[node]
            weights[2, node] = likelihood * course.prior[node] * ability
        for place in range(given):
            item, share = chosen[place], shares[place] / followed
            for score in range(scores):
                examinees = evidence = moment = 0.0
                for node in range(weights.shape[1]):
                    chance = course.chances[item, score, node]
                    examinees += weights[0, node] * chance
                    evidence += weights[1, node] * chance
                    moment += weights[2, node] * chance
                if share * examinees > _LEAST_MASS:
                    parts.group[count], parts.item[count], parts.score[count] = group, item, score
                    parts.share[count], parts.mass[count] = share, share * examinees
                    parts.estimate[count] = moment / evidence
                    count += 1
    return Parts(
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
def _share_among_ties(ties: Integers, reached: FloatArray) -> None:
    totals, counts = np.zeros(len(ties)), np.zeros(len(ties))
    for item, tie in enumerate(ties):
        totals[tie] += reached[item]
        counts[tie] += 1
    for item, tie in enumerate(ties):
        reached[item] = totals[tie] / counts[tie]


@allocating
def _join(parts: Parts, breadth: float) -> Integers:
    """Each part's new group. From the lowest estimate up, a group grows to its `breadth`."""
    lowest = parts.estimate.min()
    step = (parts.estimate.max() - lowest + _ASIDE) / _BINS
    joined, in_bin = np.empty(len(parts.mass), np.int64), np.zeros(_BINS)
    for part in range(len(joined)):
        joined[part] = min(int((parts.estimate[part] - lowest) / step), _BINS - 1)
        in_bin[joined[part]] += parts.mass[part]
    group_of = np.empty(_BINS, np.int64)
    group, first, mass = 0, 0, 0.0
    for place in range(_BINS):
        if in_bin[place] > 0:
            if (mass + in_bin[place]) * (place - first) * step > breadth:
                group, first, mass = group + 1, place, 0.0
            mass += in_bin[place]
            group_of[place] = group
    for part in range(len(joined)):
        joined[part] = group_of[joined[part]]
    return joined


@allocating
def _regroup(course: Course, old: Groups, parts: Parts, joined: Integers, used: int) -> Groups:
    """The groups that the parts make up. What each has seen is the mean over where it came from."""
    count, nodes = joined.max() + 1, len(course.abilities)
    mass, estimate, drift = np.zeros(count), np.zeros(count), np.zeros(count)
    likelihood, moved = np.zeros((count, nodes)), np.zeros((count, len(old.mass)))
    for part, group in enumerate(joined):
        source, share = parts.group[part], parts.share[part]
        moved[group, source] += parts.mass[part]
        mass[group] += parts.mass[part]
        drift[group] += parts.mass[part] * abs(parts.estimate[part] - old.estimate[source])
        estimate[group] += parts.mass[part] * parts.estimate[part]
        before, after = old.likelihood[source], likelihood[group]
        chances = course.chances[parts.item[part], parts.score[part]]
        for node in range(nodes):
            after[node] += share * before[node] * chances[node]

    seen = np.zeros((count, old.seen.shape[1]), np.float32)
    for group in range(count):
        estimate[group] /= mass[group]
        drift[group] /= mass[group]
        for source in range(len(old.mass)):
            if moved[group, source] > 0:
                weight = np.float32(moved[group, source] / mass[group])
                for column in range(used):
                    seen[group, column] += weight * old.seen[source, column]
    return Groups(mass, estimate, drift, likelihood, seen)
