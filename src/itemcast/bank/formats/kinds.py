"""The names that people give to item models."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from itemcast.bank.formats.table import ItemTable
from itemcast.bank.model import Model
from itemcast.tables import column_key

MODEL_COLUMNS = ("model", "irt_model", "item_model")

Kinds = NDArray[np.str_]

_SPELLINGS = {
    "1PL": ("1PL", "1PLM", "Rasch"),
    "2PL": ("2PL", "2PLM"),
    "3PL": ("3PL", "3PLM"),
    "4PL": ("4PL", "4PLM"),
    "graded": ("graded", "GR", "GRM", "graded response"),
    "PC": ("PC", "PCM", "partial credit"),
    "GPC": ("GPC", "GPCM", "generalized partial credit", "generalised partial credit"),
    "": ("", "NA"),
}
_KINDS = {column_key(name): kind for kind, names in _SPELLINGS.items() for name in names}


def read_kinds(table: ItemTable, codes: Mapping[str, str] | None = None) -> Kinds:
    """Each item's model as 1PL to 4PL, graded, PC or GPC; "" where the table doesn't say."""
    column = table.find(MODEL_COLUMNS)
    if column is None:
        return np.full(len(table), "")
    names = table.cells[column].tolist()
    known = {**_KINDS, **(codes or {})}
    kind_of = {name: known.get(column_key(name), "unknown") for name in set(names)}
    kinds = np.array([kind_of[name] for name in names])
    table.refuse(
        kinds == "unknown",
        "the model {} is not supported. Use 1PL, 2PL, 3PL, 4PL, graded, PC or GPC.",
        names,
    )
    return kinds


def models_of(kinds: Kinds) -> NDArray[np.int8]:
    models = np.full(len(kinds), Model.LOGISTIC, dtype=np.int8)
    models[kinds == "graded"] = Model.GRADED
    models[np.isin(kinds, ["PC", "GPC"])] = Model.PARTIAL_CREDIT
    return models
