"""Telling a bank's format from its content."""

import pandas as pd

from itemcast.bank.formats import (
    bilog,
    flexmirt,
    irtpro,
    json_list,
    mirt,
    parscale,
    plain,
    positional,
    reports,
    winsteps,
)
from itemcast.bank.formats.records import Records
from itemcast.bank.ids import ID_NAMES
from itemcast.bank.item_table import ItemTable, Parameters
from itemcast.bank.names import SPELLINGS, STEP_FAMILIES
from itemcast.bank.options import ANSWERS, NONE, ReadingOptions
from itemcast.errors import ItemcastError
from itemcast.limits import MAX_ITEMS
from itemcast.tables import Source, read_table
from itemcast.tables.header import Reading, find_readings, reading_by_shape
from itemcast.tables.read import table_from, table_of

_HEADER_HINTS = (
    *("id", "a", "b", "c"),
    *ID_NAMES,
    *(name for role in ("a", "b", "c", "d", "model") for name in SPELLINGS[role]),
    *(f"{stem}{number}" for stem in STEP_FAMILIES for number in (1, 2)),
    *mirt.HINTS,
    *positional.HINTS,
)
_PROGRAM_FORMATS = (parscale, bilog, winsteps, flexmirt, irtpro)


def open_records(source: Source, name: str, options: ReadingOptions) -> Records:
    if isinstance(source, pd.DataFrame):
        return Records(read_table(source, _HEADER_HINTS, max_rows=MAX_ITEMS), read_parameters)
    chosen = [c for role, c in options.columns.items() if c != NONE and role not in ANSWERS]
    hints = (*_HEADER_HINTS, *(column for column in chosen if not column.isdecimal()))
    readings = find_readings(source, hints)
    text = readings[0].grid.text
    if (listed := json_list.as_frame(text, name)) is not None:
        return open_records(listed, name, options)
    reports.refuse_known_report(text, name)
    # Columns given by number mean a plain table, however much its rows look like records.
    for program in () if any(map(str.isdecimal, chosen)) else _PROGRAM_FORMATS:
        if (records := program.find_records(readings, name)) is not None:
            return records
    try:
        return Records(_plain_table(readings), read_parameters)
    except ItemcastError:
        reports.refuse_ruled_text(text, name)
        raise


def _plain_table(readings: list[Reading]) -> pd.DataFrame:
    if all(reading.matches < 2 for reading in readings) and (shaped := reading_by_shape(readings)):
        return table_of(shaped, MAX_ITEMS)
    return table_from(readings, MAX_ITEMS)


def read_parameters(table: ItemTable) -> Parameters:
    """A table's parameters, in whichever format its columns show."""
    if winsteps.recognises(table):
        return winsteps.read(table)
    if positional.parameter_columns(table):
        return positional.read(table)
    if mirt.recognises(table):
        return mirt.read(table)
    _refuse_several_slopes(table)
    return plain.read(table)


def _refuse_several_slopes(table: ItemTable) -> None:
    slopes = table.numbered("a|alpha|slope|disc|discrimination|dscrmn")
    is_series = len(slopes) > 1 and table.column("a") is None
    if (is_series or table.find(["a2"])) and 2 in slopes and table.holds_fractions(slopes[2]):
        raise table.error(
            f"{slopes[2]} is a second slope, as in nominal and multidimensional models, which "
            "aren't supported. If it is something else, rename it."
        )
