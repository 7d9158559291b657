"""Finding the separator, the sheet and the header row of a file."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path

from itemcast.errors import ItemcastError
from itemcast.messages import list_some
from itemcast.tables.columns import column_key, parse_number
from itemcast.tables.grids import CellGrid, Row, read_grids

HEADER_SEARCH_ROWS = 50
NO_HEADER = -1

_DECIMAL = re.compile(r"[+\-−]?\d*[.,]\d+([eE][+-]?\d+)?")


@dataclass(frozen=True)
class Reading:
    """One way to read a file, with the row of it that is most like a header."""

    grid: CellGrid
    top: list[Row]
    header_at: int
    matches: int
    """How many of the expected columns that row names."""
    source: str
    hints: tuple[str, ...]
    """The names of the expected columns."""

    @property
    def header(self) -> list[str]:
        return self.top[self.header_at].cells

    @property
    def header_width(self) -> int:
        return self.top[self.header_at].width

    def lacks_row_name_heading(self, rows: list[Row]) -> bool:
        """Whether these rows come from R's write.table, which gives row names no heading."""
        wider = all(row.width == self.header_width + 1 for row in rows)
        return bool(rows) and wider and self.grid.text.startswith('"')

    def rows(self, start: int = 0) -> Iterator[Row]:
        for row in chain(self.top[start:], self.grid.rows):
            if row.fault:
                raise ItemcastError(f"{self.source}, line {row.line}: {row.fault}")
            yield row


def find_readings(path: str | Path, header_hints: Collection[str]) -> list[Reading]:
    """Each sheet of a workbook, or each separator of a text file, the tab first."""
    return readings_of(read_grids(Path(path)), path, header_hints)


def readings_of(
    grids: list[CellGrid], path: str | Path, header_hints: Collection[str]
) -> list[Reading]:
    readings = [_find_header(grid, tuple(header_hints), str(path)) for grid in grids]
    readings = [reading for reading in readings if reading.top]
    if not readings:
        raise ItemcastError(f"{path} is empty. Check that it is the right file.")
    return readings


@lru_cache(maxsize=16)
def hint_keys(header_hints: tuple[str, ...]) -> frozenset[str]:
    return frozenset(map(column_key, header_hints))


def has_header(readings: list[Reading]) -> bool:
    return any(reading.matches for reading in readings)


def best_reading(readings: list[Reading]) -> Reading:
    """The reading whose header names the most expected columns."""
    most = max(reading.matches for reading in readings)
    tied = [reading for reading in readings if reading.matches == most]
    if len(tied) > 1 and tied[0].grid.sheet is not None:
        sheets = list_some([str(reading.grid.sheet) for reading in tied])
        raise ItemcastError(
            f"{tied[0].source} has the expected columns on several sheets ({sheets}). "
            "Hide the others, or save the one you mean as its own file."
        )
    # A lone column ties under every separator, and the tab leaves its decimal commas whole.
    return max(tied, key=lambda reading: len(reading.header) > 1)


def reading_by_shape(readings: list[Reading]) -> Reading | None:
    """For columns with unknown names or none: the reading that gives the most decimal numbers.

    Its header is a row of text above those numbers, or `NO_HEADER`.
    """
    chosen = max(readings, key=lambda reading: sum(map(_decimals, reading.top)))
    first = next((place for place, row in enumerate(chosen.top) if _decimals(row)), None)
    if first is None:
        return None
    width = len(chosen.top[first].cells)
    headers = [
        place
        for place, row in enumerate(chosen.top[:first])
        if not _has_number(row) and len(row.cells) >= min(width, max(2, width - 1))
    ]
    if headers:
        is_named = chosen.matches and chosen.header_at in headers
        return chosen if is_named else replace(chosen, header_at=headers[-1])
    if chosen.matches:
        return chosen
    start = next(place for place, row in enumerate(chosen.top) if _has_number(row))
    return replace(chosen, top=chosen.top[start:], header_at=NO_HEADER)


def _find_header(grid: CellGrid, hints: tuple[str, ...], source: str) -> Reading:
    top = list(islice(grid.rows, HEADER_SEARCH_ROWS))
    keys = hint_keys(hints)
    matches = [len(keys.intersection(map(column_key, row.cells))) for row in top]
    # An answer key of A, or a label that is also a column's name, makes no header of a data row.
    data_width = 0
    for place in range(max((n + 1 for n, count in enumerate(matches) if count), default=0)):
        row = top[place]
        holds_data = _decimals(row) > 0
        if matches[place] < (3 if holds_data else 2 if data_width >= len(row.cells) else 0):
            matches[place] = 0
        if grid.spaced and re.search(r"[,;|\t]", "".join(row.cells)):
            matches[place] = 0
        if holds_data and len(row.cells) > 2:
            data_width = max(data_width, len(row.cells))
    most = max(matches, default=0)
    return Reading(grid, top, matches.index(most) if most else 0, most, source, hints)


def _decimals(row: Row) -> int:
    return sum(1 for cell in row.cells if _DECIMAL.fullmatch(cell))


def _has_number(row: Row) -> bool:
    return any(cell and parse_number(cell) is not None for cell in row.cells)
