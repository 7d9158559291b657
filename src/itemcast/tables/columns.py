"""Finding a table's columns, and reading numbers from them."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import lru_cache

import numpy as np
import pandas as pd

from itemcast.arrays import FloatArray
from itemcast.errors import ItemcastError
from itemcast.messages import shorten

TRUTHS = {"true": "1", "false": "0"}
_BLANKS = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", ".", "-"})
_NOT_IN_A_NAME = re.compile(r"[\s_.\-()]+")
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


@lru_cache(maxsize=4096)
def column_key(name: str) -> str:
    """What two spellings of a column's name share: `Item_ID` and `item id` are `itemid`."""
    return _NOT_IN_A_NAME.sub("", name).casefold()


def find_column(table: pd.DataFrame, names: Iterable[str]) -> str | None:
    """The table's own spelling of the first of these names that it has."""
    spellings = {column_key(column): column for column in reversed(table.columns)}
    return next((spellings[key] for key in map(column_key, names) if key in spellings), None)


def is_blank(text: str) -> bool:
    return text.casefold() in _BLANKS


def parse_number(text: str) -> float | None:
    """A cell's finite number, with a decimal point or comma; NaN if blank; None if neither."""
    try:
        number = float(text.replace(",", ".").replace("−", "-"))
    except ValueError:
        number = math.nan
    if math.isfinite(number) and "_" not in text:
        return number
    return math.nan if is_blank(text) else None


def parse_numbers(cells: list[str]) -> FloatArray:
    """`parse_number` for a whole column, with infinity for a cell that is no number."""
    with suppress(ValueError):
        numbers = np.array([float(cell) for cell in cells])
        if np.isfinite(numbers).all() and "_" not in "".join(cells):
            return numbers
    parsed = {cell: parse_number(cell) for cell in set(cells)}
    return np.array([math.inf if (n := parsed[cell]) is None else n for cell in cells])


def refuse_mixed_marks(cells: list[str], column: str, place: Callable[[int], str]) -> None:
    """Beside decimal points, the comma of 1,234 may mark thousands."""
    text = "".join(cells)
    if "," in text and "." in text:
        for row, cell in enumerate(cells):
            if _MAYBE_THOUSANDS.fullmatch(cell):
                raise ItemcastError(
                    f"{place(row)}: {column} is {cell}, but other rows have a decimal point. "
                    "Use one decimal mark, and no thousands separator."
                )


def read_numbers(
    table: pd.DataFrame,
    column: str,
    source: str,
    ids: Sequence[str] | None = None,
    *,
    allow_blank: bool = False,
) -> FloatArray:
    """A text column as finite floats. Blank and NA cells are NaN if allowed, or else an error."""
    cells: list[str] = table[column].tolist()

    def place(row: int) -> str:
        where = f"data row {row + 1}" if ids is None else f"item {shorten(ids[row])}"
        return f"{source}, {where}"

    numbers = parse_numbers(cells)
    text = np.isinf(numbers)
    rows = np.flatnonzero(text if text.any() or allow_blank else np.isnan(numbers)).tolist()
    if rows:
        cell = cells[rows[0]]
        problem = f"{cell or 'blank'}. Put a number there, or remove the row"
        if text.any():
            problem = f"'{shorten(cell)}'. Put a finite number there"
        items = () if ids is None else [ids[row] for row in rows]
        raise ItemcastError(f"{place(rows[0])}: {shorten(column)} is {problem}.", items=items)
    refuse_mixed_marks(cells, column, place)
    return numbers
