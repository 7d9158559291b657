"""Estimates the distribution of ability from a log's responses, and each examinee's posterior.

The fit is by marginal maximum likelihood (Bock & Aitkin, 1981, Psychometrika). Adaptive selection
sees only earlier responses, so it drops out of the likelihood. The log density is a cubic spline
(compare Woods & Thissen, 2006, Psychometrika) with a penalty on its coefficients' third differences
(Eilers & Marx, 1996, Statistical Science). So a normal distribution costs nothing, and skew or a
second mode appears only as the data show it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from typing import NamedTuple, Self

import numpy as np
from scipy.interpolate import BSpline
from scipy.optimize import minimize
from scipy.sparse import csr_array
from scipy.special import logit, softmax

from itemcast.arrays import Float32Array, FloatArray, IndexArray, IntArray
from itemcast.bank.model import Bank
from itemcast.cat.ability_grid import ability_range
from itemcast.cat.quadrature import log_likelihoods, typical_posterior
from itemcast.design.model import Design
from itemcast.limits import MAX_ABILITY
from itemcast.monitoring.log.model import UNANSWERED, Log

MOST_SITTINGS = 1_000_000
FEWEST_SITTINGS = 30
_BEYOND_RANGE = 2
_SDS_COVERED = 3.5
"""The range grows to hold this many of the SDs that the log shows."""
_MOST_NODES = 120
"""For an SD up to 2."""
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
    def fit(cls, likelihoods: Float32Array, nodes: FloatArray, mean: float, sd: float) -> Self:
        """Fit by Newton's method, from a normal distribution with this mean and SD.

        `likelihoods` is by examinee and node, each row on any scale.
        """
        basis = _basis(nodes)
        rough = np.diff(np.eye(basis.shape[1]), 3, axis=0)
        penalty = _ROUGHNESS * rough.T @ rough + _RIDGE * np.eye(basis.shape[1])

        def evaluate(beta: FloatArray) -> tuple[float, FloatArray, Float32Array]:
            weights = softmax(basis @ beta)
            marginal = np.maximum(likelihoods @ _as_float32(weights), np.float32(1e-30))
            return np.log(marginal).sum(dtype=float) - beta @ penalty @ beta / 2, weights, marginal

        beta = np.linalg.lstsq(basis, -(((nodes - mean) / sd) ** 2) / 2)[0].astype(float)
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


class Preknowledge(NamedTuple):
    """A share of the examinees know each item with some chance, and then get its top score."""

    share: float
    chances: FloatArray
    """By item."""


@dataclass(frozen=True, eq=False)
class Posteriors:
    nodes: FloatArray
    sittings: IntArray
    """Those of the log that were used, in order."""
    weights: Float32Array
    """By each of those, and node."""
    groups: list[tuple[float, SplineDensity]]
    """Each one's share of the sittings, and its distribution."""
    group_of: IntArray

    @classmethod
    def of(
        cls,
        bank: Bank,
        design: Design,
        log: Log,
        sittings: IntArray | None = None,
        leak: Preknowledge | None = None,
    ) -> Self | None:
        """From the latest MOST_SITTINGS of these sittings. None if too few have a response."""
        sittings = (np.arange(len(log)) if sittings is None else sittings)[-MOST_SITTINGS:]
        answered = np.add.reduceat(log.scores != UNANSWERED, log.first_row[:-1], dtype=np.int64)
        if len(scored := sittings[answered[sittings] > 0]) < FEWEST_SITTINGS:
            return None
        low, high = ability_range(design.replace(ability_range=None))
        low, high = low - _BEYOND_RANGE, high + _BEYOND_RANGE
        mean, sd = _rough_normal(bank, log, scored, (low + high) / 2)
        low = max(min(low, mean - _SDS_COVERED * sd), -MAX_ABILITY)
        high = min(max(high, mean + _SDS_COVERED * sd), MAX_ABILITY)
        count = ceil((high - low) / min(typical_posterior(bank, design), 0.2)) + 1
        nodes = np.linspace(low, high, min(count, ceil(_MOST_NODES * max(sd / 2, 1))))
        weights, groups = _likelihoods(bank, log, sittings, nodes, leak), []
        group_of = np.zeros(len(sittings), np.int64)
        for group, members in enumerate(_groups_by_prior(log, sittings)):
            likelihoods = weights[members]
            density = SplineDensity.fit(likelihoods, nodes, mean, max(sd, 1))
            likelihoods *= np.maximum(density.weights, _LEAST).astype(np.float32)
            likelihoods /= likelihoods.sum(axis=1, keepdims=True)
            weights[members] = likelihoods.clip(_LEAST, None, likelihoods)
            groups.append((len(likelihoods) / len(weights), density))
            group_of[members] = group
        return cls(nodes, sittings, weights, groups, group_of)

    @property
    def population(self) -> FloatArray:
        """The whole population's weight at each node."""
        return np.asarray(sum(share * density.weights for share, density in self.groups))

    @property
    def errors(self) -> FloatArray:
        """Times its own transpose, the covariance of the whole population's weights."""
        within = [share * density.errors for share, density in self.groups]
        between = [
            (share / len(self.weights)) ** 0.5 * (density.weights - self.population)
            for share, density in self.groups
        ]
        return np.column_stack([*within, *between])

    def mean_of(self, values: FloatArray) -> tuple[float, float]:
        """The population's mean of a function of ability, given by node, and its SE."""
        return float(self.population @ values), float(np.linalg.norm(values @ self.errors))


