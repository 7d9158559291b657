"""Bayesian ridge regression with one prior variance for each feature set.

    y = Σ_s X_s w_s + group effect + noise,    w_s ~ N(0, v_s I)

The variances maximize the marginal likelihood, so a dozen telling cues are not drowned by
thousands of embedding dimensions, and the penalty doesn't depend on the target's scale. The group
effect keeps an item that appears twice from passing for signal.
"""

import numpy as np
from scipy.linalg import cho_factor, cho_solve, solve
from scipy.optimize import minimize

from itemcast.text.features.table import ANSWERING, CUES, EXAM, MEANINGS, RAW, WORDS, Matrix
from itemcast.text.folds import Rows
from itemcast.text.models.linear import linear_candidate
from itemcast.text.models.predictor import Candidate, Training

# A weak prior on each log variance, in units of the target's, keeps it from collapsing.
_LOG_VARIANCE_MEAN, _LOG_VARIANCE_SD = -3.0, 2.0
_LOG_VARIANCE_RANGE = (-12.0, 5.0)
_MOST_ROWS_FOR_VARIANCES = 1000


def ridge(training: Training) -> Candidate:
    """The inner folds refit the weights and keep the variances, as a grid search's would."""
    blocks = _blocks(training)
    designs = [training.features.values[:, columns] * scale for columns, scale in blocks]
    same_group = np.equal.outer(training.groups, training.groups)

    sample = _sample_of_groups(training)
    kernels = [design[sample] @ design[sample].T for design in designs]
    kernels += [same_group[np.ix_(sample, sample)], np.eye(len(sample))]
    target = training.target[sample] - training.target.mean()
    *variances, group, noise = best_variances(np.array(kernels), target / (target.std() or 1.0))

    priors = np.concatenate(
        [variance * scale**2 for variance, (_, scale) in zip(variances, blocks, strict=True)]
    )
    columns = np.concatenate([columns for columns, _ in blocks])
    values = training.features.values[:, columns]
    covariance = (values * priors) @ values.T + group * same_group + noise * np.eye(len(values))

    def posterior_mean(rows: Rows) -> tuple[Matrix, float]:
        mean = training.target[rows].mean()
        duals = solve(covariance[np.ix_(rows, rows)], training.target[rows] - mean, assume_a="pos")
        return priors * (duals @ values[rows]), mean

    return linear_candidate(training, columns, posterior_mean)


def best_variances(kernels: Matrix, target: Matrix) -> Matrix:
    """The most probable v for target ~ N(0, Σ_s v_s K_s). The last kernel is the noise's."""
    start = np.full(len(kernels), _LOG_VARIANCE_MEAN)
    start[-1] = -1.0
    result = minimize(
        negative_log_posterior,
        start,
        args=(kernels, target),
        jac=True,
        method="L-BFGS-B",
        bounds=[_LOG_VARIANCE_RANGE] * len(kernels),
        options={"ftol": 1e-4},
    )
    return np.exp(result.x)


def negative_log_posterior(
    log_variances: Matrix, kernels: Matrix, target: Matrix
) -> tuple[float, Matrix]:
    """½ yᵀC⁻¹y + ½ ln|C| plus the prior's term, and its gradient ½ v_s tr((C⁻¹ − ααᵀ) K_s)."""
    variances = np.exp(log_variances)
    factor = cho_factor(np.tensordot(variances, kernels, axes=1))
    duals = cho_solve(factor, target)
    slope = cho_solve(factor, np.eye(len(target))) - np.outer(duals, duals)
    distances = (log_variances - _LOG_VARIANCE_MEAN) / _LOG_VARIANCE_SD
    value = target @ duals / 2 + np.log(np.diag(factor[0])).sum() + distances @ distances / 2
    return value, variances * np.tensordot(kernels, slope) / 2 + distances / _LOG_VARIANCE_SD


def _blocks(training: Training) -> list[tuple[Rows, Matrix]]:
    """Each set's columns, and the factors that give the set a total variance of 1."""
    in_mixed_units = [CUES, ANSWERING, *training.features.extra_sets]
    blocks = []
    for name in [EXAM, RAW, *MEANINGS, WORDS, *in_mixed_units]:
        columns = training.varying([name])
        if len(columns):
            spread = training.spread[columns]
            scale = 1 / spread if name in in_mixed_units else np.ones(len(columns))
            blocks.append((columns, scale / np.linalg.norm(scale * spread)))
    return blocks


def _sample_of_groups(training: Training) -> Rows:
    """The search costs rows³ a step, and a thousand rows settle a dozen variances."""
    order = np.random.default_rng(training.seed).permutation(training.groups.max() + 1)
    return np.sort(np.argsort(order[training.groups], kind="stable")[:_MOST_ROWS_FOR_VARIANCES])
