"""Items' probabilities and information at any ability."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from itemcast.arrays import FloatArray
from itemcast.bank.model import Bank, Model
from itemcast.cat.compiled.items import FIRST_STEP, tabulate


class Curves(NamedTuple):
    """Indexed by item, θ and, for the first two, score. Scores that an item lacks hold 0."""

    probability: FloatArray
    log_slope: FloatArray
    """P′ / P."""
    information: FloatArray
    warm: FloatArray
    """Σ P′P″ / P, the term in Warm's weighted likelihood."""


def parameter_table(bank: Bank) -> FloatArray:
    """The bank as the compiled code reads it."""
    columns: list[ArrayLike] = [bank.models, bank.top_score, bank.slope, bank.c, bank.d, bank.b]
    return np.ascontiguousarray(np.column_stack([*columns, np.nan_to_num(bank.steps)]))


def curves(parameters: FloatArray, thetas: ArrayLike) -> Curves:
    points = np.array(thetas, dtype=float).ravel()
    shape = (len(parameters), len(points))
    both = np.zeros((*shape, 2, parameters.shape[1] - FIRST_STEP + 1))
    fisher, warm = np.empty(shape), np.empty(shape)
    tabulate(parameters, points, both, fisher, warm)
    return Curves(both[:, :, 0], both[:, :, 1], fisher, warm)


def probabilities(bank: Bank, theta: ArrayLike) -> FloatArray:
    """P(score), indexed by θ's own axes, then item and score."""
    by_theta = curves(parameter_table(bank), theta).probability.swapaxes(0, 1)
    return by_theta.reshape(np.shape(theta) + by_theta.shape[1:])


def information(bank: Bank, theta: ArrayLike) -> FloatArray:
    """Fisher information Σ P′² / P, indexed by θ's own axes, then item."""
    return curves(parameter_table(bank), theta).information.T.reshape((*np.shape(theta), len(bank)))


def sharpness(bank: Bank) -> FloatArray:
    """The slope of the steepest logistic curve that each item can resemble.

    Partial credit steps that coincide act as one step of their summed slope.
    """
    return bank.slope * np.where(bank.models == Model.PARTIAL_CREDIT, bank.top_score, 1)
