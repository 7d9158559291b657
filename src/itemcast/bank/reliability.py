"""Whether a bank could measure a population at all. If not, one of them is on another scale."""

import numpy as np

from itemcast.arrays import FloatArray
from itemcast.bank.model import Bank, Model

LOWEST_RELIABILITY = 0.3

_SHORTEST = 20
"""A smaller bank is judged as if lengthened to this, so that few items are no fault."""
_MOST_ITEMS = 2_000
_NODES = 21


def reliability(bank: Bank, mean: float, sd: float) -> float:
    """The mean of σ²·I / (σ²·I + 1) over a normal population, if everyone took every item."""
    nodes, weights = np.polynomial.hermite_e.hermegauss(_NODES)
    # Evenly spaced items stand for a large bank.
    rows = np.argsort(bank.b)[:: -(-len(bank) // _MOST_ITEMS)]
    sample = bank if len(rows) == len(bank) else bank.take(rows)
    information = np.array([_information(sample, mean + sd * node).mean() for node in nodes])
    signal = sd**2 * information * max(len(bank), _SHORTEST)
    return float(np.average(signal / (signal + 1), weights=weights))


def _information(bank: Bank, theta: float) -> FloatArray:
    """Σ P′² / P over the scores, which is 4·Σ ((√P)′)² and so needs no division by P."""
    step = 1e-4
    change = np.sqrt(_probabilities(bank, theta + step)) - np.sqrt(_probabilities(bank, theta))
    return np.asarray(4 * ((change / step) ** 2).sum(axis=1))


def _probabilities(bank: Bank, theta: float) -> FloatArray:
    z = np.nan_to_num(bank.slope[:, None] * (theta - bank.steps), nan=-np.inf, neginf=-np.inf)
    c, d = bank.c[:, None], bank.d[:, None]
    at_least = np.where(np.isfinite(z), c + (d - c) * np.exp(-np.logaddexp(0, -z)), 0)
    cumulative = -np.diff(at_least, axis=1, prepend=1, append=0)
    sums = np.pad(z, ((0, 0), (1, 0))).cumsum(axis=1)
    adjacent = np.exp(sums - np.logaddexp.reduce(sums, axis=1, keepdims=True))
    return np.where((bank.models == Model.PARTIAL_CREDIT)[:, None], adjacent, cumulative).clip(0)
