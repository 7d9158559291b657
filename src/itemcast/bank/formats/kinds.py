"""Each item's model, as the file or the user states it."""

import re
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from itemcast.arrays import BoolArray
from itemcast.bank.formats.table import ItemTable
from itemcast.bank.model import Model
from itemcast.bank.options import MODEL_NAMES, POLYTOMOUS, RIGHT_OR_WRONG
from itemcast.tables import column_key

Kinds = NDArray[np.str_]
"""1PL to 4PL, graded, PC or GPC; "" where nobody says."""

_KINDS = {**MODEL_NAMES, "": "", "na": ""}
_LACKING = re.compile(
    r"nominal.*|nrm|nomm|nr|sequential|tutz|ideal.*|5pl|ggum|unfold.*|g?rsm.*|ratingscale.*|mgrm|"
    r"gpcmirt|[234]plnrm|pc[23]pl|m[23]pl|normalogive|cll|ull|spline|monopoly"
)


def read_kinds(table: ItemTable, codes: Mapping[str, str] | None = None) -> Kinds:
    """The models in the table's own column, if it has one."""
    column = model_column(table)
    if column is None:
        return np.full(len(table), "", dtype="U6")
    table.used[column] = "model"
    names = table.cells[column].tolist()
    known = {**_KINDS, **(codes or {})}
    kind_of = {name: known.get(column_key(name), "?") for name in set(names)}
    kinds = np.array([kind_of[name] for name in names], dtype="U6")
    problem = "the model {} is not supported. Use 1PL, 2PL, 3PL, 4PL, graded, PC or GPC."
    if not any(map(_is_model, kind_of)):
        problem += f" {table.unless('model', column)}"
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
    return key in MODEL_NAMES or bool(_LACKING.fullmatch(key))


def with_given_models(
    table: ItemTable, kinds: Kinds, polytomous: BoolArray, needs: NDArray
) -> Kinds:
    """Add the models of `--model`. `needs` counts each item's parameters, from 1 to 4.

    A right-or-wrong item takes the simplest of those given that has room for its parameters.
    """
    given = kinds.copy()
    for kind in reversed(table.options.models):
        if kind in POLYTOMOUS:
            given[polytomous] = kind
        else:
            largest = kind == max(set(table.options.models).intersection(RIGHT_OR_WRONG))
            given[~polytomous & (largest | (needs <= int(kind[0])))] = kind
    contradicted = (kinds != "") & (given != kinds) & ~np.isin(kinds, table.options.models)
    table.refuse(
        contradicted & (polytomous | np.isin(kinds, RIGHT_OR_WRONG)),
        "the file gives its model as {}, which --model doesn't name. Leave --model out.",
        kinds.tolist(),
    )
    return np.where(kinds == "", given, kinds)


def left_open(table: ItemTable, in_file: Kinds, stated: Kinds) -> BoolArray:
    """The items whose model nobody fixed. A list of models only says what blanks mean."""
    is_list = len(set(table.options.models).intersection(RIGHT_OR_WRONG)) > 1
    return np.asarray((in_file if is_list else stated) == "")


def models_of(kinds: Kinds) -> NDArray[np.int8]:
    models = np.full(len(kinds), Model.LOGISTIC, dtype=np.int8)
    models[kinds == "graded"] = Model.GRADED
    models[np.isin(kinds, ["PC", "GPC"])] = Model.PARTIAL_CREDIT
    return models
