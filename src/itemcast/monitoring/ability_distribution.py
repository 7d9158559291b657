"""Estimates the distribution of ability from a log's responses, and each examinee's posterior.

The fit is by marginal maximum likelihood (Bock & Aitkin, 1981, Psychometrika). Adaptive selection
sees only earlier responses, so it drops out of the likelihood. The log density is a cubic spline
(compare Woods & Thissen, 2006, Psychometrika) with a penalty on its coefficients' third differences
(Eilers & Marx, 1996, Statistical Science). So a normal distribution costs nothing, and skew or a
second mode appears only as the data show it.
"""

from dataclasses import dataclass
from math import ceil
from typing import Self

import numpy as np
from scipy.interpolate import BSpline
from scipy.sparse import csr_array
from scipy.special import softmax

from itemcast.arrays import Float32Array, FloatArray, IndexArray
from itemcast.bank.model import Bank
from itemcast.cat.ability_grid import ability_range
from itemcast.cat.quadrature import log_likelihoods, typical_posterior
from itemcast.design.model import Design
from itemcast.monitoring.log.model import UNANSWERED, Log

MOST_SITTINGS = 1_000_000
FEWEST_SITTINGS = 30
_BEYOND_RANGE = 2
_MOST_NODES = 120
_MOST_GROUPS, _FEWEST_IN_GROUP = 10, 300
_SITTINGS_AT_ONCE = 20_000
_LEAST = np.float32(1e-15)
"""Float32 arithmetic is slow on the product of two numbers much smaller."""
_INTERVALS = 14
_ROUGHNESS = 2.0
_RIDGE = 1e-7
_MOST_STEPS = 60
_CONVERGED = 0.01
"""The gain in log likelihood below which Newton's method stops."""


@dataclass(frozen=True, eq=False)
class SplineDensity:
    weights: FloatArray
    """By node."""
    errors: FloatArray
    """Times its own transpose, the covariance of the weights."""

    @classmethod
    def fit(cls, likelihoods: Float32Array, nodes: FloatArray) -> Self:
        """Fit by Newton's method. `likelihoods` is by examinee and node, each row on any scale."""
        basis = _basis(nodes)
        rough = np.diff(np.eye(basis.shape[1]), 3, axis=0)
        penalty = _ROUGHNESS * rough.T @ rough + _RIDGE * np.eye(basis.shape[1])

        def evaluate(beta: FloatArray) -> tuple[float, FloatArray, Float32Array]:
            weights = softmax(basis @ beta)
            marginal = np.maximum(likelihoods @ _as_float32(weights), np.float32(1e-30))
            return np.log(marginal).sum(dtype=float) - beta @ penalty @ beta / 2, weights, marginal

        spread = (nodes - nodes.mean()) / (np.ptp(nodes) / 8)
        beta = np.linalg.lstsq(basis, -(spread**2) / 2)[0]
        objective, weights, marginal = evaluate(beta)
        for _ in range(_MOST_STEPS):
            slope, information = _derivatives(likelihoods, basis, weights, marginal)
            eigenvalues, directions = np.linalg.eigh(information + penalty)
            root = directions / np.sqrt(np.maximum(np.abs(eigenvalues), _RIDGE))
            step = root @ (root.T @ (slope - penalty @ beta))
            if step @ (slope - penalty @ beta) < _CONVERGED:
                break
            trials = ((beta + step / 2**n, *evaluate(beta + step / 2**n)) for n in range(12))
            if (better := next((each for each in trials if each[1] > objective), None)) is None:
                break
            beta, objective, weights, marginal = better
        return cls(weights, weights[:, None] * (basis - weights @ basis) @ root)

    def se_of_mean(self, values: FloatArray) -> float:
        """The standard error of the mean of a function of ability, given by node."""
        return float(np.linalg.norm(values @ self.errors))


def _basis(nodes: FloatArray) -> FloatArray:
    knots = nodes[0] + np.ptp(nodes) * np.arange(-3, _INTERVALS + 4) / _INTERVALS
    return np.asarray(BSpline.design_matrix(nodes, knots, 3, extrapolate=True).toarray())


def _as_float32(values: FloatArray) -> Float32Array:
    """Convert, and drop the tiny numbers on which float32 arithmetic is slow."""
    return np.where(np.abs(values) < 1e-18, 0, values).astype(np.float32)


def _derivatives(
    likelihoods: Float32Array, basis: FloatArray, weights: FloatArray, marginal: Float32Array
) -> tuple[FloatArray, FloatArray]:
    """The log likelihood's slope, and its observed information."""
    centred = basis - weights @ basis
    terms, means = _as_float32(weights[:, None] * centred), np.zeros((basis.shape[1],) * 2)
    slope, mass = np.zeros(basis.shape[1]), np.zeros(len(weights))
    for first in range(0, len(marginal), 20_000):
        part, scale = likelihoods[first : first + 20_000], 1 / marginal[first : first + 20_000]
        posterior_means = (part @ terms).astype(float) * scale[:, None]
        slope += posterior_means.sum(axis=0)
        means += posterior_means.T @ posterior_means
        mass += weights * (scale @ part)
    return slope, means + centred.T @ ((len(marginal) * weights - mass)[:, None] * centred)


@dataclass(frozen=True, eq=False)
class Posteriors:
    nodes: FloatArray
    first_sitting: int
    """Of a longer log, only the latest MOST_SITTINGS are used."""
    weights: Float32Array
    """By sitting from the first, and node."""
    groups: list[tuple[float, SplineDensity]]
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
        for members in _groups_by_prior(log, first):
            likelihoods = weights[members]
            density = SplineDensity.fit(likelihoods, nodes)
            likelihoods *= np.maximum(density.weights, _LEAST).astype(np.float32)
            likelihoods /= likelihoods.sum(axis=1, keepdims=True)
            weights[members] = likelihoods.clip(_LEAST, None, likelihoods)
            groups.append((len(likelihoods) / len(weights), density))
        return cls(nodes, first, weights, groups)

    @property
    def population(self) -> FloatArray:
        """The whole population's weight at each node."""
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
        is_scored, answers = scores != UNANSWERED, first_answer[items] + np.maximum(scores, 0)
        shape = len(bounds) - 1, len(table)
        logs = csr_array((is_scored.astype(np.float32), answers, bounds - bounds[0]), shape) @ table
        logs -= logs.max(axis=1, keepdims=True)
        likelihoods[start - first :][: len(logs)] = np.exp(logs.clip(np.log(_LEAST), None))
    return likelihoods


def _groups_by_prior(log: Log, first: int) -> list[slice] | list[IndexArray]:
    """An examinee-specific prior tells of ability, so like ones get their own distribution."""
    priors = log.priors.get("prior_mean", log.priors.get("first_estimate"))
    if priors is None:
        return [slice(None)]
    priors = priors[first:]
    count = int(np.clip(len(priors) // _FEWEST_IN_GROUP, 1, _MOST_GROUPS))
    # Sorted with blanks last, and cut only between different priors.
    order = np.argsort(priors, kind="stable")
    cuts = np.searchsorted(priors[order], priors[order][np.arange(1, count) * len(order) // count])
    return np.split(order, np.unique(cuts[cuts >= FEWEST_SITTINGS]))
