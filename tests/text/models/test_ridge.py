import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.stats import multivariate_normal, norm
from text_samples import random_features, training_on

from itemcast.text.models.ridge import best_variances, negative_log_posterior, ridge


def test_the_objective_and_its_gradient_are_those_of_scipys_densities():
    inputs, target = np.split(np.random.default_rng(0).normal(size=(20, 4)), [3], axis=1)
    kernels, target = np.array([inputs @ inputs.T, np.eye(20)]), target[:, 0]

    def plain(logs):
        covariance = np.tensordot(np.exp(logs), kernels, axes=1)
        return -multivariate_normal(cov=covariance).logpdf(target) - norm(-3, 2).logpdf(logs).sum()

    first, second = np.array([-1.0, 0.5]), np.array([-4.0, -0.2])
    value, gradient = negative_log_posterior(first, kernels, target)
    rise = value - negative_log_posterior(second, kernels, target)[0]
    assert rise == pytest.approx(plain(first) - plain(second))
    assert gradient == pytest.approx(approx_fprime(first, plain), abs=1e-4)


def test_known_variances_are_recovered():
    generator = np.random.default_rng(0)
    inputs = generator.normal(size=(400, 100)) / 10
    target = inputs @ generator.normal(0, 0.7**0.5, 100) + generator.normal(0, 0.3**0.5, 400)
    variances = best_variances(np.array([inputs @ inputs.T, np.eye(400)]), target)
    assert variances == pytest.approx([0.7, 0.3], rel=0.3)


def test_predictions_follow_the_targets_units():
    features = random_features(60)
    minutes = features.values[:, 3] + features.values[:, 20]
    in_minutes, in_seconds = (
        ridge(training_on(features, target)).predictor(features.values)
        for target in (minutes, 60 * minutes + 5)
    )
    np.testing.assert_allclose(in_seconds, 60 * in_minutes + 5, atol=1e-6)
