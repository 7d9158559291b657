"""The terminals that `relative` formulas from release 0.1.0 are written in.

Only such stored formulas use this module, and they must keep their predictions, so nothing here may
change its result. It forecasts the demand for each item, and then makes a single pass like those of
`flow.py`, with the examinees grouped on a fixed grid of estimates.
"""

from statistics import NormalDist

import numpy as np
import pandas as pd

from itemcast.arrays import Float32Array, FloatArray, IntArray
from itemcast.bank.model import Bank
from itemcast.cat.compiled.jit import allocating
from itemcast.cat.items import information, probabilities
from itemcast.design.model import Design
from itemcast.formula.grid import (
    FlowGrid,
    ability_grid,
    best_first,
    normal_weights,
    score_probabilities,
)
from itemcast.formula.terminals import selected_by
from itemcast.messages import list_some

_QUANTILES = np.array([NormalDist().inv_cdf((path + 0.5) / 7) for path in range(7)])
_DEPENDENCE = 0.5
_LEAST_GROUP, _LEAST_WAITING, _LEAST_GIVEN = 1e-3, 0.025, 0.01
"""Amounts that are too small to follow, as shares of the cap."""
_MAX_TIE_GAP = 0.25
"""The most that identical items' k may differ before random ties add much to their exposure."""


def single_pass_terminals(bank: Bank, design: Design) -> dict[str, FloatArray]:
    cap, length, grid = design.max_exposure, design.length, single_pass_grid(bank, design)
    later, ever = forecast_demand(bank, design, grid)
    selected, administered = run_single_pass(grid, later)

    # Capacity that is reserved for examinees who never come pushes the flow too deep. So count only
    # as far as the point where the items selected, each up to its cap, would fill the test.
    fillable = np.minimum(selected.cumsum(axis=0), cap).sum(axis=1)
    end = np.interp(length, [0, *fillable], np.arange(length + 1))
    demand, early, not_late = (
        selected_by(share * end, selected) / cap for share in (1, 0.25, 0.85)
    )
    (order,) = best_first(information(bank, np.array([design.population.moments[0]])))
    return {
        "demand": np.maximum(demand, 0.001),
        "early": early,
        "late": demand - not_late,
        "filled": administered / cap,
        "queue": ever / cap,
        "rank": (1 + np.argsort(order)) * cap / length,
    }


def tie_departures(bank: Bank, design: Design, k: FloatArray) -> list[str]:
    """A departure from the training range, if k favours some identical items under random ties.

    The single pass takes identical items in the bank's order. With random ties those items are
    selected equally often, so those with the higher k are overexposed.
    """
    if design.ties == "bank-order":
        return []
    parameters = np.column_stack([bank.models, bank.a, bank.steps, bank.c, bank.d])
    identical = pd.Series(k).groupby(list(parameters.T), dropna=False)
    gaps = (identical.transform("max") - identical.transform("min")).to_numpy()
    unequal = list_some([bank.ids[row] for row in np.flatnonzero(gaps > _MAX_TIE_GAP)])
    phrase = f"`ties` is {design.ties}, and the formula takes identical items in the bank's order"
    return [f"{phrase} ({unequal})"] if unequal else []


