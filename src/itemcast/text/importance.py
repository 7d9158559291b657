"""Permutation importance: the rise in cross-validated RMSE when a feature is shuffled."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from itemcast.text.features.table import Features, Matrix
from itemcast.text.folds import Rows
from itemcast.text.models.predictor import Predictor

REPEATS = 5
_ROWS_AT_ONCE = 20_000

Label = tuple[str, str]
"""A set, and a feature in it, or "" for the whole set."""


def column_blocks(features: Features) -> dict[Label, Rows]:
    """The columns that are shuffled together: each set, and each named feature."""
    blocks: dict[Label, list[int]] = {}
    labels = zip(features.sets.tolist(), features.names.tolist(), strict=True)
    for column, (set_name, name) in enumerate(labels):
        for label in dict.fromkeys([(set_name, ""), (set_name, name)]):
            blocks.setdefault(label, []).append(column)
    return {label: np.array(columns) for label, columns in blocks.items()}


def shuffled_squares(
    predictor: Predictor, values: Matrix, donors: Matrix, target: Matrix, blocks: Sequence[Rows]
) -> Matrix:
    """The sum of squared errors with each block of columns taken from the donors, by repeat.

    `donors` is repeats by rows by features. A model starts with an affine map, so only the change
    in the shuffled columns needs mapping again.
    """
    projected = predictor.project(values)
    changes = predictor.centred(donors) - predictor.centred(values)
    unchanged = np.square(predictor.finish(projected) - target).sum()
    squares = np.full((len(blocks), len(donors)), unchanged)

    reads = predictor.reads()
    places = [place for place, columns in enumerate(blocks) if reads[columns].any()]
    step = max(1, _ROWS_AT_ONCE // (len(donors) * len(values)))
    for start in range(0, len(places), step):
        batch = places[start : start + step]
        shifts = [changes[..., blocks[place]] @ predictor.matrix[blocks[place]] for place in batch]
        shuffled = projected + np.array(shifts)
        predictions = predictor.finish(shuffled.reshape(-1, projected.shape[1]))
        squares[batch] = np.square(predictions.reshape(shuffled.shape[:-1]) - target).sum(axis=-1)
    return squares


def importance_table(labels: Sequence[Label], rises: Matrix) -> pd.DataFrame:
    """The mean and SD over repeats of each label's rise in RMSE, the largest first."""
    table = pd.DataFrame(list(labels), columns=["set", "feature"])
    table["rmse_increase"] = rises.mean(axis=1).round(12)
    table["sd"] = rises.std(axis=1, ddof=1).round(12)
    return table.sort_values("rmse_increase", ascending=False, kind="stable")
