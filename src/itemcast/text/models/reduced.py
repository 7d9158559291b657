"""The paper's machine-learning models: PCA on each feature set, and then a regressor."""

from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import Lasso
from sklearn.model_selection import ParameterGrid
from sklearn.neighbors import KNeighborsRegressor
from sklearn.svm import SVR

from itemcast.text.features.table import CATEGORIES, EMBEDDINGS, EXAM, RAW, SOPHISTICATION, Matrix
from itemcast.text.folds import Split
from itemcast.text.models.heads import Head, head_of
from itemcast.text.models.predictor import Predictor, Training

REGRESSORS = ("lasso", "forest", "svr", "knn")
EXPLAINED_VARIANCE = 0.6

_INNER_TREES = 40
_SVR_GRID = {"C": [0.1, 1, 10, 100], "gamma": [1, 0.1, 0.01, 0.001]}
_NEIGHBOURS = (1, 5, 10, 15, 20, 100)


def reduction(training: Training) -> Predictor:
    """The map to the standardized raw features and each set's leading components, with no head."""
    width = len(training.centre)
    raw = training.varying([EXAM, RAW])
    parts = [np.zeros((width, len(raw)))]
    parts[0][raw, np.arange(len(raw))] = 1.0

    extras = [[name] for name in training.features.extra_sets]
    for sets in [[CATEGORIES], [SOPHISTICATION], list(EMBEDDINGS), *extras]:
        columns = training.varying(sets)
        if len(columns):
            analysis = PCA(EXPLAINED_VARIANCE, svd_solver="full")
            components = analysis.fit(training.standardized(columns)).components_
            parts.append(np.zeros((width, len(components))))
            parts[-1][columns] = components.T
    matrix = np.hstack(parts) / training.spread[:, None]
    return Predictor(training.centre, matrix, np.zeros(matrix.shape[1]))


def paper_grid(name: str, training: Training) -> list[Any]:
    """A regressor at each of the paper's settings."""
    match name:
        case "lasso":
            return [Lasso(alpha=0.1, max_iter=10_000)]
        case "forest":
            return [RandomForestRegressor(random_state=training.seed)]
        case "svr":
            return [SVR(kernel="rbf", **setting) for setting in ParameterGrid(_SVR_GRID)]
    fewest_rows = min(len(split.train) for split in training.inner)
    return [KNeighborsRegressor(count) for count in _NEIGHBOURS if count <= fewest_rows]


def fit_best(
    grid: list[Any], inputs: Matrix, target: Matrix, inner: list[Split]
) -> tuple[Head, Matrix]:
    """The setting with the least inner error, refitted on every row, and its inner predictions.

    GridSearchCV would discard those predictions, and getting them again would double the cost.
    """
    predictions = np.empty((len(grid), len(target)))
    for place, estimator in enumerate(grid):
        for split in inner:
            fitted = _inner_copy(estimator).fit(inputs[split.train], target[split.train])
            predictions[place, split.held_out] = fitted.predict(inputs[split.held_out])
    best = int(np.square(predictions - target).sum(axis=1).argmin())
    return head_of(grid[best].fit(inputs, target), inputs, target), predictions[best]


def _inner_copy(estimator: Any) -> Any:
    """Inner forests are most of a fit's time, and ranking them needs fewer trees."""
    copy = clone(estimator)
    if isinstance(copy, RandomForestRegressor):
        copy.set_params(n_estimators=_INNER_TREES)
    return copy
