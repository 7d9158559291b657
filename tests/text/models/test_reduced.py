import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsRegressor
from sklearn.preprocessing import scale
from sklearn.svm import SVR
from text_samples import random_features, training_on

from itemcast.text.models.reduced import fit_best, paper_grid, reduction

FEATURES = random_features(150)
TRAINING = training_on(FEATURES, np.sin(FEATURES.values[:, 6]) + FEATURES.values[:, 0])


def test_each_set_is_reduced_on_its_own_to_60_percent():
    standard = scale(FEATURES.values)
    sets = [
        PCA(0.6).fit_transform(standard[:, columns]) for columns in (slice(6, 10), slice(10, 40))
    ]
    expected = np.hstack([standard[:, :3], *sets])
    np.testing.assert_allclose(reduction(TRAINING).project(FEATURES.values), expected, atol=1e-9)


@pytest.mark.parametrize(
    ("name", "estimator", "grid"),
    [
        ("svr", SVR(), {"C": [0.1, 1, 10, 100], "gamma": [1, 0.1, 0.01, 0.001]}),
        ("knn", KNeighborsRegressor(), {"n_neighbors": [1, 5, 10, 15, 20, 100]}),
    ],
)
def test_tuning_is_a_grid_search_over_the_papers_grid(name, estimator, grid):
    inputs, target = FEATURES.values[:, :8], TRAINING.target
    search = GridSearchCV(estimator, grid, cv=TRAINING.inner, scoring="neg_mean_squared_error")
    search.fit(inputs, target)
    head, inner = fit_best(paper_grid(name, TRAINING), inputs, target, TRAINING.inner)
    np.testing.assert_allclose(head(inputs + 0.1), search.predict(inputs + 0.1))
    assert np.mean((inner - target) ** 2) == pytest.approx(-search.best_score_)
