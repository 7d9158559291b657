"""The stacked ensemble: a model of the others' out-of-fold predictions and of the components."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor, GradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import Lasso
from sklearn.neural_network import MLPRegressor
from sklearn.preprocessing import StandardScaler

from itemcast.text.models.heads import Stack
from itemcast.text.models.predictor import Candidate, Predictor, Training
from itemcast.text.models.reduced import fit_best
from itemcast.text.settings import Stacker

_PENALTIES = (1.0, 0.3, 0.2, 0.14, 0.1, 0.07, 0.05, 0.03, 0.01, 0.003)


def ensemble(
    training: Training, reduced: Predictor, members: Iterable[Candidate], stacker: Stacker
) -> Candidate:
    """Every member with a head must read the components that `reduced` gives."""
    members = list(members)
    linear = [member for member in members if member.predictor.head is None]
    headed = [member for member in members if member.predictor.head is not None]
    components = training.features.values @ reduced.matrix
    inputs = np.column_stack([components, *(member.inner for member in [*linear, *headed])])

    scaler = StandardScaler().fit(inputs)
    centre, scale = training.target.mean(), training.target.std() or 1.0
    top, inner = fit_best(
        _stackers(stacker, training.seed),
        scaler.transform(inputs),
        (training.target - centre) / scale,
        training.inner,
    )

    heads = tuple(filter(None, (member.predictor.head for member in headed)))
    stack = Stack(components.shape[1], heads, scaler.mean_, scaler.scale_, top, centre, scale)
    maps = [reduced, *(member.predictor for member in linear)]
    matrix = np.hstack([part.matrix for part in maps])
    offset = np.concatenate([part.offset for part in maps])
    return Candidate(Predictor(training.centre, matrix, offset, stack), centre + scale * inner)


def _stackers(name: Stacker, seed: int) -> list[Any]:
    if name == "lasso":
        return [Lasso(alpha=penalty, max_iter=10_000) for penalty in _PENALTIES]
    regressor = {
        "forest": RandomForestRegressor,
        "extra-trees": ExtraTreesRegressor,
        "mlp": MLPRegressor,
        "boosting": GradientBoostingRegressor,
    }[name]
    return [regressor(random_state=seed)]
