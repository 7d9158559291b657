import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st
from text_samples import random_features, training_on

from itemcast.text.models.linear import correlated, exam_mean, select_by_bic, stepwise


def plain_stepwise(inputs, target):
    def bic(terms):
        chosen = inputs[:, sorted(terms)]
        residual = target - chosen @ np.linalg.lstsq(chosen, target)[0]
        return len(target) * np.log(residual @ residual) + len(terms) * np.log(len(target))

    terms = set()
    while True:
        best = min((terms ^ {column} for column in range(inputs.shape[1])), key=bic)
        if bic(best) >= bic(terms):
            return terms
        terms = best


def centred_problem(seed):
    """The first column is a noisy sum of the next two, so it tends to enter and then leave."""
    generator = np.random.default_rng(seed)
    inputs = generator.normal(size=(60, 9))
    inputs[:, 0] = inputs[:, 1] + inputs[:, 2] + 0.6 * inputs[:, 0]
    target = inputs[:, 1] + inputs[:, 2] + generator.normal(0, 0.5, 60)
    return inputs - inputs.mean(axis=0), target - target.mean()


@given(st.integers(0, 10_000))
def test_the_search_matches_refitting_every_neighbour(seed):
    inputs, target = centred_problem(seed)
    assert set(select_by_bic(inputs, target)) == plain_stepwise(inputs, target)


@given(st.integers(0, 10_000))
def test_the_filter_is_pearsons_r_of_at_least_012(seed):
    inputs, target = centred_problem(seed)
    expected = np.abs(np.corrcoef(target, inputs.T)[0, 1:]) >= 0.12
    assert correlated(inputs, target).tolist() == np.flatnonzero(expected).tolist()


def test_stepwise_recovers_an_exact_line_in_the_features_own_units():
    features, new = random_features(80), random_features(5, seed=1)
    features.values[:, 7] = 50 + 10 * features.values[:, 7]
    predictor, _ = stepwise(training_on(features, 4 + 3 * features.values[:, 7]))
    np.testing.assert_allclose(predictor(new.values), 4 + 3 * new.values[:, 7], atol=1e-8)


def test_the_baseline_is_each_exams_mean_or_else_the_overall_mean():
    features = random_features(50)
    target = features.values[:, 3]
    predictor, _ = exam_mean(training_on(features, target))
    expected = pd.Series(target).groupby(features.values[:, :3].argmax(axis=1)).transform("mean")
    np.testing.assert_allclose(predictor(features.values), expected)
    np.testing.assert_allclose(predictor(np.zeros_like(features.values)), target.mean())
