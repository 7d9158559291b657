"""Each item's model, as the file or the user states it, and the asymptotes that it allows."""

import re
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from itemcast.arrays import BoolArray, FloatArray
from itemcast.bank.ambiguity.missing import missing_parameter
from itemcast.bank.item_table import ItemTable, from_logit
from itemcast.bank.model import Model
from itemcast.bank.names import words
from itemcast.bank.options import DICHOTOMOUS, MODEL_NAMES, POLYTOMOUS
from itemcast.tables import column_key

ModelNames = NDArray[np.str_]
"""1PL to 4PL, graded, PC or GPC; "" where nobody says."""

_MODEL_OF_CELL = {**MODEL_NAMES, "": "", "na": ""}
_UNSUPPORTED = re.compile(
    r"nominal.*|nrm|nomm|nr|sequential|tutz|ideal.*|5pl|ggum|unfold.*|g?rsm.*|ratingscale.*|mgrm|"
    r"gpcmirt|[234]plnrm|pc[23]pl|m[23]pl|normalogive|cll|ull|spline|monopoly"
)
_FIXED_AT = {"c": 0.0, "d": 1.0}
_FREE_IN = {"c": ["3PL", "4PL"], "d": ["4PL"]}


def read_model_names(table: ItemTable, codes: Mapping[str, str] | None = None) -> ModelNames:
    """The models in the table's own column, if it has one."""
    column = model_column(table)
    if column is None:
        return np.full(len(table), "", dtype="U6")
    table.used[column] = "model"
    names = table.cells[column].tolist()
    known = {**_MODEL_OF_CELL, **(codes or {})}
    kind_of = {name: known.get(column_key(name), "?") for name in set(names)}
    kinds = np.array([kind_of[name] for name in names], dtype="U6")
    problem = "the model {} is not supported. Use 1PL, 2PL, 3PL, 4PL, graded, PC or GPC."
    if not any(map(_is_model, kind_of)):
        problem += f" {table.suggest_unread('model', column)}"
    table.refuse(kinds == "?", problem, names)
    return kinds


def model_column(table: ItemTable) -> str | None:
    """The column named for the models or, whatever its name, one that holds only models."""
    column = table.column("model")
    if column is not None or "model" in table.chosen:
        return column
    for column in table.unread:
        cells = table.cells[column]
        if _is_model(cells.iloc[0]) and all(map(_is_model, set(cells.tolist()) - {"", "NA"})):
            return column
    return None


def _is_model(name: str) -> bool:
    key = column_key(name)
    return key in MODEL_NAMES or bool(_UNSUPPORTED.fullmatch(key))


def with_given_models(
    table: ItemTable,
    kinds: ModelNames,
    polytomous: BoolArray,
    a: FloatArray,
    c: FloatArray,
    d: FloatArray,
) -> tuple[ModelNames, BoolArray]:
    """The file's models with those that the user gave, and the items whose model nobody fixed.

    A dichotomous item takes the simplest model given that has room for its a, c and d.
    """
    needs = np.select([d < 1, c > 0, np.isfinite(a) & (a != 1)], [4, 3, 2], 1)
    dichotomous = set(table.options.models).intersection(DICHOTOMOUS)
    given = kinds.copy()
    for kind in reversed(table.options.models):
        if kind in POLYTOMOUS:
            given[polytomous] = kind
        else:
            largest = kind == max(dichotomous)
            given[~polytomous & (largest | (needs <= int(kind[0])))] = kind
    contradicted = (kinds != "") & (given != kinds) & ~np.isin(kinds, table.options.models)
    table.refuse(
        contradicted & (polytomous | np.isin(kinds, DICHOTOMOUS)),
        "the file gives its model as {}, which `model` doesn't name. Leave `model` out.",
        kinds.tolist(),
    )
    stated = np.where(kinds == "", given, kinds)
    # A list of models only says what blanks mean.
    return stated, (kinds if len(dichotomous) > 1 else stated) == ""


def model_codes(kinds: ModelNames) -> NDArray[np.int8]:
    models = np.full(len(kinds), Model.LOGISTIC, dtype=np.int8)
    models[kinds == "graded"] = Model.GRADED
    models[np.isin(kinds, ["PC", "GPC"])] = Model.PARTIAL_CREDIT
    return models


def read_asymptotes(
    table: ItemTable, lower: str | None, upper: str | None
) -> tuple[FloatArray, FloatArray]:
    """c and d as probabilities, NaN where blank."""
    c = _probabilities(table, lower, "c")
    if (slip := table.chosen.get("slip")) is not None:
        return c, 1 - _probabilities(table, slip, "slip")
    return c, _probabilities(table, upper, "d")


def _probabilities(table: ItemTable, column: str | None, role: str) -> FloatArray:
    values = table.numbers(column, role)
    named_so = column and "logit" in words(column) and ((values < 0) | (values > 1)).any()
    if named_so or f"logit_{role}" in table.options.columns:
        return from_logit(values)
    if column and re.search("%|pct|percent", column, re.IGNORECASE) and (values > 1).any():
        return values / 100
    return values


def fill_asymptote(
    table: ItemTable, values: FloatArray, role: str, kinds: ModelNames
) -> FloatArray:
    """c or d with no blanks. It may be blank only where the item's model fixes it."""
    fixed, blank = _FIXED_AT[role], np.isnan(values)
    free = np.isin(kinds, _FREE_IN[role])
    column = table.column_read("d", "slip") if role == "d" else table.column_read("c")
    if column is None:
        if free.any() and role not in table.chosen:
            raise missing_parameter(table, role, f"its {kinds[free][0]} items need")
        return np.full(len(table), fixed)

    fix = f"Put a number there, or {fixed:g} if the item has none"
    if (blank & (kinds == "")).any():
        models = ["2PL", "3PL", "4PL"][: 3 if table.was_read("d") else 2]
        fix = f"Give {table.options.suggest_model(*models)} if a blank means none, or fill it in"
    table.unusable(blank & (free | (kinds == "")), f"{column} is blank. {fix}")
    table.refuse(
        ~blank & ~free & (kinds != "") & (values != fixed),
        f"{column} must be {fixed:g} or blank in a {{}} item. Correct {column} or the model.",
        kinds.tolist(),
    )
    return np.where(blank, fixed, values)
