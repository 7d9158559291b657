"""The columns that conditions can name, of the items or of the passages."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from itemcast.arrays import BoolArray, FloatArray, IndexArray
from itemcast.bank.ids import ID_NAMES, similar_id_hint
from itemcast.bank.model import Bank
from itemcast.errors import ItemcastError
from itemcast.messages import list_some, shorten
from itemcast.spaces import trimmed
from itemcast.tables import read_numbers
from itemcast.tables.columns import TRUTHS, parse_number


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    cells: Sequence[str]
    ids: Sequence[str]
    """Whose each cell is."""
    live: int
    """How many cells, from the first, are of items or passages that can still be given."""
    holds_ids: bool = False
    is_partial: bool = False
    """Whether the bank is one pool of a master bank, whose other ids the rows may name."""

    @cached_property
    def numbers(self) -> FloatArray | None:
        """NaN where blank, and TRUE and FALSE as 1 and 0. None for a column of text."""
        cells = [TRUTHS.get(cell.casefold(), cell) for cell in self.cells]
        parsed = [parse_number(cell) for cell in cells]
        if self.holds_ids or None in parsed[: self.live]:
            return None
        live = read_numbers(
            pd.DataFrame({self.name: cells[: self.live]}),
            self.name,
            "the attributes",
            self.ids,
            allow_blank=True,
        )
        return np.concatenate([live, np.array(parsed[self.live :], float)])

    @cached_property
    def rows_of(self) -> dict[str, IndexArray]:
        """The rows that hold each text."""
        rows: dict[str, list[int]] = {}
        for row, cell in enumerate(self.cells):
            rows.setdefault(cell, []).append(row)
        return {cell: np.array(found) for cell, found in rows.items()}

    @cached_property
    def spellings(self) -> dict[str, list[str]]:
        """The texts that differ only as one value may, when it is typed twice."""
        found: dict[str, list[str]] = {}
        for cell in self.rows_of:
            found.setdefault(_plain(cell), []).append(cell)
        return found

    def as_numbers(self) -> FloatArray:
        if self.numbers is not None:
            return self.numbers
        row = next((n for n, cell in enumerate(self.cells) if parse_number(cell) is None), 0)
        raise ItemcastError(
            f"it needs numbers in {self.name}, which is '{shorten(self.cells[row])}' for "
            f"{shorten(self.ids[row])}."
        )

    def missing(self) -> BoolArray:
        if self.numbers is not None:
            return np.isnan(self.numbers)
        return self.holding(["", "NA"])

    def holding(self, texts: Sequence[str]) -> BoolArray:
        found = np.zeros(len(self.cells), bool)
        for text in texts:
            found[self.rows_of.get(text, [])] = True
        return found

    def among(self, texts: Sequence[str]) -> BoolArray:
        """Which cells are one of these texts, in any letter case where that is unambiguous."""
        texts = list(map(trimmed, texts))
        meant, wanted = [], set(texts)
        for text in texts:
            alike = self.spellings.get(_plain(text), [])
            if self.holds_ids and text in alike:
                alike = [text]
            elif self.holds_ids and not alike and text not in ("", "NA"):
                hint = similar_id_hint([text], tuple(self.rows_of))
                if self.is_partial and not hint:
                    continue
                items = [text] if self.name == "ID" else []
                raise ItemcastError(
                    f"nothing has the {self.name} {shorten(text)}.{hint}", items=items
                )
            elif not wanted.issuperset(alike):
                self.refuse_several(alike)
            meant += alike
        return self.holding(meant)

    def refuse_codes(self, wanted: FloatArray) -> None:
        """As codes, 1.1 and 1.10 differ, so they can't both be taken for one of these numbers."""
        numbers, spellings = self.as_numbers(), defaultdict(list)
        for first, *_ in self.spellings.values():
            spellings[numbers[self.rows_of[first][0]]].append(first)
        for number in wanted[~np.isnan(wanted)].tolist():
            self.refuse_several(spellings[number])

    def refuse_several(self, spellings: Sequence[str]) -> None:
        if len(spellings) > 1:
            raise ItemcastError(
                f"{self.name} holds both {shorten(spellings[0])} and {shorten(spellings[1])}, "
                "which may or may not be one value. Spell them alike, or rename one."
            )


