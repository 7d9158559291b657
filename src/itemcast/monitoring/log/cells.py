"""Converts a log's cells to scores, flags, numbers and dates, one part of a column at a time."""

import warnings
from datetime import date
from itertools import repeat

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.tseries.api import guess_datetime_format

from itemcast.arrays import BoolArray, FloatArray
from itemcast.errors import ItemcastError
from itemcast.messages import list_all, shorten, suggest
from itemcast.monitoring.log.model import UNANSWERED, Dates
from itemcast.tables import column_key
from itemcast.tables.columns import parse_number, parse_numbers
from itemcast.tables.long import Cells

NOT_A_SCORE = -2

_YES, _NO = ("true", "t", "yes", "y"), ("false", "f", "no", "n")
_SCORE_WORDS = {
    **dict.fromkeys((*_YES, "correct", "right"), 1),
    **dict.fromkeys((*_NO, "incorrect", "wrong"), 0),
    **dict.fromkeys(
        ("omit", "omitted", "skip", "skipped", "missing", "timeout", "unanswered", "notanswered"),
        UNANSWERED,
    ),
}
_PRETEST_WORDS = (
    *("pretest", "fieldtest", "ft", "pilot", "trial", "tryout", "seed", "experimental"),
    *("unscored", "notscored", "nonscored", "nonoperational"),
)
_HIGHEST_CODE = 9999
_BLANKS = ("", "NA", "N/A", "NULL", "null", "None", "NaT", "nan", ".")
_COUNTED_FROM = {5: ("D", "1899-12-30"), 10: ("s", "unix"), 13: ("ms", "unix")}
"""By digits: a spreadsheet's day numbers, and Unix times."""
_SHORT_YEARS = [
    f"{first}{mark}{second}{mark}%y{time}"
    for first, second in (("%d", "%m"), ("%m", "%d"))
    for mark in "/.-"
    for time in ("", " %H:%M", " %H:%M:%S")
] + ["%d-%b-%y"]


def read_scores(cells: Cells) -> NDArray[np.int16]:
    """A blank, or a negative code such as −9, is UNANSWERED."""
    return np.array([_score(text) for text in cells.texts], np.int16)[cells.codes]


def _score(text: str) -> int:
    if (number := parse_number(text)) is None:
        return _SCORE_WORDS.get(column_key(text), NOT_A_SCORE)
    if not number >= 0:
        return UNANSWERED
    return int(number) if number % 1 == 0 and number <= _HIGHEST_CODE else NOT_A_SCORE


def read_flags(cells: Cells, column: str, blank: bool) -> BoolArray:
    flags = []
    for text in cells.texts:
        number = parse_number(text)
        if number is not None and np.isnan(number):
            flags.append(blank)
        elif number in (0, 1) or text.casefold() in _YES + _NO:
            flags.append(number == 1 or text.casefold() in _YES)
        else:
            raise ItemcastError(f"{column} holds '{shorten(text)}'. Put 1 or 0, or yes or no.")
    return np.array(flags)[cells.codes]


def read_pretest_types(cells: Cells) -> BoolArray:
    return np.array([column_key(text) in _PRETEST_WORDS for text in cells.texts], bool)[cells.codes]


def read_values(cells: Cells, column: str) -> FloatArray:
    """NaN for a blank."""
    texts = cells.texts
    numbers = parse_numbers(texts)
    for place in np.flatnonzero(np.isinf(numbers)):
        raise ItemcastError(f"{column} holds '{shorten(texts[place])}'. Put a number there.")
    return numbers[cells.codes]


class TextCodes:
    """Gives each distinct text of a column a number, which it keeps over all the column's parts."""

    def __init__(self) -> None:
        self._number: dict[str, int] = {}
        self._as_typed: dict[object, int] = {}

    def __call__(self, cells: Cells) -> NDArray[np.int32]:
        values = cells.values.tolist()
        numbers = np.fromiter(map(self._as_typed.get, values, repeat(-1)), np.int32, len(values))
        new = np.flatnonzero(numbers < 0)
        for place, text in zip(new.tolist(), cells.at(new).texts, strict=True):
            number = self._number.setdefault(text, len(self._number))
            numbers[place] = self._as_typed[values[place]] = number
        return numbers[cells.codes]

    @property
    def texts(self) -> NDArray[np.object_]:
        return np.array(list(self._number), object)

    def ranks(self) -> NDArray[np.int32]:
        """By number: its place in order, with 9 before 10, and S9 before S10."""
        texts = list(self._number)
        order = sorted(range(len(texts)), key=lambda place: (len(texts[place]), texts[place]))
        return np.argsort(order).astype(np.int32)


