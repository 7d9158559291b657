"""The one form of every fitted model: an affine map of the features, and then a head."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from itemcast.text.features.table import Features, Matrix
from itemcast.text.folds import INNER_FOLDS, Rows, Split, make_folds
from itemcast.text.models.heads import Head


@dataclass(frozen=True, eq=False)
class Predictor:
    """head((x − centre) · matrix + offset), where a missing x is the centre."""

    centre: Matrix
    matrix: Matrix
    offset: Matrix
    head: Head | None = None
    """None for a linear model, whose one column is the prediction."""

    def __call__(self, values: Matrix) -> Matrix:
        return self.finish(self.project(values))

    def centred(self, values: Matrix) -> Matrix:
        return np.nan_to_num(values - self.centre)

    def project(self, values: Matrix) -> Matrix:
        return self.centred(values) @ self.matrix + self.offset

    def finish(self, projected: Matrix) -> Matrix:
        return projected[:, 0] if self.head is None else self.head(projected)

    def reads(self) -> np.ndarray:
        """Whether each feature can change a prediction."""
        return np.count_nonzero(self.matrix, axis=1) > 0


class Candidate(NamedTuple):
    predictor: Predictor
    inner: Matrix
    """Its prediction for each training row, when fitted without that row's inner fold."""


@dataclass(frozen=True, eq=False)
class Training:
    """One split's training rows: all that a model may learn from."""

    features: Features
    """Centred, with blanks and constant columns at 0."""
    centre: Matrix
    spread: Matrix
    """Each column's SD, or 1 if it is constant."""
    target: Matrix
    groups: Rows
    inner: list[Split]
    seed: int

    @classmethod
    def of(cls, features: Features, target: Matrix, groups: Rows, seed: int) -> "Training":
        known = ~np.isnan(features.values)
        centre = np.nansum(features.values, axis=0) / np.maximum(known.sum(axis=0), 1)
        centred = np.nan_to_num(features.values - centre)
        spread = centred.std(axis=0)
        # Rounding leaves a constant column a tiny spread, which standardizing would blow up.
        constant = spread <= 1e-9 * np.abs(centre)
        centred[:, constant] = 0.0
        spread[constant] = 1.0
        inner = make_folds(groups, INNER_FOLDS, seed)
        return cls(features.with_values(centred), centre, spread, target, groups, inner, seed)

    def varying(self, sets: list[str]) -> Rows:
        """The columns of these sets that aren't constant."""
        columns = self.features.columns(sets)
        return columns[self.features.values[:, columns].any(axis=0)]

    def standardized(self, columns: Rows) -> Matrix:
        return self.features.values[:, columns] / self.spread[columns]

    def linear(self, columns: Rows, weights: Matrix, intercept: float) -> Predictor:
        """The model intercept + Σ weight × centred feature."""
        matrix = np.zeros((len(self.centre), 1))
        matrix[columns, 0] = weights
        return Predictor(self.centre, matrix, np.array([intercept]))
