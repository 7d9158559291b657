"""The stacked ensemble: a model of the others' out-of-fold predictions and of the components."""

from collections.abc import Iterable

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor, GradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import Lasso
from sklearn.neural_network import MLPRegressor
from sklearn.preprocessing import StandardScaler

from itemcast.text.features.table import Matrix
from itemcast.text.folds import Split
from itemcast.text.models.heads import Head, Layers, Stack
from itemcast.text.models.predictor import Candidate, Predictor, Training
from itemcast.text.models.reduced import fit_best
from itemcast.text.settings import Stacker

_PENALTIES = (1.0, 0.3, 0.2, 0.14, 0.1, 0.07, 0.05, 0.03, 0.01, 0.003)
_STACKERS = {
    "forest": RandomForestRegressor,
    "extra-trees": ExtraTreesRegressor,
    "mlp": MLPRegressor,
    "boosting": GradientBoostingRegressor,
}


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
    standard, target = scaler.transform(inputs), (training.target - centre) / scale
    if stacker == "lasso":
        top, inner = _lasso_on_top(standard, target, components.shape[1], training.inner)
    else:
        grid = [_STACKERS[stacker](random_state=training.seed)]
        top, inner = fit_best(grid, standard, target, training.inner)

    heads = tuple(filter(None, (member.predictor.head for member in headed)))
    stack = Stack(components.shape[1], heads, scaler.mean_, scaler.scale_, top, centre, scale)
    maps = [reduced, *(member.predictor for member in linear)]
    matrix = np.hstack([part.matrix for part in maps])
    offset = np.concatenate([part.offset for part in maps])
    return Candidate(Predictor(training.centre, matrix, offset, stack), centre + scale * inner)


def _lasso_on_top(
    inputs: Matrix, target: Matrix, components: int, inner: list[Split]
) -> tuple[Head, Matrix]:
    """A lasso that gives no member a negative weight. The leading components may have either sign.

    A mean taken without a fold is low just where that fold is high. A negative weight would learn
    this, which looks like skill on the inner folds and fails on new items.
    """
    grid = [Lasso(alpha=penalty, positive=True, max_iter=10_000) for penalty in _PENALTIES]
    identity = np.eye(inputs.shape[1])
    both_signs = np.hstack([identity, -identity[:, :components]])
    head, predictions = fit_best(grid, inputs @ both_signs, target, inner)
    assert isinstance(head, Layers)
    return Layers((both_signs @ head.weights[0],), head.biases), predictions
