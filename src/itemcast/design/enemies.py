"""Tables of enemy items, as groups of ids of which a test may hold one."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from itemcast.bank.ids import ID_NAMES
from itemcast.design.constraints import refuse_unread, table_of
from itemcast.errors import ItemcastError
from itemcast.limits import MAX_ENEMY_GROUPS
from itemcast.messages import shorten
from itemcast.tables import column_key, find_column
from itemcast.tables.header import find_readings, has_header
from itemcast.tables.read import limited

Group = tuple[str, ...]

_GROUP_NAMES = ("group", "group_id", "enemy_group", "enemy_set", "set", "pair", "pair_id")
_ENEMY = re.compile(r"enem(y|ies)(item|items)?(id|ids)?(\d*|[a-z])")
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
        groups = [tuple(map(str, sorted(g) if isinstance(g, set) else g)) for g in source]
    elif isinstance(source, str | Path) and not has_header(found := find_readings(source, _HINTS)):
        widest = max(found, key=lambda reading: len(reading.header))
        groups = [_ids(row.cells) for row in limited(widest.rows(), MAX_ENEMY_GROUPS, str(source))]
    else:
        groups = _from_table(table_of(source, _HINTS, MAX_ENEMY_GROUPS))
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
    refuse_unread(table, [item, label, *members], _LAYOUTS)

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
    return list(by_label.values())


def _ids(cells: Iterable[str]) -> Group:
    parts = (part.strip() for cell in cells for part in re.split("[,;|]", cell))
    return tuple(part for part in parts if part not in ("", "NA"))
