"""Item-specific and passage-specific caps, from the column that a design names."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from itemcast.arrays import FloatArray
from itemcast.bank.model import Bank
from itemcast.design.model import Design
from itemcast.errors import ItemcastError
from itemcast.limits import MIN_CAP
from itemcast.messages import list_some, shorten
from itemcast.tables import column_key, find_column
from itemcast.tables.notations import parse_shares

K_FILE_COLUMN = "cap"


def item_caps(bank: Bank, design: Design) -> FloatArray:
    """Each item's cap, in the bank's order. One of 1 limits nothing."""
    return np.nan_to_num(item_specific_caps(bank, design), nan=design.max_exposure)


def item_specific_caps(bank: Bank, design: Design) -> FloatArray:
    """By item, with NaN for one that has `max_exposure`."""
    if (column := cap_column_of(bank, design)) is None:
        return np.full(len(bank), np.nan)
    return _read_caps(bank.labels[column], column, f"{bank.source}, item", bank.ids)


def passage_specific_caps(design: Design, passages: Sequence[str]) -> FloatArray:
    """Likewise, if the stimuli have the column too."""
    from itemcast.design.blueprint_tables import PASSAGE_COLUMNS

    table = pd.DataFrame(design.stimuli)
    column = design.cap_column and find_column(table, [design.cap_column])
    if not column or not passages:
        return np.full(len(passages), np.nan)
    ids = find_column(table, [*PASSAGE_COLUMNS, "id"])
    cells = table.set_index(ids)[column][list(passages)].tolist()
    return _read_caps(cells, column, "stimuli, passage", passages)


def cap_column_of(bank: Bank, design: Design) -> str | None:
    """Its name among the bank's labels. A k file that serves as a bank has it as `cap`."""
    if (typed := design.cap_column) is None:
        return None
    if typed.strip().lower() in bank.labels:
        return typed.strip().lower()
    if column := _named(typed, bank.labels):
        return column
    if {K_FILE_COLUMN, "k_design"} <= bank.labels.keys():
        return K_FILE_COLUMN
    if column := _named(typed, bank.columns_read):
        raise ItemcastError(
            f"{bank.source}: the column {column} was read as the items' "
            f"{bank.columns_read[column]}, so it can't be `cap_column`. Name another, or "
            "rename it."
        )
    raise ItemcastError(
        f"{bank.source}: there is no column {shorten(typed)!r} of caps (other columns: "
        f"{list_some(bank.labels, 20) or 'none'}). Name one of those, or give an attributes file."
    )


def _named(name: str, columns: Iterable[str]) -> str | None:
    return next((column for column in columns if column_key(column) == column_key(name)), None)


def _read_caps(cells: Sequence[str], column: str, place: str, ids: Sequence[str]) -> FloatArray:
    # Rounding makes 7% and 0.07 one number.
    caps = parse_shares(list(cells)).round(12)
    # A failed look-up is no blank, and "none" could mean no cap at all.
    caps[[cell.casefold() in ("#n/a", "none") for cell in cells]] = np.inf
    if not (faulty := np.flatnonzero((caps < MIN_CAP) | (caps > 1))).size:
        return caps
    row, fix = faulty[0], f"Give a share from {MIN_CAP:g} to 1, as 0.1 or 10%, or leave it blank."
    if 1 < caps[row] <= 100 and "%" not in cells[row]:
        fix = f"A cap is a share: write {caps[row] / 100:g} or {caps[row]:g}%."
    elif caps[row] == 0:
        fix = "To give it to nobody, exclude it. For `max_exposure`, leave the cell blank."
    likewise = f" ({len(faulty) - 1:,} more like it)" if len(faulty) > 1 else ""
    raise ItemcastError(
        f"{place} {shorten(ids[row])}{likewise}: {shorten(column)} is '{shorten(cells[row])}'. "
        + fix
    )
