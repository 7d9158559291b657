"""Rows that repeat an item, as in a table with one row for each booklet that holds it."""

import re
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np

from itemcast.arrays import FloatArray
from itemcast.bank.item_table import ItemTable
from itemcast.bank.model import Bank
from itemcast.messages import list_some
from itemcast.tables import column_key

_FEWEST_DUPLICATES = 3
_SHARE_OF_DUPLICATES = 0.05
_SHARE_OF_BLANKS = 0.1
_MOST_LEVELS = 10
_FEWEST_ROWS, _FEWEST_KINDS = 20, 5
"""A bank with fewer rows, or fewer kinds of item, was made by hand and repeats them on purpose."""

_ID_LIKE = re.compile(
    r"(item|question|task|master|bank|orig|original|source|unique)?"
    r"(u?id|identifier|code|name|label|key|no|num|number|ref)?|coitem|naepid|accession\w*|accnum"
)
_ID_STEMS = (re.compile(r"(.+)[\W_][^\W_]+"), re.compile(r"[^\W_]+[\W_](.+)"))


def merge_repeats(table: ItemTable, bank: Bank) -> Bank:
    """One item for each id. A label that differs among its rows lists all their values."""
    if len(set(bank.ids)) == len(bank):
        return bank
    parameters = _parameters(bank)
    unlike = (parameters != parameters[_first_rows(bank.ids)]).any(axis=1)
    if unlike.any():
        repeated = table.ids_at(unlike)
        fix = "Give each item one row, with an id of its own"
        if column := _identifying_column(table, parameters):
            fix = f"Give {table.suggest({'id': column})} if that column identifies the items"
        problem = f"the id {list_some(repeated)} is repeated with other parameters. {fix}."
        raise table.error(problem, items=repeated)
    return _merged(bank, bank.ids, "an id and its parameters")


def merge_duplicates(bank: Bank) -> Bank:
    """One item, under its first id, for rows that share their parameters and their id's stem."""
    parameters = _parameters(bank)
    stems = _id_stems(bank.ids, parameters)
    return _merged(bank, stems or list(map(tuple, parameters.tolist())), "another's parameters")


def _merged(bank: Bank, keys: Sequence[Hashable], repeated: str) -> Bank:
    rows: defaultdict[Hashable, list[int]] = defaultdict(list)
    for row, key in enumerate(keys):
        rows[key].append(row)
    merged = bank.take(np.array([found[0] for found in rows.values()]))
    labels = {
        name: tuple(
            "; ".join(dict.fromkeys(filter(None, map(text.__getitem__, found))))
            for found in rows.values()
        )
        for name, text in bank.labels.items()
    }
    note = f"{len(bank):,} rows are {len(merged):,} items: the others repeat {repeated}."
    return replace(merged, labels=labels, notes=(*bank.notes, note))


def check_duplicates(table: ItemTable, bank: Bank) -> list[str]:
    """Refuse, or return a note, if rows with identical parameters may repeat one item.

    Different ids mean different items, unless another column identifies the items too.
    """
    # The rows of a k file were accepted when it was made.
    is_k_file = {"k", "exposure_rate"} <= set(table.columns)
    if is_k_file or table.says("repeats") or table.says("checks"):
        return []
    if table.chosen.get("id", "") is None:
        return []
    items = len(set(bank.ids))
    if len(np.unique(bank.a + np.pi * bank.steps[:, 0])) == items:
        return []
    parameters = _parameters(bank)
    duplicates = items - len(np.unique(parameters, axis=0))
    column = _identifying_column(table, parameters, fewer_than=items)
    distinct = parameters[np.unique(_first_rows(bank.ids))]
    if not (column or _id_stems(bank.ids, parameters) or _too_many(bank, distinct, duplicates)):
        return []
    fix = f"{table.suggest({'repeats': 'merge'})} if such rows are one item"
    if column:
        fix = f"{table.suggest({'id': column})} if that column identifies the items"
    elif bank.has_ids:
        return [
            f"{duplicates:,} items repeat another's parameters, and count as separate items "
            f"because their ids differ. Give {fix}."
        ]
    raise table.error(
        f"{'' if bank.has_ids else 'it has no ids, and '}{duplicates:,} of its {items:,} items "
        "repeat another's parameters, as in a table with a row for each booklet",
        fix,
        f"{table.suggest({'repeats': 'keep'})} if they are separate items",
    )


def _too_many(bank: Bank, parameters: FloatArray, duplicates: int) -> bool:
    """Whether there are more duplicates than rounding explains. Rasch items often tie."""
    count = len(parameters)
    is_rasch = np.ptp(bank.a) == 0 and np.ptp(bank.c) == 0 and bank.steps.shape[1] == 1
    if is_rasch or duplicates < max(_FEWEST_DUPLICATES, _SHARE_OF_DUPLICATES * count):
        return False
    if not bank.has_ids:
        return True
    if count < _FEWEST_ROWS or count - duplicates < _FEWEST_KINDS:
        return False
    sizes = np.unique(parameters, axis=0, return_counts=True)[1]
    by_chance = count**2 / 2
    for values in parameters.T:
        by_chance *= ((np.unique(values, return_counts=True)[1] / count) ** 2).sum()
    return bool(2 * sizes[sizes > 1].sum() > count or duplicates > 3 * by_chance)


def _id_stems(ids: tuple[str, ...], parameters: FloatArray) -> list[str] | None:
    """M001 for M001_3, if such stems repeat, and always with the same parameters."""
    for pattern in _ID_STEMS:
        stems = [match[1] if (match := pattern.fullmatch(item)) else item for item in ids]
        kinds = len(set(stems))
        if _FEWEST_KINDS <= kinds <= len(set(ids)) - _FEWEST_DUPLICATES and _determines(
            stems, parameters
        ):
            return stems
    return None


def _first_rows(keys: Sequence[str]) -> list[int]:
    first: dict[str, int] = {}
    return [first.setdefault(key, row) for row, key in enumerate(keys)]


def _determines(keys: Sequence[str], parameters: FloatArray) -> bool:
    return bool((parameters == parameters[_first_rows(keys)]).all())


def _parameters(bank: Bank) -> FloatArray:
    steps = np.nan_to_num(bank.steps, nan=np.inf)
    return np.column_stack([bank.models, bank.a, bank.c, bank.d, steps])


def _identifying_column(
    table: ItemTable, parameters: FloatArray, fewer_than: int | None = None
) -> str | None:
    """A column of codes whose value fixes the parameters: one that repeats, and not a position."""
    found = []
    for column in table.unread:
        cells = table.cells[column].tolist()
        if cells.count("") > _SHARE_OF_BLANKS * len(cells) or table.holds_fractions(column):
            continue
        cells = [cell or f"row {row}" for row, cell in enumerate(cells)]
        codes = set(cells)
        if not _determines(cells, parameters):
            continue
        named = bool(_ID_LIKE.fullmatch(column_key(column))) and column_key(column) != "key"
        # A count can fix the parameters too: in a Rasch bank, the number who answered correctly.
        is_text = not table.values(column).size and len(codes) > _MOST_LEVELS
        varied = not table.was_read("id") and np.ptp(parameters[:, 1]) > 0 and len(codes) > 2
        could_be_ids = named or is_text or varied
        if fewer_than is None or (could_be_ids and 1 < len(codes) < fewer_than):
            found.append((len(codes) < len(cells), named, len(codes), len(cells[0]), column))
    return max(found)[-1] if found else None
