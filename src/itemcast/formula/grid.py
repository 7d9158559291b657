"""A bank, its design and its examinees, as the compiled flow reads them."""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from itemcast.arrays import FloatArray
from itemcast.bank.model import Bank
from itemcast.cat.items import information, parameter_table
from itemcast.cat.twins import number_alike
from itemcast.design.model import Design
from itemcast.formula.tabulation import (
    Integers,
    ability_grid,
    best_first,
    normal_weights,
    score_chances,
)

Order = NDArray[np.int32]

# Both grids are in prior SDs about the prior's mean. They are wider for examinees near their ends.
KNOT_STEP, POINTS_A_KNOT, ABILITY_STEP = 0.1, 4, 0.3
USUAL_REACH, WIDE_REACH = 4, 5
ABILITIES_A_SIDE = {USUAL_REACH: 16, WIDE_REACH: 20}

_LEAST_INFORMATION = 1e-30


class Course(NamedTuple):
    cap: float
    first_estimate: float
    by_distance: bool
    """In a Rasch bank the nearest b is best, and b lie too close together for any grid."""
    points: FloatArray
    """Ascending: a grid of estimates or, by distance, the items' b."""
    order: Order
    """At each point, the items from best to worst. By distance, the item at each point: in one row
    for going down and one for going up, which both meet equal b in the bank's order."""
    ties: Integers
    """By item: a number that it shares with those that it is drawn among at random."""
    abilities: FloatArray
    prior: FloatArray
    population: FloatArray
    chances: FloatArray
    """P(score), by item, score and ability."""


def lay_course(bank: Bank, design: Design) -> Course:
    mean, sd = design.population.moments
    farthest = (abs(mean - design.prior_mean) + 2 * sd) / design.prior_sd
    reach = USUAL_REACH if farthest <= USUAL_REACH - 0.5 else WIDE_REACH
    rows = np.arange(len(bank))
    if bank.is_rasch:
        points = np.sort(bank.b)
        order = np.array([np.lexsort((-rows, bank.b)), np.lexsort((rows, bank.b))], np.int32)
    else:
        points, order = _order_by_estimate(bank, design, reach)
    random_ties = design.ties == "random"
    a_side = ABILITIES_A_SIDE[reach]
    abilities = ability_grid(design, ABILITY_STEP, np.arange(-a_side, a_side))
    return Course(
        cap=float(design.max_exposure),
        first_estimate=float(design.first_estimate),
        by_distance=bank.is_rasch,
        points=points,
        order=order,
        ties=number_alike(parameter_table(bank), np.zeros(len(bank))) if random_ties else rows,
        abilities=abilities,
        prior=normal_weights(abilities, design.prior_mean, design.prior_sd),
        population=_population(abilities, mean, sd),
        chances=score_chances(bank, abilities),
    )


def _order_by_estimate(bank: Bank, design: Design, reach: int) -> tuple[FloatArray, Order]:
    """Information is computed at the knots, and its logarithm is interpolated between them."""
    knots = design.prior_mean + design.prior_sd * np.arange(-reach, reach + 1e-9, KNOT_STEP)
    logs = np.log(np.maximum(information(bank, knots), _LEAST_INFORMATION))
    logs = np.ascontiguousarray(logs, np.float32)
    along = np.arange(POINTS_A_KNOT, dtype=np.float32)[:, np.newaxis] / POINTS_A_KNOT
    order = np.empty((len(knots) - 1, POINTS_A_KNOT, len(bank)), np.int32)
    for spans in np.array_split(np.arange(len(order)), min(len(order), 1 + len(bank) // 100)):
        low, high = logs[spans, np.newaxis], logs[spans + 1, np.newaxis]
        between = np.exp(low + along * (high - low))
        order[spans] = best_first(between.reshape(-1, len(bank))).reshape(between.shape)
    points = np.linspace(knots[0], knots[-1], len(order) * POINTS_A_KNOT, endpoint=False)
    return points, order.reshape(len(points), -1)


def _population(abilities: FloatArray, mean: float, sd: float) -> FloatArray:
    """Those beyond either end of the grid are put at that end."""
    weights = normal_weights(abilities, mean, sd)
    if sd > 0:
        half_step, below = (abilities[1] - abilities[0]) / 2, NormalDist(mean, sd).cdf
        tails = below(abilities[0] - half_step), 1 - below(abilities[-1] + half_step)
        weights *= max(0, 1 - sum(tails))
        weights[[0, -1]] += tails
    return weights
