"""A file's rows of text cells: one grid for each sheet, or for each possible separator."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from itemcast.errors import ItemcastError
from itemcast.files import check_size, decode, read_bytes
from itemcast.tables.write import unguard

MAX_COLUMNS = 2_000

_SEPARATORS = ("\t", ",", ";", "|", " ")
_ZIP_SIGNATURE = b"PK\x03\x04"
_XLS_SIGNATURE = b"\xd0\xcf\x11\xe0"
_LEADING_ZEROS = re.compile(r"0{2,}")
_INVISIBLE = " \t\r\n\xa0\u200b\u202f\u3000\ufeff"


class Row(NamedTuple):
    line: int
    cells: list[str]
    """Without the blank ones at the end."""
    width: int
    """With them."""


@dataclass(frozen=True)
class Grid:
    """One way to read a file. Blank rows are left out."""

    rows: Iterator[Row]
    sheet: str | None = None
    quoted: bool = False
    """Whether the file opens with a quotation mark, as R writes it."""


def read_grids(path: Path) -> list[Grid]:
    """A workbook's visible sheets, or a text file split at each common separator."""
    data = read_bytes(path)
    if data.startswith(_ZIP_SIGNATURE):
        return _sheets(data, path)
    if data.startswith(_XLS_SIGNATURE):
        raise ItemcastError(
            f"{path} is an old or password-protected Excel file. Save it as plain .xlsx or CSV."
        )
    text = decode(data, path)
    quoted = text.startswith('"')
    return [Grid(_text_rows(text, separator, path), quoted=quoted) for separator in _SEPARATORS]


def clean(cell: str) -> str:
    return unguard(cell.strip(_INVISIBLE))


def _filled(rows: Iterable[tuple[int, Iterable[str]]], path: Path) -> Iterator[Row]:
    for number, row in rows:
        cells = [clean(cell) for cell in row]
        width = len(cells)
        while cells and not cells[-1]:
            cells.pop()
        if len(cells) > MAX_COLUMNS:
            raise ItemcastError(
                f"{path}, line {number}: more than {MAX_COLUMNS:,} columns, which is the limit. "
                "Give each item its own row."
            )
        if cells:
            yield Row(number, cells, width)


def _text_rows(text: str, separator: str, path: Path) -> Iterator[Row]:
    lines = (line.group() for line in re.finditer(r"[^\r\n]*(?:\r\n|\r|\n|$)", text))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    last_line = 0
    try:
        for row in _filled(((reader.line_num, cells) for cells in reader), path):
            last_line = row.line
            yield row
    except csv.Error as error:
        raise ItemcastError(
            f"{path}, line {last_line + 1}: can't split it into cells ({error}). "
            "Look for a stray quotation mark."
        ) from None


def _sheets(data: bytes, path: Path) -> list[Grid]:
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            check_size(sum(part.file_size for part in archive.infolist()), path)
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    except ItemcastError:
        raise
    except Exception:
        raise _damaged(path) from None
    return [
        Grid(_filled(enumerate(_sheet_rows(sheet, path), start=1), path), sheet=sheet.title)
        for sheet in book.worksheets
        if sheet.sheet_state == "visible"
    ]


def _sheet_rows(sheet: Any, path: Path) -> Iterator[list[str]]:
    # Some programs record a sheet's size wrongly, and openpyxl would stop there.
    sheet.reset_dimensions()
    try:
        for row in sheet.iter_rows():
            yield [_cell_text(cell) for cell in row]
    except Exception:
        raise _damaged(path) from None


def _cell_text(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, int) and _LEADING_ZEROS.fullmatch(cell.number_format or ""):
        return str(value).zfill(len(cell.number_format))
    return str(value)


def _damaged(path: Path) -> ItemcastError:
    return ItemcastError(f"{path} is not an .xlsx workbook, or is damaged. Save it again as CSV.")