def single_pass_grid(bank: Bank, design: Design) -> FlowGrid:
    estimates = design.prior_mean + design.prior_sd * np.linspace(-4, 4, 161)
    abilities = ability_grid(design, 0.25, np.arange(-18, 19))
    parts = np.array_split(estimates, 1 + len(bank) // 2_000)
    return FlowGrid(
        cap=float(design.max_exposure),
        first_estimate=float(design.first_estimate),
        by_distance=False,
        points=estimates,
        order=np.vstack([best_first(information(bank, part)) for part in parts], dtype=np.int32),
        ties=np.arange(len(bank)),
        abilities=abilities,
        prior=normal_weights(abilities, design.prior_mean, design.prior_sd),
        population=normal_weights(abilities, *design.population.moments),
        probabilities=score_probabilities(bank, abilities),
    )


def forecast_demand(bank: Bank, design: Design, grid: FlowGrid) -> tuple[FloatArray, FloatArray]:
    """Follow seven abilities through the test, each using up the best few items at each position.

    Returns the probability, by position and item, that an item not yet selected will be later, and
    the share of the seven paths that ever select it. The constants were tuned on generated pools.
    """
    mean, sd = design.population.moments
    error = 1.4 * design.prior_sd / np.sqrt(design.length)
    answers = probabilities(bank, mean + _QUANTILES * np.hypot(sd, error))
    pace = 1 + 0.66 * (1 / design.max_exposure - 1) / (1 + 1.2 * sd / design.prior_sd)
    items_at = np.diff(np.round(pace * np.arange(design.length + 1))).astype(np.int64)

    ranks = np.empty(grid.order.shape, dtype=np.float32)
    np.put_along_axis(ranks, grid.order, np.arange(1, len(bank) + 1), axis=1)
    logs, start = np.log(grid.probabilities), _first_point(grid)
    later, weight = np.zeros((2, design.length, len(bank)))
    ever = np.zeros(len(bank))
    for quantile, expected in zip(_QUANTILES, np.ascontiguousarray(answers), strict=True):
        places, depths = _follow_path(grid, expected, 0.25 * quantile, items_at, start, logs)
        in_reach = 1 / (1 + np.square(np.square(ranks[places] / depths[:, np.newaxis])))
        from_here = np.maximum.accumulate(in_reach[::-1])[::-1]
        counts = 1 - 0.6 * np.maximum.accumulate(in_reach)
        later[:-1] += counts[:-1] * from_here[1:]
        weight += counts
        ever += from_here[0] / len(_QUANTILES)
    return later / weight, ever


def run_single_pass(grid: FlowGrid, later: FloatArray) -> tuple[FloatArray, FloatArray]:
    """The selection rates by position and item, and the exposure rates, under this forecast."""
    likelihood = np.zeros((len(grid.points), len(grid.abilities)))
    likelihood[_first_point(grid)] = 1
    unseen, next_unseen = np.ones((2, *grid.order.shape), dtype=np.float32)
    given, selected = np.empty(grid.order.shape), np.zeros_like(later)
    administered, before = np.zeros((2, later.shape[1]))
    for position, forecast in enumerate(later):
        mass = (likelihood * grid.population).sum(axis=1)
        groups = np.flatnonzero(mass > _LEAST_GROUP * grid.cap * mass.sum())
        if not len(groups):
            break
        mass /= mass[groups].sum()
        total = before.copy()
        depths = _give_items(grid, groups, mass, forecast, unseen, total, administered, given)
        selected[position], before = total - before, total
        likelihood, moves = _answer(grid, groups, depths, given, likelihood)
        _regroup(moves, unseen, next_unseen)
        unseen, next_unseen = next_unseen, unseen
    return selected, administered


def _first_point(grid: FlowGrid) -> int:
    return int(np.abs(grid.points - grid.first_estimate).argmin())


@allocating
def _follow_path(
    grid: FlowGrid,
    expected: FloatArray,
    lean: float,
    items_at: IntArray,
    start: int,
    logs: FloatArray,
) -> tuple[IntArray, Float32Array]:
    """At each position, the index of the path's estimate and the deepest rank that it uses."""
    places = np.empty(len(items_at), np.int64)
    depths = np.empty(len(items_at), np.float32)
    used = np.zeros(len(expected), np.bool_)
    log_likelihood = np.zeros(len(grid.abilities))
    place = start
    for position, wanted in enumerate(items_at):
        taken = depth = 0
        while taken < wanted and depth < len(used):
            item = grid.order[place, depth]
            depth += 1
            if not used[item]:
                used[item] = True
                taken += 1
                for score in range(expected.shape[1]):
                    share = expected[item, score] / wanted
                    for node in range(len(grid.abilities)):
                        log_likelihood[node] += share * logs[item, score, node]
        places[position], depths[position] = place, depth

        peak = log_likelihood.max()
        total = first_moment = second_moment = 0.0
        for node, ability in enumerate(grid.abilities):
            posterior = grid.prior[node] * np.exp(log_likelihood[node] - peak)
            total += posterior
            first_moment += posterior * ability
            second_moment += posterior * ability**2
        mean = first_moment / total
        estimate = mean + lean * np.sqrt(max(0.0, second_moment / total - mean**2))
        nearest = round((estimate - grid.points[0]) / (grid.points[1] - grid.points[0]))
        place = min(max(nearest, 0), len(grid.points) - 1)
    return places, depths


@allocating
def _give_items(
    grid: FlowGrid,
    groups: IntArray,
    mass: FloatArray,
    later: FloatArray,
    unseen: Float32Array,
    selected: FloatArray,
    administered: FloatArray,
    given: FloatArray,
) -> IntArray:
    """Give every group one item, rank by rank, and return how many ranks each went through.

    An item accepts the share (capacity left) / (mass arriving + mass forecast) of those arriving.
    This updates the last four arguments, where `given` is a share of each group, by rank.
    """
    waiting = np.ones(len(mass))
    reach = np.zeros(len(mass))
    depths = np.zeros(len(mass), np.int64)
    arriving = np.zeros(len(administered))
    accepted = np.zeros(len(administered))
    searching, count = groups.copy(), len(groups)
    for rank in range(len(administered)):
        for group in searching[:count]:
            item = grid.order[group, rank]
            if_independent = unseen[group, item] * waiting[group]
            if_dependent = max(0.0, unseen[group, item] + waiting[group] - 1)
            reach[group] = if_independent + _DEPENDENCE * (if_dependent - if_independent)
            arriving[item] += mass[group] * reach[group]

        still_searching = 0
        for group in searching[:count]:
            item = grid.order[group, rank]
            if arriving[item] > 0:
                selected[item] += arriving[item]
                wanted = arriving[item] + max(0.0, 1 - selected[item]) * later[item]
                accepted[item] = min(max(0.0, grid.cap - administered[item]), wanted) / wanted
                administered[item] += accepted[item] * arriving[item]
                arriving[item] = 0
            given[group, rank] = accepted[item] * reach[group]
            waiting[group] -= given[group, rank]
            unseen[group, item] -= reach[group]
            depths[group] = rank + 1
            if waiting[group] > _LEAST_WAITING * grid.cap:
                searching[still_searching] = group
                still_searching += 1
        count = still_searching
        if count == 0:
            break
    return depths


@allocating
def _answer(
    grid: FlowGrid, groups: IntArray, depths: IntArray, given: FloatArray, likelihood: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Split each group by item and score, and send each part to its new posterior mean.

    Returns the next P(group | ability), and the mass moved, by new and old group.
    """
    least_given = _LEAST_GIVEN * grid.cap
    following = np.zeros(likelihood.shape)
    moves = np.zeros((len(grid.points), len(grid.points)))
    step = grid.points[1] - grid.points[0]
    for group in groups:
        followed = 0.0
        for share in given[group, : depths[group]]:
            followed += share if share > least_given else 0.0
        for rank in range(depths[group]):
            if given[group, rank] <= least_given:
                continue
            share, item = given[group, rank] / followed, grid.order[group, rank]
            for score in range(grid.probabilities.shape[1]):
                evidence = moment = mass = 0.0
                for node in range(len(grid.abilities)):
                    joint = likelihood[group, node] * grid.probabilities[item, score, node]
                    evidence += joint * grid.prior[node]
                    moment += joint * grid.prior[node] * grid.abilities[node]
                    mass += joint * grid.population[node]
                if evidence <= 0:
                    continue
                nearest = round((moment / evidence - grid.points[0]) / step)
                target = min(max(nearest, 0), len(grid.points) - 1)
                moves[target, group] += share * mass
                for node in range(len(grid.abilities)):
                    joint = likelihood[group, node] * grid.probabilities[item, score, node]
                    following[target, node] += share * joint
    return following, moves


@allocating
def _regroup(moves: FloatArray, unseen: Float32Array, mixed: Float32Array) -> None:
    """Each new group's probability of not having seen each item: the mean over its sources."""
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
