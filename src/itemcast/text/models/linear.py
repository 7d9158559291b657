"""The baselines, stepwise regression, and the inner folds of any linear model."""

from collections.abc import Callable

import numpy as np

from itemcast.text.features.table import (
    CATEGORIES,
    EMBEDDINGS,
    EXAM,
    RAW,
    SOPHISTICATION,
    Matrix,
)
from itemcast.text.folds import Rows
from itemcast.text.models.predictor import Candidate, Training

Solver = Callable[[Rows], tuple[Matrix, float]]
"""From the rows to learn on, to weights and an intercept."""

MIN_CORRELATION = 0.12
_ROWS_PER_TERM = 4
_COLLINEAR = 1e-8


def linear_candidate(training: Training, columns: Rows, solve: Solver) -> Candidate:
    values = training.features.values[:, columns]
    inner = np.empty(len(values))
    for split in training.inner:
        weights, intercept = solve(split.train)
        inner[split.held_out] = intercept + values[split.held_out] @ weights
    return Candidate(training.linear(columns, *solve(np.arange(len(values)))), inner)


def overall_mean(training: Training) -> Candidate:
    def solve(rows: Rows) -> tuple[Matrix, float]:
        return np.zeros(0), training.target[rows].mean()

    return linear_candidate(training, np.zeros(0, dtype=np.intp), solve)


def exam_mean(training: Training) -> Candidate:
    """The mean of the item's exam, or the overall mean for an exam that wasn't seen."""
    columns = training.varying([EXAM])
    in_exam = training.features.values[:, columns] > 0

    def solve(rows: Rows) -> tuple[Matrix, float]:
        mean = training.target[rows].mean()
        counts = in_exam[rows].sum(axis=0)
        shifts = (training.target[rows] - mean) @ in_exam[rows] / np.maximum(counts, 1)
        return shifts, mean + training.centre[columns] @ shifts

    return linear_candidate(training, columns, solve)


def passed_through(training: Training, column: int) -> Candidate:
    """A feature that is already a prediction, made without the row's own target."""

    def solve(_: Rows) -> tuple[Matrix, float]:
        return np.ones(1), training.centre[column]

    return linear_candidate(training, np.array([column]), solve)


def stepwise(training: Training) -> Candidate:
    """Keep the features with |r| ≥ 0.12, and search them forwards and backwards by BIC."""
    sets = [EXAM, RAW, CATEGORIES, SOPHISTICATION, *EMBEDDINGS, *training.features.extra_sets]
    columns = training.varying(sets)
    standard = training.standardized(columns)

    def solve(rows: Rows) -> tuple[Matrix, float]:
        centre, mean = standard[rows].mean(axis=0), training.target[rows].mean()
        inputs, target = standard[rows] - centre, training.target[rows] - mean
        kept = correlated(inputs, target)
        terms = kept[select_by_bic(inputs[:, kept], target)]
        weights = np.zeros(len(columns))
        weights[terms] = np.linalg.lstsq(inputs[:, terms], target)[0]
        return weights / training.spread[columns], mean - centre @ weights

    return linear_candidate(training, columns, solve)


def correlated(inputs: Matrix, target: Matrix) -> Rows:
    """The centred columns whose correlation with the centred target reaches the threshold."""
    lengths = np.linalg.norm(inputs, axis=0)
    strong = np.abs(target @ inputs) >= MIN_CORRELATION * lengths * np.linalg.norm(target)
    return np.flatnonzero(strong & (lengths > _COLLINEAR))


def select_by_bic(inputs: Matrix, target: Matrix) -> list[int]:
    """Keep adding or dropping the centred column that most lowers n ln(RSS / n) + terms × ln n.

    A model has at most one term for every four rows: nearer to n, BIC falls without bound.
    """
    count = len(target)
    # Adding a term pays if it multiplies the RSS by less than this.
    break_even = count ** (-1 / count)
    lengths = np.square(inputs).sum(axis=0)
    terms: list[int] = []
    while inputs.shape[1]:
        basis, triangle = np.linalg.qr(inputs[:, terms])
        residual = target - basis @ (basis.T @ target)
        squares = residual @ residual
        if squares <= _COLLINEAR * (target @ target):
            break

        unexplained = lengths - np.square(basis.T @ inputs).sum(axis=0)
        usable = (unexplained > _COLLINEAR * lengths) & (len(terms) < count // _ROWS_PER_TERM)
        gains = np.square(residual @ inputs) / np.where(usable, unexplained, np.inf)
        ratios = (1 - gains / squares) / break_even

        inverse = np.linalg.inv(triangle)
        losses = np.square(inverse @ (basis.T @ target)) / np.square(inverse).sum(axis=1)
        ratios[terms] = (1 + losses / squares) * break_even

        best = int(ratios.argmin())
        if ratios[best] >= 1 - _COLLINEAR:
            break
        terms = [term for term in terms if term != best] if best in terms else [*terms, best]
    return terms
