"""Tables of items and abilities, from which terminals are computed."""

import numpy as np
from numpy.typing import NDArray

from itemcast.arrays import FloatArray, IntArray
from itemcast.bank.model import Bank
from itemcast.cat.items import probabilities
from itemcast.design.model import Design

Integers = IntArray

_LEAST_CHANCE = 1e-9


def best_first(information: NDArray[np.floating]) -> Integers:
    """For each row, the items from most to least informative, with ties in bank order."""
    # A positive float's bits sort as it does. With the item packed below them, a plain sort gives
    # what a stable argsort would, several times as fast.
    keys = information.astype(np.float32, order="C").view(np.int32).astype(np.int64)
    keys *= -(1 << 32)
    keys += np.arange(information.shape[1])
    keys.sort()
    keys &= 0xFFFFFFFF
    return keys


def ability_grid(design: Design, step: float, steps: Integers) -> FloatArray:
    """So many steps of prior SDs from the prior's mean, moved up onto the population's mean."""
    shift = (design.population.moments[0] - design.prior_mean) / design.prior_sd % step
    return design.prior_mean + design.prior_sd * (step * steps + shift)


def score_chances(bank: Bank, abilities: FloatArray) -> FloatArray:
    """P(score), by item, score and ability, and never quite 0."""
    chances = probabilities(bank, abilities).transpose(1, 2, 0)
    return np.ascontiguousarray(np.maximum(chances, _LEAST_CHANCE))


def normal_weights(points: FloatArray, mean: float, sd: float) -> FloatArray:
    squares = ((points - mean) / max(sd, 1e-3)) ** 2
    density = np.exp((squares.min() - squares) / 2)
    return np.asarray(density / density.sum())


def reached_by(point: float, reached: FloatArray) -> FloatArray:
    """The sum over positions of a table by position and item, up to a point that may split one."""
    counted = np.clip(point - np.arange(len(reached)), 0, 1)
    return np.asarray((counted[:, np.newaxis] * reached).sum(axis=0))
