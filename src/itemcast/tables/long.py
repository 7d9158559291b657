"""Tables of millions of rows, which pandas reads a part at a time."""

import csv
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from itemcast.arrays import IndexArray
from itemcast.decoding import encoding_of
from itemcast.errors import ItemcastError
from itemcast.files import open_input
from itemcast.tables.grids import is_workbook, text_grids
from itemcast.tables.header import best_reading, readings_of
from itemcast.tables.read import Source, check_row_count, read_table, source_name, value_text

ROWS_IN_PART = 500_000
_HEAD_BYTES = 1 << 20


class Cells(NamedTuple):
    """A part of one column: its distinct values, and each row's place among them."""

    values: "pd.Index[Any]"
    codes: IndexArray

    @classmethod
    def of(cls, column: "pd.Series[Any]") -> "Cells":
        try:
            codes, values = column.factorize(use_na_sentinel=False)
        except TypeError:
            # A DataFrame's cells may be lists.
            codes, values = column.map(str).factorize(use_na_sentinel=False)
        return cls(pd.Index(values), codes)

    def at(self, places: IndexArray) -> "Cells":
        """A row for each of these values."""
        return Cells(self.values[places], np.arange(len(places)))

    @property
    def texts(self) -> list[str]:
        """The distinct values as `read_table` gives them."""
        blanks = np.asarray(self.values.isna()).tolist()
        pairs = zip(self.values.tolist(), blanks, strict=True)
        return ["" if blank else value_text(value) for value, blank in pairs]


class LongTable:
    """The separator and the header are found as for any table, from the file's first lines."""

    def __init__(self, source: Source, header_hints: Collection[str], otherwise: str) -> None:
        self.name = source_name(source, otherwise)
        self._frame: pd.DataFrame | None = None
        if isinstance(source, pd.DataFrame):
            named = [name for name in source.index.names if name and name not in source.columns]
            self._frame = source.reset_index(named) if named else source
        elif is_workbook(head := _read_head(Path(source))):
            self._frame = read_table(source, header_hints)
        else:
            self._find_layout(Path(source), head, header_hints)
        if self._frame is not None:
            self.header = [value_text(name) for name in self._frame.columns]

    def parts(
        self, places: Sequence[int], max_rows: int, size: int = ROWS_IN_PART
    ) -> Iterator[list[Cells]]:
        """The columns at these places in the header."""
        rows = 0
        for part in self._frames(sorted(set(places)), size):
            check_row_count(rows := rows + len(part), max_rows, self.name)
            yield [Cells.of(part[place]) for place in places]
        if not rows:
            raise ItemcastError(f"{self.name} has a header but no rows. Add the data below it.")

    def refuse_wide_rows(self) -> None:
        """`parts` drops the cells beyond the header, though those before them may have shifted."""
        if self._frame is not None:
            return
        separator, width = self._layout["sep"].replace(r"\s+", " "), len(self.header)
        with Path(self.name).open(encoding=self._layout["encoding"], errors="replace") as file:
            for number, line in enumerate(file, start=1):
                if number > self._layout["skiprows"] and line.count(separator) >= width:
                    rows = csv.reader([line], delimiter=separator, skipinitialspace=True)
                    if "".join(next(rows)[width:]).strip():
                        raise ItemcastError(
                            f"{self.name}, line {number}: more cells than the header's {width}. "
                            "Name every column, and put quotes around cells that hold the "
                            "separator."
                        )

    def _find_layout(self, path: Path, head: bytes, header_hints: Collection[str]) -> None:
        chosen = best_reading(readings_of(text_grids(head, path), path, header_hints))
        unnamed = chosen.lacks_row_name_heading(chosen.top[chosen.header_at + 1 :])
        self.header = ["", *chosen.header] if unnamed else chosen.header
        self._layout: dict[str, Any] = {
            "sep": r"\s+" if chosen.grid.spaced else chosen.grid.separator,
            "encoding": encoding_of(_telling_part(path, head), path),
            "skiprows": chosen.top[chosen.header_at].line,
        }

    def _frames(self, places: list[int], size: int) -> Iterator[pd.DataFrame]:
        if self._frame is not None:
            for first in range(0, len(self._frame), size):
                yield self._frame.iloc[first : first + size, places].set_axis(places, axis=1)
            return
        try:
            with pd.read_csv(
                self.name,
                header=None,
                names=range(len(self.header)),
                usecols=places,
                index_col=False,
                dtype=object,
                na_filter=False,
                skipinitialspace=True,
                encoding_errors="backslashreplace",
                compression=None,
                chunksize=size,
                **self._layout,
            ) as reader:
                yield from reader
        except pd.errors.ParserError as error:
            raise ItemcastError(
                f"{self.name} can't be split into its {len(self.header)} columns ({error}). "
                "Look for a stray quotation mark."
            ) from None


def _read_head(path: Path) -> bytes:
    """The start of a file, cut between characters so that its encoding can be told."""
    with open_input(path) as file:
        if not file.seekable():
            raise ItemcastError(f"{path} is a stream, which can be read only once. Save it.")
        head = file.read(_HEAD_BYTES)
        return head if b"\0" in head else head + file.readline(_HEAD_BYTES)


def _telling_part(path: Path, head: bytes) -> bytes:
    """The first part of a file that isn't plain ASCII, which every encoding reads alike."""
    part = head
    with open_input(path) as file:
        file.seek(len(head))
        while part and part.isascii():
            part = file.read(_HEAD_BYTES) + file.readline(_HEAD_BYTES)
    return part
