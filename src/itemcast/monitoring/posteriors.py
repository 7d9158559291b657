"""What each test's responses say of ability, under the population that all of them show.

Selection sees only earlier responses, so it drops out of the likelihood. A start of one's own does
tell of ability, so examinees with like starts get a distribution of their own.
"""

from dataclasses import dataclass
from math import ceil
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from itemcast.arrays import Float32Array, FloatArray, IndexArray
from itemcast.bank.model import Bank
from itemcast.cat.ability_grid import ability_range
from itemcast.cat.quadrature import log_likelihoods, typical_posterior
from itemcast.design.model import Design
from itemcast.monitoring.density import Density
from itemcast.monitoring.log.model import UNANSWERED, Log

MOST_SITTINGS = 1_000_000
FEWEST_SITTINGS = 30
_BEYOND_RANGE = 2
_MOST_NODES = 120
_MOST_GROUPS, _FEWEST_IN_GROUP = 10, 300
_SITTINGS_AT_ONCE = 20_000
_LEAST = np.float32(1e-15)
"""Float32 arithmetic is slow on the product of two numbers much smaller."""


@dataclass(frozen=True, eq=False)
class Posteriors:
    nodes: FloatArray
    first_sitting: int
    """Of a longer log, only the latest MOST_SITTINGS are used."""
    weights: Float32Array
    """By sitting from the first, and node."""
    groups: list[tuple[float, Density]]
    """Each one's share of the sittings, and its distribution."""

    @classmethod
    def of(cls, bank: Bank, design: Design, log: Log) -> Self | None:
        """None if too few tests have a response."""
        first = max(len(log) - MOST_SITTINGS, 0)
        answered = np.add.reduceat(log.scores != UNANSWERED, log.first_row[:-1], dtype=np.int64)
        if np.count_nonzero(answered[first:]) < FEWEST_SITTINGS:
            return None
        low, high = ability_range(design.replace(ability_range=None))
        low, high = low - _BEYOND_RANGE, high + _BEYOND_RANGE
        count = ceil((high - low) / min(typical_posterior(bank, design), 0.2)) + 1
        nodes = np.linspace(low, high, min(count, _MOST_NODES))
        weights, groups = _likelihoods(bank, log, first, nodes), []
        for members in _like_starts(log, first):
            likelihoods = weights[members]
            density = Density.fit(likelihoods, nodes)
            likelihoods *= np.maximum(density.weights, _LEAST).astype(np.float32)
            likelihoods /= likelihoods.sum(axis=1, keepdims=True)
            weights[members] = likelihoods.clip(_LEAST, None, likelihoods)
            groups.append((len(likelihoods) / len(weights), density))
        return cls(nodes, first, weights, groups)

    @property
    def population(self) -> FloatArray:
        """By node."""
        return np.asarray(sum(share * density.weights for share, density in self.groups))

    def mean_of(self, values: FloatArray) -> tuple[float, float]:
        """The population's mean of a function of ability, given by node, and its SE."""
        mean, variance = float(self.population @ values), 0.0
        for share, density in self.groups:
            variance += (share * density.se_of_mean(values)) ** 2
            variance += share * float(density.weights @ values - mean) ** 2 / len(self.weights)
        return mean, variance**0.5


def _likelihoods(bank: Bank, log: Log, first: int, nodes: FloatArray) -> Float32Array:
    table = log_likelihoods(bank, nodes)
    first_answer = np.append(0, (bank.top_score + 1).cumsum())
    likelihoods = np.empty((len(log) - first, len(nodes)), np.float32)
    for start in range(first, len(log), _SITTINGS_AT_ONCE):
        bounds = log.first_row[start : start + _SITTINGS_AT_ONCE + 1]
        items, scores = (each[bounds[0] : bounds[-1]] for each in (log.items, log.scores))
        counted, answers = scores != UNANSWERED, first_answer[items] + np.maximum(scores, 0)
        shape = len(bounds) - 1, len(table)
        logs = csr_array((counted.astype(np.float32), answers, bounds - bounds[0]), shape) @ table
        logs -= logs.max(axis=1, keepdims=True)
        likelihoods[start - first :][: len(logs)] = np.exp(logs.clip(np.log(_LEAST), None))
    return likelihoods


def _like_starts(log: Log, first: int) -> list[slice] | list[IndexArray]:
    starts = log.starts.get("prior_mean", log.starts.get("first_estimate"))
    if starts is None:
        return [slice(None)]
    starts = starts[first:]
    count = int(np.clip(len(starts) // _FEWEST_IN_GROUP, 1, _MOST_GROUPS))
    # Sorted with blanks last, and cut only between different starts.
    order = np.argsort(starts, kind="stable")
    cuts = np.searchsorted(starts[order], starts[order][np.arange(1, count) * len(order) // count])
    return np.split(order, np.unique(cuts[cuts >= FEWEST_SITTINGS]))
