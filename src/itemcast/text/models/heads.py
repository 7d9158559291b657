"""Fitted scikit-learn regressors as plain arrays, so that saving one needs no pickle."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from itemcast.text.features.table import Matrix

_LEAF = -1


@dataclass(frozen=True, eq=False)
class Layers:
    """Affine maps with ReLU between them. One layer is a linear model."""

    weights: tuple[Matrix, ...]
    biases: tuple[Matrix, ...]

    @classmethod
    def linear(cls, coefficients: Matrix, intercept: float) -> "Layers":
        return cls((coefficients[:, None],), (np.array([intercept]),))

    def __call__(self, inputs: Matrix) -> Matrix:
        for weights, bias in zip(self.weights[:-1], self.biases[:-1], strict=True):
            inputs = np.maximum(inputs @ weights + bias, 0.0)
        return (inputs @ self.weights[-1] + self.biases[-1])[:, 0]


@dataclass(frozen=True, eq=False)
class Tree:
    depth: int
    children: NDArray[np.intp]
    """Each node's left and right child. A leaf is its own children."""
    feature: NDArray[np.intp]
    threshold: Matrix
    value: Matrix

    @classmethod
    def of(cls, estimator: Any) -> "Tree":
        tree = estimator.tree_
        children = np.column_stack([tree.children_left, tree.children_right])
        children = np.where(children == _LEAF, np.arange(tree.node_count)[:, None], children)
        feature = np.maximum(tree.feature, 0)
        return cls(tree.max_depth, children, feature, tree.threshold.copy(), tree.value.flatten())

    def __call__(self, inputs: NDArray[np.float32]) -> Matrix:
        rows = np.arange(len(inputs))
        nodes = np.zeros(len(inputs), dtype=np.intp)
        for _ in range(min(self.depth, len(self.value))):
            goes_right = inputs[rows, self.feature[nodes]] > self.threshold[nodes]
            nodes = self.children[nodes, goes_right.astype(np.intp)]
        return self.value[nodes]


@dataclass(frozen=True, eq=False)
class Trees:
    """offset + weight × Σ trees: a forest, or gradient boosting."""

    trees: tuple[Tree, ...]
    weight: float
    offset: float

    def __call__(self, inputs: Matrix) -> Matrix:
        # scikit-learn rounds to float32 before it compares with a threshold.
        rounded = inputs.astype(np.float32)
        total = np.zeros(len(inputs))
        for tree in self.trees:
            total += tree(rounded)
        return self.offset + self.weight * total


@dataclass(frozen=True, eq=False)
class RadialBasis:
    """intercept + Σ_i weight_i exp(−γ ‖x − point_i‖²)."""

    points: Matrix
    weights: Matrix
    gamma: float
    intercept: float

    def __call__(self, inputs: Matrix) -> Matrix:
        kernel = np.exp(-self.gamma * cdist(inputs, self.points, "sqeuclidean"))
        return self.intercept + kernel @ self.weights


@dataclass(frozen=True, eq=False)
class Neighbours:
    """The mean value of the nearest points."""

    points: Matrix
    values: Matrix
    count: int

    def __call__(self, inputs: Matrix) -> Matrix:
        distances = cdist(inputs, self.points, "sqeuclidean")
        nearest = np.argpartition(distances, self.count - 1, axis=1)[:, : self.count]
        return self.values[nearest].mean(axis=1)


@dataclass(frozen=True, eq=False)
class Stack:
    """A model of other models' predictions, and of the components that the members read."""

    components: int
    """How many of the inputs are components. The rest are linear models' predictions."""
    members: "tuple[Head, ...]"
    centre: Matrix
    scale: Matrix
    top: "Head"
    """Reads standardized inputs, and gives a standardized target."""
    target_centre: float
    target_scale: float

    def __call__(self, inputs: Matrix) -> Matrix:
        predictions = [member(inputs[:, : self.components]) for member in self.members]
        standard = (np.column_stack([inputs, *predictions]) - self.centre) / self.scale
        return self.target_centre + self.target_scale * self.top(standard)


Head = Layers | Trees | RadialBasis | Neighbours | Stack


def head_of(estimator: Any, inputs: Matrix, target: Matrix) -> Head:
    """The arrays that predict as this estimator, fitted on these inputs, does."""
    match type(estimator).__name__:
        case "Lasso":
            return Layers.linear(estimator.coef_, float(estimator.intercept_))
        case "MLPRegressor":
            return Layers(tuple(estimator.coefs_), tuple(estimator.intercepts_))
        case "RandomForestRegressor" | "ExtraTreesRegressor":
            trees = tuple(map(Tree.of, estimator.estimators_))
            return Trees(trees, 1 / len(trees), 0.0)
        case "GradientBoostingRegressor":
            trees = tuple(map(Tree.of, estimator.estimators_[:, 0]))
            return Trees(trees, estimator.learning_rate, float(target.mean()))
        case "SVR":
            points, weights = estimator.support_vectors_, estimator.dual_coef_[0]
            return RadialBasis(points, weights, estimator.gamma, float(estimator.intercept_[0]))
        case "KNeighborsRegressor":
            return Neighbours(inputs, target, estimator.n_neighbors)
    raise TypeError(f"{type(estimator).__name__} has no form as arrays")
