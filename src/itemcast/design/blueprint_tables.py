"""Reading a blueprint's tables of constraints, passages and enemies, as far as needs no bank."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import BaseModel

from itemcast.bank.dependence import doubtful_group
from itemcast.bank.ids import ID_NAMES
from itemcast.design.rows import PASSAGE_WORDS, ConstraintRow, RowType
from itemcast.errors import ItemcastError
from itemcast.limits import MAX_CONSTRAINTS, MAX_ENEMY_GROUPS, MAX_PASSAGES
from itemcast.messages import counted, list_some, shorten
from itemcast.spaces import trimmed
from itemcast.tables import column_key, find_column, read_table
from itemcast.tables.columns import is_blank, parse_number
from itemcast.tables.header import find_readings, has_header
from itemcast.tables.read import limited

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


def read_rows(setting: str, source: Any) -> tuple[Any, ...]:
    """The rows of a file, a DataFrame or a list, for one of the blueprint's three settings."""
    readers = {"constraints": read_constraints, "stimuli": read_stimuli, "enemies": read_enemies}
    return tuple(readers[setting](source))


def read_constraints(source: Any) -> tuple[ConstraintRow, ...]:
    if isinstance(source, tuple) and source and all(type(r) is ConstraintRow for r in source):
        return source
    hints = [name for names in _COLUMNS.values() for name in names]
    table = _table_of(source, hints, MAX_CONSTRAINTS)
    found = {role: find_column(table, names) for role, names in _COLUMNS.items()}
    if found["type"] is None:
        raise ItemcastError(f"there is no column TYPE. {_EXPECTED}")
    read = [*found.values(), *_MATCH_COUNTS]
    lacks_a_part = found["condition"] is None or not (found["lb"] or found["ub"])
    if lacks_a_part and (unread := _unread(table, read)):
        raise ItemcastError(
            f"the table is not in TestDesign's layout, and what it says in {list_some(unread)} "
            "can't be read. Write each row's items as a CONDITION, such as ID %in% c(71, 72), and "
            f"its bounds as LB and UB. {_EXPECTED} Remarks go in NOTE."
        )
    _refuse_unread(table, read, f"Every row is binding. {_EXPECTED}")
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
    table = _table_of(source, [*PASSAGE_COLUMNS, "id"], MAX_PASSAGES)
    return tuple(dict(zip(table.columns, row, strict=True)) for row in table.to_numpy().tolist())


def _table_of(source: Any, hints: Sequence[str], max_rows: int) -> pd.DataFrame:
    """`read_table`, also for rows given as mappings, whose keys may be spelled in several ways."""
    if isinstance(source, list | tuple) and source:
        rows = [row.model_dump() if isinstance(row, BaseModel) else row for row in source]
        if all(isinstance(row, Mapping) for row in rows):
            source = _frame(rows)
    if not isinstance(source, str | Path | pd.DataFrame):
        raise ItemcastError("give a file, a DataFrame, or a list of rows that name their columns")
    return read_table(source, hints, max_rows=max_rows)


def _unread(table: pd.DataFrame, read: Sequence[str | None]) -> list[str]:
    """A column that holds anything must be read, or be known to be harmless."""
    known = {column_key(name) for name in (*read, *_REMARKS) if name is not None}
    named = table.columns[1:] if table.columns[0] in _ROW_NAMES else table.columns
    return [
        name or "with no name"
        for name in named
        if column_key(name) not in known and table[name].any()
    ]


def _refuse_unread(table: pd.DataFrame, read: Sequence[str | None], advice: str) -> None:
    if unread := _unread(table, read):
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


Group = tuple[str, ...]

_GROUP_NAMES = ("group", "group_id", "enemy_group", "enemy_set", "set", "pair", "pair_id")
_ENEMY = re.compile(r"(enem(y|ies)|precludes)(item|items)?(id|ids)?(\d*|[a-z])")
_MEMBER = re.compile(r"(item|id|itemid|member|v|x)(\d+|[a-z])(id)?|\d+|first|second|items|members")
_HINTS = (
    *("item_1", "item_2", *ID_NAMES, *_GROUP_NAMES, "enemy", "enemies", "enemy_id", "enemy_item"),
    *("enemy_1", "id_1", "item_id_1", "item_1_id", "item_a", "id_a", "v1", "first", "items"),
)
_LAYOUTS = (
    "Name the columns item1, item2, … for a group in each row; group and id for a member in each "
    "row; or id and enemies for an item and those that it can't appear with."
)


def read_enemies(source: Any) -> tuple[Group, ...]:
    """From a file, a DataFrame, or a list of groups of ids."""
    if isinstance(source, list | tuple) and all(isinstance(g, list | tuple | set) for g in source):
        groups = [tuple(map(trimmed, sorted(g) if isinstance(g, set) else g)) for g in source]
    elif isinstance(source, str | Path) and not has_header(found := find_readings(source, _HINTS)):
        widest = max(found, key=lambda reading: len(reading.header))
        groups = [_ids(row.cells) for row in limited(widest.rows(), MAX_ENEMY_GROUPS, str(source))]
    else:
        groups = _from_table(_table_of(source, _HINTS, MAX_ENEMY_GROUPS))
        if not groups:
            raise ItemcastError("no item has an enemy. Fill the table in, or leave it out.")
    if len(groups) > MAX_ENEMY_GROUPS:
        raise ItemcastError(f"there are more than {MAX_ENEMY_GROUPS:,} groups, which is the limit")
    for group in groups:
        if len(set(group)) < 2:
            raise ItemcastError(
                f"the group '{shorten(' '.join(group))}' has no second item. {_LAYOUTS}"
            )
    # A pair is often listed from both sides.
    return tuple({frozenset(group): tuple(dict.fromkeys(group)) for group in groups}.values())


def _from_table(table: pd.DataFrame) -> list[Group]:
    item, label = find_column(table, ID_NAMES), find_column(table, _GROUP_NAMES)
    enemies = [name for name in table.columns if _ENEMY.fullmatch(column_key(name))]
    members = [
        name for name in table.columns if name != item and _MEMBER.fullmatch(column_key(name))
    ] + enemies
    if item is not None and members != enemies:
        raise ItemcastError(f"{item} may hold items, or only number the rows. {_LAYOUTS}")
    _refuse_unread(table, [item, label, *members], _LAYOUTS)

    if item is not None and enemies:
        # An item's enemies need not be enemies of each other.
        listed = zip(table[item], table[enemies].to_numpy().tolist(), strict=True)
        return [(one, other) for one, others in listed for other in _ids(others) if other != one]
    rows = [_ids(row) for row in table[members if item is None else [item]].to_numpy().tolist()]
    if label is None or item is None:
        return [row for row in rows if row]
    by_label: dict[str, Group] = defaultdict(tuple)
    for labels, row in zip(table[label], rows, strict=True):
        for name in _ids([labels]):
            by_label[name] += row
    if code := doubtful_group(name for name, group in by_label.items() for _ in group):
        raise ItemcastError(
            f"{label} is {code} for {counted(len(by_label[code]), 'item')}, which may mean that "
            "they have no enemies. If so, leave those cells blank. If not, rename the group."
        )
    return list(by_label.values())


def _ids(cells: Iterable[str]) -> Group:
    parts = (trimmed(part) for cell in cells for part in re.split("[,;|]", cell))
    return tuple(part for part in parts if not is_blank(part))
