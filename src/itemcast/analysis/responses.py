"""Reading a matrix of real answers, with a row for each person and a column for each item."""

from collections import Counter
from dataclasses import dataclass
from itertools import compress
from typing import NoReturn

import numpy as np
import pandas as pd

from itemcast.arrays import IndexArray, IntArray
from itemcast.bank.ids import similar_id_hint
from itemcast.bank.model import Bank
from itemcast.cat.compiled.state import BLANK, Scores
from itemcast.errors import ItemcastError
from itemcast.limits import MAX_EXAMINEE_ROWS, MAX_RESPONSE_CELLS
from itemcast.messages import counted, list_some, shorten, suggest
from itemcast.tables import Source
from itemcast.tables.columns import TRUTHS, is_blank, parse_numbers
from itemcast.tables.long import Cells, LongTable

_CELLS_IN_PART = 2_000_000


@dataclass(frozen=True, eq=False)
class Responses:
    name: str
    scores: Scores
    people: list[str] | None
    """Their names, if the first column gives each one of their own."""
    ignored: list[str]
    """The other columns that are no item of the bank."""
    lacking: list[str]
    """The bank's items that have no column."""

    def ranks(self, bank: Bank) -> IntArray:
        """Each person's place in an order that is the same however the rows are sorted."""
        if self.people is None:
            by_id = self.scores[:, np.argsort(bank.ids)]
            keys: list[bytes] | list[str] = [row.tobytes() for row in by_id]
        else:
            keys = self.people
        return np.argsort(sorted(range(len(keys)), key=keys.__getitem__)).astype(np.int64)


def read_responses(source: Source, bank: Bank, lowest_score: int | None) -> Responses:
    if not isinstance(source, Source):
        raise ItemcastError(
            f"`responses` is a {type(source).__name__}: give a path, or a DataFrame whose columns "
            "are named by the items' ids"
        )
    if lowest_score is not None and lowest_score not in range(-100, 101):
        raise ItemcastError(
            f"`lowest_score` is {shorten(repr(lowest_score))}: give the whole number that stands "
            "for an item's lowest score, such as 0 or 1"
        )
    if isinstance(source, pd.DataFrame) and source.index.names == [None]:
        is_numbered = pd.api.types.is_integer_dtype(source.index)
        source = source if is_numbered else source.rename_axis("row names")
    table = LongTable(source, bank.ids, "the table of responses")
    items = _item_columns(table, bank)
    may_name = 0 not in items
    scoring = _Scoring(table.name, bank, int(lowest_score or 0))
    names: list[str] = []
    parts = []
    most = min(MAX_EXAMINEE_ROWS, MAX_RESPONSE_CELLS // len(bank))
    for first, *columns in table.parts([0, *items], most, _CELLS_IN_PART // len(table.header) + 1):
        if may_name:
            names += np.array(first.texts, object)[first.codes].tolist()
        parts.append(scoring.of(dict(zip(items.values(), columns, strict=True))))
    table.refuse_wide_rows()
    scoring.check(is_stated=lowest_score is not None)
    scores, people = np.concatenate(parts), None
    if may_name:
        # A spreadsheet may save empty rows, which are nobody.
        filled = (scores.max(axis=1) != BLANK) | np.array([bool(name) for name in names])
        names = list(compress(names, filled))
        if len(set(names) - {""}) == len(names):
            people, scores = names, scores if filled.all() else scores[filled]
    ignored = [
        name or f"column {place + 1}"
        for place, name in enumerate(table.header)
        if place not in items and (place > 0 or people is None)
    ]
    lacking = sorted(set(bank.ids).difference(table.header))
    return Responses(table.name, scores, people, ignored, lacking)


def _item_columns(table: LongTable, bank: Bank) -> dict[int, int]:
    """By place in the header, the row of the bank."""
    row_of = {item: row for row, item in enumerate(bank.ids)}
    counts = Counter(table.header)
    if repeated := [item for item in bank.ids if counts[item] > 1]:
        raise ItemcastError(
            f"{table.name} has several columns for {list_some(repeated)}. Keep one for each item.",
            items=repeated,
        )
    lacking = [item for item in bank.ids if item not in counts]
    others = tuple(name for name in counts if name not in row_of and name not in bank.retired)
    hint = similar_id_hint(lacking, others)
    if hint or len(lacking) == len(bank):
        raise ItemcastError(
            f"{table.name} has no column for {counted(len(lacking), 'item')} of {bank.source}: "
            f"{list_some(lacking)}. As `responses`, give one row for each person and one column "
            f"for each item, headed by its id.{hint}",
            items=lacking,
        )
    return {place: row_of[name] for place, name in enumerate(table.header) if name in row_of}


class _Scoring:
    """Turns cells into scores from 0. Their range is judged only once all have been seen."""

    def __init__(self, name: str, bank: Bank, lowest: int) -> None:
        self._name, self._bank, self._lowest, self._top = name, bank, lowest, bank.top_score
        self._rows, self._least = 0, np.inf
        self._outside: dict[int, tuple[int, str]] = {}
        """By item: the first row that has a score out of range, and that cell."""

    def of(self, columns: dict[int, Cells]) -> Scores:
        count = len(next(iter(columns.values())).codes)
        by_item = np.full((len(self._bank), count), BLANK, np.int8)
        for item, cells in columns.items():
            texts = [TRUTHS.get(text.casefold(), text) for text in cells.texts]
            numbers = parse_numbers(texts)
            answered = np.array([not is_blank(text) for text in texts], bool)
            if (unread := answered & (np.isinf(numbers) | (numbers != numbers.round()))).any():
                row, text = self._first(cells.codes, texts, unread)
                self._refuse(
                    item, row, text, "Give each answer's score, or leave it blank.", [item]
                )
            self._least = numbers[answered].min(initial=self._least)
            numbers -= self._lowest
            usable = (numbers >= 0) & (numbers <= self._top[item])
            if (answered & ~usable).any() and item not in self._outside:
                self._outside[item] = self._first(cells.codes, texts, answered & ~usable)
            by_item[item] = np.where(usable, numbers, BLANK).astype(np.int8)[cells.codes]
        self._rows += count
        return np.ascontiguousarray(by_item.T)

    def check(self, is_stated: bool) -> None:
        if self._least == np.inf:
            raise ItemcastError(f"{self._name} has no answer to any item. Check `responses`.")
        if self._least > 0 and not is_stated:
            otherwise = f", or else {suggest('lowest_score', 0)}" if not self._outside else ""
            raise ItemcastError(
                f"{self._name} has no score below {self._least:g}, while an item's scores count "
                f"from 0. If the file counts from 1, give {suggest('lowest_score', 1)}{otherwise}."
            )
        if self._outside:
            item = min(self._outside, key=self._outside.__getitem__)
            fix = (
                f"It takes {self._lowest} to {self._lowest + self._top[item]}. Leave the cell "
                "blank if that is a code for no answer, or correct `lowest_score`."
            )
            if len(self._outside) > 1:
                fix += f" In all, {len(self._outside):,} items have scores out of range."
            self._refuse(item, *self._outside[item], fix, sorted(self._outside))

    def _first(self, codes: IndexArray, texts: list[str], faulty: np.ndarray) -> tuple[int, str]:
        row = int(faulty[codes].argmax())
        return self._rows + row, texts[codes[row]]

    def _refuse(self, item: int, row: int, text: str, fix: str, items: list[int]) -> NoReturn:
        raise ItemcastError(
            f"{self._name}, data row {row + 1}: item {shorten(self._bank.ids[item])} has "
            f"'{shorten(text)}'. {fix}",
            items=[self._bank.ids[each] for each in items],
        )
