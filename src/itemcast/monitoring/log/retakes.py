"""Tells an examinee's tests apart in a log that has no column for the sitting, and numbers them."""

import numpy as np
import pandas as pd

from itemcast.arrays import BoolArray, IntArray
from itemcast.limits import MAX_SITTINGS
from itemcast.messages import counted
from itemcast.monitoring.log.cells import TextCodes
from itemcast.monitoring.log.rows import NO_POSITION, Rows
from itemcast.tables import column_key
from itemcast.tables.long import Cells

_COUNTERS = ("sitting", "attempt")
"""Other columns, such as session, may number the occasions on which anyone was tested."""
_BETWEEN_TESTS = 12 * 3600


def split_retakes(rows: Rows, longest: int | None) -> list[str]:
    """Give the rows a sitting where positions start again or, without them, where days differ."""
    if "sitting" in rows or ("position" not in rows and ("date" not in rows or not longest)):
        return []
    who = rows["examinee"]
    if "position" in rows:
        keys = np.sort((who.astype(np.int64) << 32) + rows["position"] + 1)
        again = keys[1:][(keys[1:] == keys[:-1]) & (keys[1:] % 2**32 > 0)] >> 32
        places = np.flatnonzero(np.isin(who, again) & (rows["position"] != NO_POSITION))
    else:
        places = np.flatnonzero(np.bincount(who)[who] > longest)
    roles = [role for role in ("examinee", "position", "id", "response") if role in rows]
    table = pd.DataFrame({role: rows[role][places] for role in roles}, index=places)
    table["date"] = rows["date"][places].view(np.int64) if "date" in rows else 0
    earlier = _by_position(table) if "position" in rows else _by_day(table)
    earlier = earlier[earlier.groupby(table["examinee"]).transform("max") < MAX_SITTINGS]
    if not earlier.any():
        return []
    codes = np.zeros(len(rows), np.intp)
    codes[earlier.index] = earlier
    rows.names["sitting"] = names = TextCodes()
    rows.values["sitting"] = names(Cells(pd.RangeIndex(1, codes.max() + 2).astype(str), codes))
    people = counted(len(np.unique(who[codes > 0])), "examinee")
    how = "positions that start again" if "position" in rows else "their dates"
    return [f"No column gives the sitting, so the tests of {people} were told apart by {how}."]


def _by_day(table: pd.DataFrame) -> "pd.Series[int]":
    table = table.sort_values("date")
    is_start = table.groupby("examinee")["date"].diff() >= _BETWEEN_TESTS
    return is_start.astype(int).groupby(table["examinee"]).cumsum()


def _by_position(table: pd.DataFrame) -> "pd.Series[int]":
    """By row: the tests before its own. One date's rows may be in any order, or hold two tests."""
    # Exports that overlap repeat rows, which is no retake.
    distinct = table.drop_duplicates(table.columns.drop("date"))
    clashing = distinct["examinee"][distinct.duplicated(["examinee", "position"])]
    table, found = table[table["examinee"].isin(clashing)], []
    for order in (["date", "position"], ["date"]):
        table = table.sort_index().sort_values(order, kind="stable")
        who, position = table["examinee"], table["position"]
        before = table.groupby("examinee").shift()
        step = position - before["position"]
        is_start = (step < 0) & (position == position.groupby(who).transform("min"))
        is_odd = (step <= 0) & ~is_start & (table[before.columns] != before).any(axis=1)
        is_unclear = is_odd.groupby(who).transform("any")
        found.append(is_start.groupby(who).cumsum()[~is_unclear])
        table = table[is_unclear]
    return pd.concat(found)


def sitting_numbers(rows: Rows, firsts: IntArray) -> tuple[IntArray, BoolArray]:
    """By test: which of its examinee's it is, from 1, and whether the log lacks an earlier one."""
    who = rows["examinee"][firsts]
    numbers = seen = pd.Series(who).groupby(who).cumcount().to_numpy(np.int64) + 1
    if column_key(rows.columns.get("sitting", "")).startswith(_COUNTERS):
        labels = pd.to_numeric(pd.Series(rows.names["sitting"].texts), errors="coerce")
        if labels.dropna().isin(range(1, 2 * MAX_SITTINGS + 1)).all():
            stated = labels.fillna(1).to_numpy(np.int64)[rows["sitting"][firsts]]
            numbers = np.maximum(seen, stated)
    return numbers.astype(np.int64), numbers > seen
