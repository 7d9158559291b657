"""Reading the tables of constraints and of passages, checked as far as that needs no bank."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import BaseModel

from itemcast.design.rows import PASSAGE_WORDS, ConstraintRow, RowType
from itemcast.errors import ItemcastError
from itemcast.limits import MAX_CONSTRAINTS, MAX_PASSAGES
from itemcast.messages import list_some, shorten
from itemcast.tables import column_key, find_column, read_table
from itemcast.tables.columns import parse_number

PASSAGE_COLUMNS = (
    *("stid", "stimulus_id", "passage_id", "testlet_id", "set_id"),
    *("stimulus", "passage", "testlet"),
)
_REMARKS = ("note", "notes", "comment", "comments", "description", "remark", "remarks", "reason")
_ROW_NAMES = ("", "Unnamed: 0")
"""What R and pandas call the first column, where they save row numbers."""

_TYPES = {kind.lower(): kind for kind in RowType} | {
    "count": RowType.NUMBER,
    "average": RowType.MEAN,
    "iif": RowType.ALL_OR_NONE,
    **dict.fromkeys(("enemies", "mutuallyexclusive", "xor"), RowType.ENEMY),
    **dict.fromkeys(("not", "notinclude"), RowType.EXCLUDE),
}
_BOUNDED = (RowType.NUMBER, RowType.SUM, RowType.MEAN)
_COLUMNS = {
    "id": ("constraint_id", "id", "constraint"),
    "type": ("type",),
    "what": ("what",),
    "condition": ("condition",),
    "lb": ("lb", "lower", "lower_bound", "min"),
    "ub": ("ub", "upper", "upper_bound", "max"),
    "onoff": ("onoff", "on/off"),
}
_EXPECTED = "The columns are CONSTRAINT_ID, TYPE, WHAT, CONDITION, LB, UB and ONOFF."
# TestDesign adds these to a table that it has loaded.
_MATCH_COUNTS = ("count", "st_count")


def read_constraints(source: Any) -> tuple[ConstraintRow, ...]:
    """The rows of a file, a DataFrame or a list of mappings."""
    if isinstance(source, tuple) and source and all(type(r) is ConstraintRow for r in source):
        return source
    hints = [name for names in _COLUMNS.values() for name in names]
    table = table_of(source, hints, MAX_CONSTRAINTS)
    found = {role: find_column(table, names) for role, names in _COLUMNS.items()}
    if found["type"] is None:
        raise ItemcastError(f"there is no column TYPE. {_EXPECTED}")
    refuse_unread(table, [*found.values(), *_MATCH_COUNTS], f"Every row is binding. {_EXPECTED}")
    cells = {role: [""] * len(table) if at is None else table[at] for role, at in found.items()}
    rows = tuple(
        _row(dict(zip(cells, row, strict=True)), number)
        for number, row in enumerate(zip(*cells.values(), strict=True), start=1)
    )
    if repeated := [name for name, n in Counter(row.id for row in rows).items() if n > 1]:
        raise ItemcastError(f"the id {list_some(repeated)} is repeated. Give each row its own.")
    return rows


def read_stimuli(source: Any) -> tuple[dict[str, str], ...]:
    """One record a passage."""
    table = table_of(source, [*PASSAGE_COLUMNS, "id"], MAX_PASSAGES)
    return tuple(dict(zip(table.columns, row, strict=True)) for row in table.to_numpy().tolist())


def table_of(source: Any, hints: Sequence[str], max_rows: int) -> pd.DataFrame:
    """`read_table`, also for rows given as mappings, whose keys may be spelled in several ways."""
    if isinstance(source, list | tuple) and source:
        rows = [row.model_dump() if isinstance(row, BaseModel) else row for row in source]
        if all(isinstance(row, Mapping) for row in rows):
            source = _frame(rows)
    if not isinstance(source, str | Path | pd.DataFrame):
        raise ItemcastError("give a file, a DataFrame, or a list of rows that name their columns")
    return read_table(source, hints, max_rows=max_rows)


def refuse_unread(table: pd.DataFrame, read: Sequence[str | None], advice: str) -> None:
    """A column that holds anything must be read, or be known to be harmless."""
    known = {column_key(name) for name in (*read, *_REMARKS) if name is not None}
    named = table.columns[1:] if table.columns[0] in _ROW_NAMES else table.columns
    unread = [
        name or "with no name"
        for name in named
        if column_key(name) not in known and table[name].any()
    ]
    if unread:
        raise ItemcastError(
            f"the column {list_some(unread)} would be ignored. Remove it, or call it NOTE. {advice}"
        )


def _frame(rows: Sequence[Mapping[Any, Any]]) -> pd.DataFrame:
    spellings: dict[str, str] = {}
    records = []
    for number, row in enumerate(rows, start=1):
        record = {spellings.setdefault(column_key(str(k)), str(k)): v for k, v in row.items()}
        if len(record) < len(row) or any(isinstance(v, list | dict) for v in row.values()):
            raise ItemcastError(f"row {number} must give each column once, with a single value")
        records.append(record)
    return pd.DataFrame(records, dtype=object)


def _row(cells: dict[str, str], number: int) -> ConstraintRow:
    name = shorten(cells["id"]) or f"row {number}"
    try:
        kind = _choice("TYPE", cells["type"], _TYPES, list_some(list(RowType)))
        whats = dict.fromkeys(("", "item", "items"), "Item")
        whats |= dict.fromkeys(PASSAGE_WORDS, "Passage")
        what = _choice("WHAT", cells["what"], whats, "Item, or Stimulus or Passage")
        # TestDesign keeps a row marked FALSE, No or 0, which is hardly what its author meant.
        switch = dict.fromkeys(("", "na", "on", "true", "yes", "1"), "ON") | {"off": "OFF"}
        onoff = _choice("ONOFF", cells["onoff"], switch, "OFF to drop the row, or leave it blank")
        lb, ub = _bounds(kind, cells["lb"], cells["ub"]) if onoff == "ON" else (None, None)
    except ItemcastError as error:
        raise ItemcastError(f"constraint {name}: {error}") from None
    condition = "" if cells["condition"] == "NA" else cells["condition"]
    return ConstraintRow(
        id=name, type=kind, what=what, condition=condition, lb=lb, ub=ub, onoff=onoff
    )


def _choice(column: str, cell: str, meanings: Mapping[str, Any], choices: str) -> Any:
    if column_key(cell) not in meanings:
        raise ItemcastError(f"{column} is '{shorten(cell)}'. Write {choices}.")
    return meanings[column_key(cell)]


def _bounds(kind: RowType, low: str, high: str) -> tuple[float | None, float | None]:
    lb, ub = read_bound("LB", low), read_bound("UB", high)
    given = [bound for bound in (lb, ub) if bound is not None]
    if kind not in _BOUNDED:
        if not set(given) <= {0, 1}:
            raise ItemcastError(f"{kind} takes no LB or UB. Clear them, or make the TYPE Number.")
        return None, None
    if not given:
        raise ItemcastError(f"{kind} needs an LB, a UB or both.")
    if given != sorted(given):
        raise ItemcastError(f"LB {low} is above UB {high}. Swap them.")
    if kind == RowType.NUMBER and any(bound < 1 and bound != 0 for bound in given):
        raise ItemcastError("the bounds of Number are counts, not shares. Write whole numbers.")
    return lb, ub


def read_bound(column: str, cell: str) -> float | None:
    """None for no bound."""
    if cell.casefold() in (("-inf",) if column == "LB" else ("inf", "+inf")):
        return None
    number = parse_number(cell)
    if number is None:
        raise ItemcastError(f"{column} is '{shorten(cell)}'. Put a number there.")
    whole, comma, decimals = cell.lstrip("+-").partition(",")
    if comma and len(decimals) == 3 and whole.strip("0"):
        raise ItemcastError(
            f"the comma in {column} {cell} may mark thousands or decimals. Write it without one."
        )
    return None if math.isnan(number) else number
