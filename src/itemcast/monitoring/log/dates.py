"""Dates in any one format. One that could be either day first or month first is refused."""

import warnings
from datetime import date

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from itemcast.errors import ItemcastError
from itemcast.messages import shorten
from itemcast.monitoring.log.model import Dates
from itemcast.tables.long import Cells

_BLANKS = ("", "NA", "N/A", "NULL", "null", "None", "NaT", "nan", ".")
_COUNTED_FROM = {5: ("D", "1899-12-30"), 10: ("s", "unix"), 13: ("ms", "unix")}
"""By digits: a spreadsheet's day numbers, and Unix times."""
_SHORT_YEARS = [
    f"{first}{mark}{second}{mark}%y{time}"
    for first, second in (("%d", "%m"), ("%m", "%d"))
    for mark in "/.-"
    for time in ("", " %H:%M", " %H:%M:%S")
] + ["%d-%b-%y"]


class DateReader:
    """Reads every part under each format that still fits, since only a later one may settle it."""

    def __init__(self, column: str, stated: str | None) -> None:
        self._column, self._example = column, ""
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
                "as a date like the others. Write 2026-03-31, give --date-format, or leave the "
                "column out with --log-columns date=none."
            )
        self._formats = list(read)
        self._parts.append(read)

    def dates(self) -> Dates:
        first, *others = (
            np.concatenate([part[form] if isinstance(part, dict) else part for part in self._parts])
            for form in self._formats or [""]
        )
        if any(not np.array_equal(first, other, equal_nan=True) for other in others):
            choices = " or ".join(f"--date-format '{form}'" for form in self._formats or ())
            raise ItemcastError(
                f"{self._column} holds dates such as {shorten(self._example)}, which could have "
                f"the day or the month first. Give {choices}."
            )
        return first


def parse_since(since: str | date) -> np.datetime64:
    moment = pd.to_datetime(str(since), format="ISO8601", utc=True, errors="coerce")
    if pd.isna(moment):
        raise ItemcastError(f"since is '{shorten(str(since))}'. Write a date as 2026-03-31.")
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
        raise ItemcastError(f"date_format is '{shorten(form)}': {error}") from None


def _plain(moments: "pd.Series[pd.Timestamp] | pd.DatetimeIndex") -> Dates:
    return pd.DatetimeIndex(moments).tz_localize(None).to_numpy().astype("datetime64[s]")
