"""A bank, its design and its population, tabulated on grids of θ for the compiled flow."""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from itemcast.arrays import FloatArray, IntArray
from itemcast.bank.model import Bank
from itemcast.cat.identical_items import number_alike
from itemcast.cat.items import information, parameter_table, probabilities
from itemcast.design.model import Design

Order = NDArray[np.int32]

# Both grids are in prior SDs about the prior's mean. They are wider for examinees near their ends.
KNOT_STEP, POINTS_PER_KNOT, ABILITY_STEP = 0.1, 4, 0.3
USUAL_HALF_WIDTH, WIDE_HALF_WIDTH = 4, 5
NODES_PER_SIDE = {USUAL_HALF_WIDTH: 16, WIDE_HALF_WIDTH: 20}

_LEAST_INFORMATION = 1e-30
_LEAST_PROBABILITY = 1e-9


class FlowGrid(NamedTuple):
    cap: float
    first_estimate: float
    by_distance: bool
    """In a Rasch bank the nearest b is best, and b lie too close together for any grid."""
    points: FloatArray
    """Ascending: a grid of estimates or, by distance, the items' b."""
    order: Order
    """At each point, the items from best to worst. By distance, the item at each point: in one row
    for going down and one for going up, which both meet equal b in the bank's order."""
    ties: IntArray
    """By item: a number that it shares with the identical items among which ties are random."""
    abilities: FloatArray
    prior: FloatArray
    population: FloatArray
    probabilities: FloatArray
    """P(score), by item, score and ability."""


def build_grid(bank: Bank, design: Design) -> FlowGrid:
    mean, sd = design.population.moments
    farthest = (abs(mean - design.prior_mean) + 2 * sd) / design.prior_sd
    half_width = USUAL_HALF_WIDTH if farthest <= USUAL_HALF_WIDTH - 0.5 else WIDE_HALF_WIDTH
    rows = np.arange(len(bank))
    if bank.is_rasch:
        points = np.sort(bank.b)
        order = np.array([np.lexsort((-rows, bank.b)), np.lexsort((rows, bank.b))], np.int32)
    else:
        points, order = _order_by_estimate(bank, design, half_width)
    random_ties = design.ties == "random"
    per_side = NODES_PER_SIDE[half_width]
    abilities = ability_grid(design, ABILITY_STEP, np.arange(-per_side, per_side))
    return FlowGrid(
        cap=float(design.max_exposure),
        first_estimate=float(design.first_estimate),
        by_distance=bank.is_rasch,
        points=points,
        order=order,
        ties=number_alike(parameter_table(bank), np.zeros(len(bank))) if random_ties else rows,
        abilities=abilities,
        prior=normal_weights(abilities, design.prior_mean, design.prior_sd),
        population=_population(abilities, mean, sd),
        probabilities=score_probabilities(bank, abilities),
    )


def _order_by_estimate(bank: Bank, design: Design, half_width: int) -> tuple[FloatArray, Order]:
    """Information is computed at the knots, and its logarithm is interpolated between them."""
    knots = design.prior_mean + design.prior_sd * np.arange(
        -half_width, half_width + 1e-9, KNOT_STEP
    )
    logs = np.log(np.maximum(information(bank, knots), _LEAST_INFORMATION))
    logs = np.ascontiguousarray(logs, np.float32)
    along = np.arange(POINTS_PER_KNOT, dtype=np.float32)[:, np.newaxis] / POINTS_PER_KNOT
    order = np.empty((len(knots) - 1, POINTS_PER_KNOT, len(bank)), np.int32)
    for spans in np.array_split(np.arange(len(order)), min(len(order), 1 + len(bank) // 100)):
        low, high = logs[spans, np.newaxis], logs[spans + 1, np.newaxis]
        between = np.exp(low + along * (high - low))
        order[spans] = best_first(between.reshape(-1, len(bank))).reshape(between.shape)
    points = np.linspace(knots[0], knots[-1], len(order) * POINTS_PER_KNOT, endpoint=False)
    return points, order.reshape(len(points), -1)


def _population(abilities: FloatArray, mean: float, sd: float) -> FloatArray:
    """The population's weight at each node. Examinees beyond an end of the grid are put at it."""
    weights = normal_weights(abilities, mean, sd)
    if sd > 0:
        half_step, below = (abilities[1] - abilities[0]) / 2, NormalDist(mean, sd).cdf
        tails = below(abilities[0] - half_step), 1 - below(abilities[-1] + half_step)
        weights *= max(0, 1 - sum(tails))
        weights[[0, -1]] += tails
    return weights


def best_first(information: NDArray[np.floating]) -> IntArray:
    """For each row, the items from most to least informative, with ties in bank order."""
    # A positive float's bits sort as it does. With the item packed below them, a plain sort gives
    # what a stable argsort would, several times as fast.
    keys = information.astype(np.float32, order="C").view(np.int32).astype(np.int64)
    keys *= -(1 << 32)
    keys += np.arange(information.shape[1])
    keys.sort()
    keys &= 0xFFFFFFFF
    return keys


def ability_grid(design: Design, step: float, steps: IntArray) -> FloatArray:
    """Nodes `step` prior SDs apart, about the prior's mean, with one on the population's mean."""
    shift = (design.population.moments[0] - design.prior_mean) / design.prior_sd % step
    return design.prior_mean + design.prior_sd * (step * steps + shift)


def score_probabilities(bank: Bank, abilities: FloatArray) -> FloatArray:
    """P(score), by item, score and ability, and never quite 0."""
    by_item = probabilities(bank, abilities).transpose(1, 2, 0)
    return np.ascontiguousarray(np.maximum(by_item, _LEAST_PROBABILITY))


def normal_weights(points: FloatArray, mean: float, sd: float) -> FloatArray:
    squares = ((points - mean) / max(sd, 1e-3)) ** 2
    density = np.exp((squares.min() - squares) / 2)
    return np.asarray(density / density.sum())
