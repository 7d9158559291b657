"""The lower and upper asymptotes, c and d, of a table with named columns."""

import re

import numpy as np

from itemcast.arrays import FloatArray
from itemcast.bank.formats.candidate_columns import missing_parameter
from itemcast.bank.formats.kinds import Kinds
from itemcast.bank.formats.table import ItemTable, from_logit
from itemcast.bank.names import words

_FIXED_AT = {"c": 0.0, "d": 1.0}
_FREE_IN = {"c": ["3PL", "4PL"], "d": ["4PL"]}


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


def parameters_needed(a: FloatArray, c: FloatArray, d: FloatArray) -> np.ndarray:
    """Which of 1PL to 4PL each item is at the least."""
    return np.select([d < 1, c > 0, np.isfinite(a) & (a != 1)], [4, 3, 2], 1)


def settled(table: ItemTable, values: FloatArray, role: str, kinds: Kinds) -> FloatArray:
    """c or d with no blanks. It may be blank only where the item's model fixes it."""
    fixed, blank = _FIXED_AT[role], np.isnan(values)
    free = np.isin(kinds, _FREE_IN[role])
    roles = ("d", "slip") if role == "d" else ("c",)
    column = next((name for name, used in table.used.items() if used in roles), None)
    if column is None:
        if free.any() and role not in table.chosen:
            raise missing_parameter(table, role, f"its {kinds[free][0]} items need")
        return np.full(len(table), fixed)

    fix = f"Put a number there, or {fixed:g} if the item has none"
    if (blank & (kinds == "")).any():
        models = ["2PL", "3PL", "4PL"][: 3 if table.was_read("d") else 2]
        fix = f"Give {table.options.model_flag(*models)} if a blank means none, or fill it in"
    table.unusable(blank & (free | (kinds == "")), f"{column} is blank. {fix}")
    table.refuse(
        ~blank & ~free & (kinds != "") & (values != fixed),
        f"{column} must be {fixed:g} or blank in a {{}} item. Correct {column} or the model.",
        kinds.tolist(),
    )
    return np.where(blank, fixed, values)
