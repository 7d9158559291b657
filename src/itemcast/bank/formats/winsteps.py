"""Winsteps' item files (IFILE=), as text, CSV or a workbook. They hold no category structure."""

import numpy as np

from itemcast.bank.formats import plain, records
from itemcast.bank.item_table import ItemTable, Parameters
from itemcast.bank.model import Model
from itemcast.bank.names import step_named
from itemcast.errors import ItemcastError
from itemcast.limits import MAX_ITEMS
from itemcast.tables.header import Reading
from itemcast.tables.read import limited

_NOT_MEASURED = -2
"""This status and those below it mark items whose measure is a placeholder."""


def find_records(readings: list[Reading], source: str) -> records.Records | None:
    """The records of a file, if it is Winsteps'."""
    for reading in readings:
        for place, row in enumerate(reading.top):
            if len(row.cells) > 1 and _is_header(_uncommented(row.cells[:3])):
                header = _uncommented(row.cells)
                rows = limited(reading.rows(place + 1), MAX_ITEMS, source)
                items = [_record(_uncommented(row.cells), header) for row in rows]
                if not items or len(set(header)) < len(header):
                    raise ItemcastError(f"{source} needs items, under columns of distinct names.")
                return records.Records(records.frame(items, header, source), read)
    return None


def _is_header(cells: list[str]) -> bool:
    return [cell.upper() for cell in cells[:2]] == ["ENTRY", "MEASURE"]


def _uncommented(cells: list[str]) -> list[str]:
    """A semicolon starts the header, and the rows of extreme and deleted items."""
    first = cells[0].lstrip("; ")
    return [first, *cells[1:]] if first else cells[1:]


def _record(cells: list[str], header: list[str]) -> list[str]:
    """The last field, NAME, may hold spaces."""
    last = len(header) - 1
    return [*cells[:last], " ".join(cells[last:])]


def recognises(table: ItemTable) -> bool:
    return _is_header([column.lstrip("; ") for column in table.columns])


def _is_more_than_rasch(table: ItemTable) -> bool:
    """Whether the user added parameters to Winsteps' columns, among which G is a grouping."""
    added = [*table.named("a"), *table.named("c"), *filter(step_named, table.columns)]
    given = table.chosen.keys() - {"id", "b", "scale", "categories"}
    given |= set(table.options.models) - {"1PL"}
    return bool(given or set(added) - {"G"})


def read(table: ItemTable) -> Parameters:
    """DISCRM, LOWER and UPPER only describe misfit: the measures are those of the Rasch model."""
    if _is_more_than_rasch(table):
        return plain.read(table)
    if status := table.find(["st", "status"]):
        codes = table.numbers(status, "status")
        problem = "Winsteps could not measure it (status {}). Remove its row"
        table.unusable(codes <= _NOT_MEASURED, problem, codes)
    table.notes.append("Winsteps' measures were read as right-or-wrong Rasch items, in logits.")
    return Parameters(
        models=np.full(len(table), Model.LOGISTIC, dtype=np.int8),
        a=np.ones(len(table)),
        steps=table.numbers(table.column("b"), "b")[:, None],
        c=np.zeros(len(table)),
        d=np.ones(len(table)),
        logistic_format="Winsteps",
        names=np.full(len(table), "1PL"),
    )