class DateReader:
    """Reads dates in any one format, and refuses those that could have the day or the month first.

    Every part is read under each format that still fits, since only a later part may settle it.
    """

    def __init__(self, column: str, stated: str | None, without_dates: str) -> None:
        self._column, self._without_dates, self._example = column, without_dates, ""
        self._formats = [stated] if stated else None
        self._parts: list[Dates | dict[str, Dates]] = []

    def add(self, cells: Cells) -> None:
        if isinstance(cells.values, pd.DatetimeIndex):
            self._parts.append(_plain(pd.to_datetime(cells.values, utc=True))[cells.codes])
            return
        if not self._example:
            self._example = next((text for text in cells.texts if text not in _BLANKS), "")
        if not self._example:
            self._parts.append(np.full(len(cells.codes), "NaT", "datetime64[s]"))
            return
        read, misfits = {}, []
        for form in self._formats or _possible_formats(self._example):
            # Tidying is slow, so it is kept for the cells that need it.
            dates = _parse(cells.values.astype(str), form)
            untidy = np.flatnonzero(np.isnat(dates))
            texts = cells.at(untidy).texts
            dates[untidy] = _parse(pd.Index(texts, dtype=str), form)
            pairs = zip(texts, np.isnat(dates[untidy]), strict=True)
            misfits.append([text for text, unread in pairs if unread and text not in _BLANKS])
            if not misfits[-1]:
                read[form] = dates[cells.codes]
        if not read:
            raise ItemcastError(
                f"{self._column} holds '{shorten(min(misfits, key=len)[0])}', which can't be read "
                "as a date like the others. Write 2026-03-31, give `date_format`, or leave the "
                f"column out with {self._without_dates}."
            )
        self._formats = list(read)
        self._parts.append(read)

    def dates(self) -> Dates:
        first, *others = (
            np.concatenate([part[form] if isinstance(part, dict) else part for part in self._parts])
            for form in self._formats or [""]
        )
        if any(not np.array_equal(first, other, equal_nan=True) for other in others):
            choices = list_all((suggest("date_format", each) for each in self._formats or ()), "or")
            raise ItemcastError(
                f"{self._column} holds dates such as {shorten(self._example)}, which could have "
                f"the day or the month first. Give {choices}."
            )
        return first


def parse_since(since: str | date) -> np.datetime64:
    moment = pd.to_datetime(str(since), format="ISO8601", utc=True, errors="coerce")
    if pd.isna(moment):
        raise ItemcastError(f"`since` is '{shorten(str(since))}'. Write a date as 2026-03-31.")
    return np.datetime64(moment.tz_localize(None), "s")


def _possible_formats(example: str) -> list[str]:
    if len(digits := example.partition(".")[0]) in _COUNTED_FROM and digits.isdecimal():
        return [str(len(digits))]
    if not pd.isna(pd.to_datetime(example, format="ISO8601", errors="coerce")):
        return ["ISO8601"]
    with warnings.catch_warnings(action="ignore"):
        guesses = {guess_datetime_format(example, dayfirst=first) for first in (True, False)}
    forms = {guess for guess in guesses if guess}
    return sorted(forms) or _SHORT_YEARS


def _parse(texts: "pd.Index[str]", form: str) -> Dates:
    if form.isdecimal() and int(form) in _COUNTED_FROM:
        unit, origin = _COUNTED_FROM[int(form)]
        numbers = pd.to_numeric(texts.to_numpy(), errors="coerce")
        return _plain(pd.to_datetime(numbers, unit=unit, origin=origin, utc=True, errors="coerce"))  # type: ignore[call-overload]
    try:
        return _plain(pd.to_datetime(texts, format=form, utc=True, errors="coerce"))
    except ValueError as error:
        raise ItemcastError(f"`date_format` is '{shorten(form)}': {error}") from None


def _plain(moments: "pd.Series[pd.Timestamp] | pd.DatetimeIndex") -> Dates:
    return pd.DatetimeIndex(moments).tz_localize(None).to_numpy().astype("datetime64[s]")
