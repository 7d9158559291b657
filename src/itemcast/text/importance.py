"""Permutation importance: the rise in cross-validated RMSE when a feature is shuffled."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from itemcast.text.features.table import Features, Matrix
from itemcast.text.folds import Rows
from itemcast.text.models.predictor import Predictor

REPEATS = 5
_ROWS_AT_ONCE = 20_000

Unit = tuple[str, str]
"""A set, and a feature in it, or "" for the whole set."""


def shuffle_units(features: Features) -> dict[Unit, Rows]:
    """The columns that are shuffled together: each set, and each named feature."""
    units: dict[Unit, list[int]] = {}
    labels = zip(features.sets.tolist(), features.names.tolist(), strict=True)
    for column, (set_name, name) in enumerate(labels):
        for unit in dict.fromkeys([(set_name, ""), (set_name, name)]):
            units.setdefault(unit, []).append(column)
    return {unit: np.array(columns) for unit, columns in units.items()}


def shuffled_squares(
    predictor: Predictor, values: Matrix, donors: Matrix, target: Matrix, units: Sequence[Rows]
) -> Matrix:
    """ItemsAndPassages by repeats: the sum of squared errors when a unit's values are the donors'.

    `donors` is repeats by rows by features. A model starts with an affine map, so only the change
    in the shuffled columns needs mapping again.
    """
    projected = predictor.project(values)
    changes = predictor.centred(donors) - predictor.centred(values)
    unchanged = np.square(predictor.finish(projected) - target).sum()
    squares = np.full((len(units), len(donors)), unchanged)

    reads = predictor.reads()
    places = [place for place, columns in enumerate(units) if reads[columns].any()]
    step = max(1, _ROWS_AT_ONCE // (len(donors) * len(values)))
    for start in range(0, len(places), step):
        batch = places[start : start + step]
        shifts = [changes[..., units[place]] @ predictor.matrix[units[place]] for place in batch]
        shuffled = projected + np.array(shifts)
        predictions = predictor.finish(shuffled.reshape(-1, projected.shape[1]))
        squares[batch] = np.square(predictions.reshape(shuffled.shape[:-1]) - target).sum(axis=-1)
    return squares


def importance_table(units: Sequence[Unit], rises: Matrix) -> pd.DataFrame:
    """From units by repeats, the largest first."""
    table = pd.DataFrame(list(units), columns=["set", "feature"])
    table["rmse_increase"] = rises.mean(axis=1).round(12)
    table["sd"] = rises.std(axis=1, ddof=1).round(12)
    return table.sort_values("rmse_increase", ascending=False, kind="stable")
