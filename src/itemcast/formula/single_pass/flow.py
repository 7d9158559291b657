"""The flow: the whole population, as probability mass, passing once through the test.

Mass is grouped by its current estimate. Each item has seats for a share `cap` of it. At every
position each group goes down its order of items, and an item seats part of the mass that reaches
it, keeping seats back for those whom the queue forecasts. Seated mass then splits by its chance of
each score, and joins the group at its new estimate. Nothing is drawn at random, and no k is used.
"""

from typing import NamedTuple

import numpy as np

from itemcast.arrays import Float32Array, FloatArray, IntArray
from itemcast.cat.compiled.jit import allocating
from itemcast.design.model import Design
from itemcast.formula.single_pass.grid import FlowGrid

DEPENDENCE = 0.5
"""Those who have not seen one item tend not to have seen the next: 0 is not at all, 1 is always."""

# Amounts too small to follow, as shares of the cap.
_LEAST_GROUP = 1e-3
_LEAST_WAITING = 0.025
_LEAST_SEATED = 0.01


class Flow(NamedTuple):
    reached: FloatArray
    """By position and item: the share of examinees who reach the item there."""
    seated: FloatArray
    """By item: the share who are given it."""


def run_flow(grid: FlowGrid, design: Design, later: FloatArray) -> Flow:
    """`later` is the queue's forecast, by position and item."""
    cap, shape = design.max_exposure, grid.order.shape
    likelihood = np.zeros((len(grid.estimates), len(grid.abilities)))
    likelihood[grid.start] = 1
    unseen, next_unseen = np.ones((2, *shape), dtype=np.float32)
    given = np.empty(shape)
    reached = np.zeros_like(later)
    seated, reached_before = np.zeros((2, shape[1]))
    for position in range(design.length):
        mass = (likelihood * grid.population).sum(axis=1)
        groups = np.flatnonzero(mass > _LEAST_GROUP * cap * mass.sum())
        if not len(groups):
            break
        mass /= mass[groups].sum()
        total = reached_before.copy()
        depths = _seat(groups, mass, grid.order, cap, later[position], unseen, total, seated, given)
        reached[position], reached_before = total - reached_before, total
        likelihood, moves = _answer(
            groups,
            depths,
            given,
            _LEAST_SEATED * cap,
            likelihood,
            grid.order,
            grid.chances,
            grid.estimates,
            grid.abilities,
            grid.prior,
            grid.population,
        )
        _regroup(moves, unseen, next_unseen)
        unseen, next_unseen = next_unseen, unseen
    return Flow(reached, seated)


@allocating
def _seat(
    groups: IntArray,
    mass: FloatArray,
    order: IntArray,
    cap: float,
    later: FloatArray,
    unseen: Float32Array,
    reached: FloatArray,
    seated: FloatArray,
    given: FloatArray,
) -> IntArray:
    """Give every group one item, rank by rank, and return how many ranks each went through.

    An item admits the share (seats left) / (mass arriving + mass forecast) of those arriving.
    Updates `unseen`, `reached` and `seated`, and writes the share of each group that is given its
    item of each rank to `given`.
    """
    waiting = np.ones(len(mass))
    reach = np.zeros(len(mass))
    depths = np.zeros(len(mass), np.int64)
    arriving = np.zeros(len(seated))
    admitted = np.zeros(len(seated))
    searching, count = groups.copy(), len(groups)
    for rank in range(len(seated)):
        for group in searching[:count]:
            item = order[group, rank]
            if_independent = unseen[group, item] * waiting[group]
            if_dependent = max(0.0, unseen[group, item] + waiting[group] - 1)
            reach[group] = if_independent + DEPENDENCE * (if_dependent - if_independent)
            arriving[item] += mass[group] * reach[group]

        still_searching = 0
        for group in searching[:count]:
            item = order[group, rank]
            if arriving[item] > 0:
                reached[item] += arriving[item]
                wanted = arriving[item] + max(0.0, 1 - reached[item]) * later[item]
                admitted[item] = min(max(0.0, cap - seated[item]), wanted) / wanted
                seated[item] += admitted[item] * arriving[item]
                arriving[item] = 0
            given[group, rank] = admitted[item] * reach[group]
            waiting[group] -= given[group, rank]
            unseen[group, item] -= reach[group]
            depths[group] = rank + 1
            if waiting[group] > _LEAST_WAITING * cap:
                searching[still_searching] = group
                still_searching += 1
        count = still_searching
        if count == 0:
            break
    return depths


@allocating
def _answer(
    groups: IntArray,
    depths: IntArray,
    given: FloatArray,
    least_given: float,
    likelihood: FloatArray,
    order: IntArray,
    chances: FloatArray,
    estimates: FloatArray,
    abilities: FloatArray,
    prior: FloatArray,
    population: FloatArray,
) -> tuple[FloatArray, FloatArray]:
    """Split each group by item and score, and send each part to its new posterior mean.

    `likelihood` is P(group | ability). Returns the next one, and the mass moved, by new and old
    group.
    """
    following = np.zeros(likelihood.shape)
    moves = np.zeros((len(estimates), len(estimates)))
    step = estimates[1] - estimates[0]
    for group in groups:
        followed = 0.0
        for share in given[group, : depths[group]]:
            followed += share if share > least_given else 0.0
        for rank in range(depths[group]):
            if given[group, rank] <= least_given:
                continue
            share, item = given[group, rank] / followed, order[group, rank]
            for score in range(chances.shape[1]):
                evidence = moment = mass = 0.0
                for node in range(len(abilities)):
                    joint = likelihood[group, node] * chances[item, score, node]
                    evidence += joint * prior[node]
                    moment += joint * prior[node] * abilities[node]
                    mass += joint * population[node]
                if evidence <= 0:
                    continue
                nearest = round((moment / evidence - estimates[0]) / step)
                target = min(max(nearest, 0), len(estimates) - 1)
                moves[target, group] += share * mass
                for node in range(len(abilities)):
                    joint = likelihood[group, node] * chances[item, score, node]
                    following[target, node] += share * joint
    return following, moves


@allocating
def _regroup(moves: FloatArray, unseen: Float32Array, mixed: Float32Array) -> None:
    """Each new group's chance of not having seen each item: the mean over where it came from."""
    for target in range(len(moves)):
        total = moves[target].sum()
        if total <= 0:
            continue
        mixed[target, :] = 0
        for source in range(len(moves)):
            if moves[target, source] > 0:
                share = np.float32(moves[target, source] / total)
                for item in range(unseen.shape[1]):
                    mixed[target, item] += share * unseen[source, item]