def answers_given(bank: Bank, log: Log, sittings: IntArray) -> csr_array:
    """By sitting and answer, which is one score of one item: 1 where it was given."""
    first_answer, lengths = np.append(0, (bank.top_score + 1).cumsum()), log.lengths[sittings]
    bounds = np.append(0, lengths.cumsum())
    rows = np.arange(bounds[-1]) + (log.first_row[sittings] - bounds[:-1]).repeat(lengths)
    scores = log.scores[rows]
    answers = first_answer[log.items[rows]] + np.maximum(scores, 0)
    is_scored = (scores != UNANSWERED).astype(np.float32)
    return csr_array((is_scored, answers, bounds), (len(sittings), first_answer[-1]))


def _likelihoods(
    bank: Bank, log: Log, sittings: IntArray, nodes: FloatArray, leak: Preknowledge | None = None
) -> Float32Array:
    table = log_likelihoods(bank, nodes)
    if leak:
        known = np.exp(table) * (1 - leak.chances).repeat(bank.top_score + 1)[:, None]
        known[(bank.top_score + 1).cumsum() - 1] += leak.chances[:, None]
        informed = np.log(known.clip(1e-30)).astype(np.float32)
    likelihoods = np.empty((len(sittings), len(nodes)), np.float32)
    for start in range(0, len(sittings), _SITTINGS_AT_ONCE):
        given = answers_given(bank, log, sittings[start : start + _SITTINGS_AT_ONCE])
        logs = given @ table
        if leak:
            logs = np.logaddexp(logs, given @ informed + np.float32(logit(leak.share)))
        logs -= logs.max(axis=1, keepdims=True)
        likelihoods[start:][: len(logs)] = np.exp(logs.clip(np.log(_LEAST), None))
    return likelihoods


def _rough_normal(bank: Bank, log: Log, sittings: IntArray, centre: float) -> tuple[float, float]:
    """The mean and SD of the normal distribution that best fits a sample of the tests."""
    nodes = np.linspace(-MAX_ABILITY, MAX_ABILITY, 161)
    likelihoods = _likelihoods(bank, log, sittings[:: ceil(len(sittings) / 2000)], nodes)

    def deviance(normal: FloatArray) -> float:
        weights = softmax(-(((nodes - normal[0]) / normal[1]) ** 2) / 2)
        return -float(np.log(likelihoods @ weights).mean())

    likelihoods = likelihoods.astype(float)
    bounds = [(-MAX_ABILITY / 2, MAX_ABILITY / 2), (0.5, MAX_ABILITY / 4)]
    mean, sd = minimize(deviance, [centre, 1], bounds=bounds, tol=1e-5).x
    return float(mean), float(sd)


def _groups_by_prior(log: Log, sittings: IntArray) -> Sequence[slice | IndexArray]:
    """An examinee-specific prior tells of ability, so like ones get their own distribution."""
    priors = log.priors.get("prior_mean", log.priors.get("first_estimate"))
    if priors is None:
        return [slice(None)]
    priors = priors[sittings]
    count = int(np.clip(len(priors) // _FEWEST_IN_GROUP, 1, _MOST_GROUPS))
    # Sorted with blanks last, and cut only between different priors.
    order = np.argsort(priors, kind="stable")
    cuts = np.searchsorted(priors[order], priors[order][np.arange(1, count) * len(order) // count])
    return np.split(order, np.unique(cuts[cuts >= FEWEST_SITTINGS]))