class Attributes:
    """Columns by name. Retired rows come last: they only show what a condition once matched."""

    def __init__(
        self,
        noun: str,
        ids: Sequence[str],
        live: int,
        ever: int | None = None,
        is_partial: bool = False,
    ) -> None:
        self.noun, self.ids, self.live, self.is_partial = noun, ids, live, is_partial
        self.ever = len(ids) if ever is None else ever
        """How many, from the first, are live or retired. The rest are passages with no items."""
        self._columns: dict[str, list[Column]] = {}
        self._misnumbered: set[str] = set()

    def __len__(self) -> int:
        return len(self.ids)

    def add(self, name: str, cells: Sequence[str], *, holds_ids: bool = False) -> None:
        composed = [unicodedata.normalize("NFC", cell) for cell in cells]
        column = Column(name.upper(), composed, self.ids, self.live, holds_ids, self.is_partial)
        self._columns.setdefault(attribute_key(name), []).append(column)

    def offer(self, name: str, cells: Sequence[str], *, holds_ids: bool = False) -> None:
        """A column that gives way to one of the user's own."""
        if name not in self:
            self.add(name, cells, holds_ids=holds_ids)

    def number_rows(self, name: str, numbers: Sequence[str]) -> None:
        """TestDesign puts row numbers in place of a column of this name, so the two must agree."""
        for own in self._columns.get(attribute_key(name), ()):
            pairs = zip(own.cells[: self.live], numbers, strict=False)
            if any(parse_number(cell) != parse_number(number) for cell, number in pairs):
                self._misnumbered.add(attribute_key(name))
        self.offer(name, numbers)

    def alias(self, name: str, other: str) -> None:
        self._columns.setdefault(attribute_key(name), self._columns[attribute_key(other)])

    def __contains__(self, name: str) -> bool:
        return attribute_key(name) in self._columns

    def __getitem__(self, name: str) -> Column:
        alike = self._columns.get(attribute_key(name))
        if alike is None:
            names = dict.fromkeys(columns[0].name for columns in self._columns.values())
            raise ItemcastError(
                f"the {self.noun}s have no column {shorten(name)}. Text needs quotes around it, "
                f"and the columns are {list_some(names, 20)}."
            )
        if attribute_key(name) in self._misnumbered:
            raise ItemcastError(
                f"{shorten(name)} may be the row number, as in TestDesign, or the {self.noun}s' "
                "own column of that name, which differs. Remove the column to use row numbers, or "
                "rename it there and in the condition."
            )
        exact = [column for column in alike if column.name == name.upper()] or alike
        if len(exact) > 1:
            raise ItemcastError(
                f"{shorten(name)} may be the column {exact[0].name} or {exact[1].name}. Rename one."
            )
        return exact[0]


def item_attributes(bank: Bank, passage_column: str | None) -> Attributes:
    """The bank's labels, with ID, INDEX, and the parameters A, B, C and D."""
    retired = sorted(bank.retired)
    items = Attributes("item", [*bank.ids, *retired], len(bank), is_partial=bank.is_part_of_master)
    before: list[Mapping[str, str]] = [bank.listed.get(item, {}) for item in retired]

    def with_retired(name: str, cells: Sequence[str]) -> list[str]:
        return [*cells, *(labels.get(name, "") for labels in before)]

    items.add("id", items.ids, holds_ids=True)
    for name, cells in bank.labels.items():
        items.add(name, with_retired(name, cells), holds_ids=name == passage_column)
    for name in ID_NAMES:
        items.alias(name, "id")
    number = {item: str(n) for n, item in enumerate(bank.listed or bank.ids, start=1)}
    items.number_rows("index", [number.get(item, "") for item in items.ids])
    for name, values in {"a": bank.a, "b": bank.b, "c": bank.c, "d": bank.d}.items():
        items.offer(name, with_retired(name, list(map(repr, values.tolist()))))
    return items


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split()).rstrip(".\0")


def attribute_key(name: str) -> str:
    """R's read.csv turns each odd character of a name into a dot."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFC", name)).casefold()
