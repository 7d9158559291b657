"""A distribution of ability, by marginal maximum likelihood.

Its logarithm is a cubic spline. Third differences of the coefficients are penalized, so a normal
distribution costs nothing, and skew or a second mode appears only as the data show it.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.interpolate import BSpline
from scipy.special import softmax

from itemcast.arrays import Float32Array, FloatArray

_INTERVALS = 14
_ROUGHNESS = 2.0
_RIDGE = 1e-7
_MOST_STEPS = 60
_CONVERGED = 0.01
"""In log likelihood."""


@dataclass(frozen=True, eq=False)
class Density:
    weights: FloatArray
    """By node."""
    errors: FloatArray
    """Times its own transpose, the covariance of the weights."""

    @classmethod
    def fit(cls, likelihoods: Float32Array, nodes: FloatArray) -> Self:
        """By Newton's method. `likelihoods` is by examinee and node, each row on any scale."""
        basis = _basis(nodes)
        rough = np.diff(np.eye(basis.shape[1]), 3, axis=0)
        penalty = _ROUGHNESS * rough.T @ rough + _RIDGE * np.eye(basis.shape[1])

        def evaluate(beta: FloatArray) -> tuple[float, FloatArray, Float32Array]:
            weights = softmax(basis @ beta)
            marginal = np.maximum(likelihoods @ _single(weights), np.float32(1e-30))
            return np.log(marginal).sum(dtype=float) - beta @ penalty @ beta / 2, weights, marginal

        spread = (nodes - nodes.mean()) / (np.ptp(nodes) / 8)
        beta = np.linalg.lstsq(basis, -(spread**2) / 2)[0]
        height, weights, marginal = evaluate(beta)
        for _ in range(_MOST_STEPS):
            slope, information = _derivatives(likelihoods, basis, weights, marginal)
            sizes, directions = np.linalg.eigh(information + penalty)
            root = directions / np.sqrt(np.maximum(np.abs(sizes), _RIDGE))
            step = root @ (root.T @ (slope - penalty @ beta))
            if step @ (slope - penalty @ beta) < _CONVERGED:
                break
            trials = ((beta + step / 2**n, *evaluate(beta + step / 2**n)) for n in range(12))
            if (better := next((each for each in trials if each[1] > height), None)) is None:
                break
            beta, height, weights, marginal = better
        return cls(weights, weights[:, None] * (basis - weights @ basis) @ root)

    def se_of_mean(self, values: FloatArray) -> float:
        """Of any function of ability, given by node."""
        return float(np.linalg.norm(values @ self.errors))


def _basis(nodes: FloatArray) -> FloatArray:
    knots = nodes[0] + np.ptp(nodes) * np.arange(-3, _INTERVALS + 4) / _INTERVALS
    return np.asarray(BSpline.design_matrix(nodes, knots, 3, extrapolate=True).toarray())


def _single(values: FloatArray) -> Float32Array:
    """Without the tiny numbers on which float32 arithmetic is slow."""
    return np.where(np.abs(values) < 1e-18, 0, values).astype(np.float32)


def _derivatives(
    likelihoods: Float32Array, basis: FloatArray, weights: FloatArray, marginal: Float32Array
) -> tuple[FloatArray, FloatArray]:
    """The log likelihood's slope, and its observed information."""
    centred = basis - weights @ basis
    terms, means = _single(weights[:, None] * centred), np.zeros((basis.shape[1],) * 2)
    slope, mass = np.zeros(basis.shape[1]), np.zeros(len(weights))
    for first in range(0, len(marginal), 20_000):
        part, scale = likelihoods[first : first + 20_000], 1 / marginal[first : first + 20_000]
        posterior_means = (part @ terms).astype(float) * scale[:, None]
        slope += posterior_means.sum(axis=0)
        means += posterior_means.T @ posterior_means
        mass += weights * (scale @ part)
    return slope, means + centred.T @ ((len(marginal) * weights - mass)[:, None] * centred)
