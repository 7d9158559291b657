"""The queue: a rough forecast of which items are wanted, and how late in the test.

A few paths follow abilities across the population and the error of measurement. At each position
a path uses up the best few items that it has not seen, as exposure control would make it, and
moves its estimate by their expected responses. An item is in reach of a path when its rank by
information is about the deepest rank that the path has just used, or better.

The constants were tuned on generated pools that are no part of the study.
"""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from itemcast.arrays import Float32Array, FloatArray, IntArray
from itemcast.bank.model import Bank
from itemcast.cat.compiled.jit import allocating
from itemcast.cat.items import probabilities
from itemcast.design.model import Design
from itemcast.formula.single_pass.grid import FlowGrid

PATHS = 7
QUANTILES = np.array([NormalDist().inv_cdf((path + 0.5) / PATHS) for path in range(PATHS)])
ERROR_OF_ONE_ITEM = 1.4
"""Paths spread by this over √length, in prior SDs."""
LEAN = 0.25
"""A path's estimate leans towards its quantile by this many posterior SDs."""
REJECTIONS = 0.66
"""The share of the 1/cap − 1 rejections that a position would cost if every k were the cap."""
RELIEF = 1.2
"""Examinees who differ compete less: rejections are divided by 1 + this × their SD."""
ALREADY_PASSED = 0.6
"""How much less a path counts in an item's forecast once it has had the item in reach."""


class Forecast(NamedTuple):
    later: FloatArray
    """By position and item: the chance that one who hasn't reached the item yet will do so."""
    ever: FloatArray
    """By item: the share of paths that reach it."""


def forecast(bank: Bank, design: Design, grid: FlowGrid) -> Forecast:
    mean, sd = design.population.moments
    error = ERROR_OF_ONE_ITEM * design.prior_sd / np.sqrt(design.length)
    answers = probabilities(bank, mean + QUANTILES * np.hypot(sd, error))
    relief = 1 + RELIEF * sd / design.prior_sd
    pace = 1 + REJECTIONS * (1 / design.max_exposure - 1) / relief
    used_by = np.round(pace * np.arange(design.length + 1)).astype(np.int64)

    ranks = np.empty(grid.order.shape, dtype=np.float32)
    np.put_along_axis(ranks, grid.order, np.arange(1, len(bank) + 1), axis=1)
    log_chances = np.log(grid.chances)
    later = np.zeros((design.length, len(bank)))
    weight = np.zeros_like(later)
    ever = np.zeros(len(bank))
    for quantile, expected in zip(QUANTILES, answers, strict=True):
        places, depths = _follow_path(
            np.ascontiguousarray(expected),
            LEAN * quantile,
            np.diff(used_by),
            grid.start,
            grid.order,
            grid.estimates,
            grid.abilities,
            grid.prior,
            log_chances,
        )
        in_reach = 1 / (1 + np.square(np.square(ranks[places] / depths[:, np.newaxis])))
        so_far = np.maximum.accumulate(in_reach)
        from_here = np.maximum.accumulate(in_reach[::-1])[::-1]
        counts = 1 - ALREADY_PASSED * so_far
        later[:-1] += counts[:-1] * from_here[1:]
        weight += counts
        ever += from_here[0] / PATHS
    return Forecast(later / weight, ever)


@allocating
def _follow_path(
    expected: FloatArray,
    lean: float,
    items_at: IntArray,
    start: int,
    order: IntArray,
    estimates: FloatArray,
    abilities: FloatArray,
    prior: FloatArray,
    log_chances: FloatArray,
) -> tuple[IntArray, Float32Array]:
    """At each position, the index of the path's estimate and the deepest rank that it uses."""
    places = np.empty(len(items_at), np.int64)
    depths = np.empty(len(items_at), np.float32)
    used = np.zeros(len(expected), np.bool_)
    log_likelihood = np.zeros(len(abilities))
    place = start
    for position, wanted in enumerate(items_at):
        taken = depth = 0
        while taken < wanted and depth < len(used):
            item = order[place, depth]
            depth += 1
            if not used[item]:
                used[item] = True
                taken += 1
                for score in range(expected.shape[1]):
                    share = expected[item, score] / wanted
                    for node in range(len(abilities)):
                        log_likelihood[node] += share * log_chances[item, score, node]
        places[position], depths[position] = place, depth

        peak = log_likelihood.max()
        total = first_moment = second_moment = 0.0
        for node, ability in enumerate(abilities):
            posterior = prior[node] * np.exp(log_likelihood[node] - peak)
            total += posterior
            first_moment += posterior * ability
            second_moment += posterior * ability**2
        mean = first_moment / total
        estimate = mean + lean * np.sqrt(max(0.0, second_moment / total - mean**2))
        nearest = round((estimate - estimates[0]) / (estimates[1] - estimates[0]))
        place = min(max(nearest, 0), len(estimates) - 1)
    return places, depths
