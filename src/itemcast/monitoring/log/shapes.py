"""What a log's columns look like, where their names don't say what they hold."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from itemcast.arrays import IndexArray
from itemcast.limits import MAX_LOG_ROWS
from itemcast.monitoring.log.cells import NOT_A_SCORE, read_scores
from itemcast.tables.long import LongTable

_ROWS_SAMPLED = 100_000
_STRAY = 0.1
"""The share of a column's cells that may be unlike the rest."""


def wide_columns(header: Sequence[str], ids: Sequence[str], *, by_numbering: bool) -> list[str]:
    """The columns that are named for items, or else numbered, as item1, item2 and item3 are."""
    known = set(ids)
    named = [name for name in header if name in known and not name.isdecimal()]
    if len(named) > 1 and (by_numbering or 2 * len(named) > len(header)):
        return named
    series = defaultdict(list)
    for name in header:
        series[re.sub(r"\d+", "0", name)].append(name)
    # V1 to V4 are R's names for the columns of a long table with no header.
    numbered = [names for stem, names in series.items() if "0" in stem and stem != "0"]
    longest = max(numbered, key=len, default=[])
    return longest if by_numbering and 2 < len(longest) < len(header) else []


def could_be(role: str, table: LongTable, places: Mapping[str, int], top_score: int) -> list[int]:
    """The unread columns whose values could be positions, or responses."""
    free = [place for place in range(len(table.header)) if place not in places.values()]
    if not free:
        return []
    wanted = [places["id"], places["examinee"], places.get("sitting", places["examinee"]), *free]
    ids, examinees, sittings, *columns = next(table.parts(wanted, MAX_LOG_ROWS, _ROWS_SAMPLED))
    tests = examinees.codes * len(sittings.values) + sittings.codes
    found = []
    for place, cells in zip(free, columns, strict=True):
        values = read_scores(cells)
        rows = values >= 0
        if (values == NOT_A_SCORE).mean() > _STRAY or len(np.unique(values[rows])) < 2:
            continue
        numbers = values[rows].astype(np.intp)
        if role == "position":
            fits = _counts_within(numbers, tests[rows])
        else:
            varies = _varies_within(numbers, tests[rows], ids.codes[rows])
            has_few_codes = len(np.unique(numbers)) <= top_score + 1
            fits = varies and (has_few_codes or (numbers > top_score).mean() <= _STRAY)
        if fits:
            found.append(place)
    return found


def _counts_within(numbers: IndexArray, tests: IndexArray) -> bool:
    """Positions start again in each test, and run on from a low number without repeats."""
    rows = pd.DataFrame({"test": tests, "number": numbers})
    longest = rows["test"].value_counts().max()
    starts_again = numbers.min() <= longest and (numbers > 2 * longest).mean() <= _STRAY
    is_row_number = rows["number"].is_unique and rows["test"].nunique() > 1
    return bool(starts_again and not is_row_number and rows.duplicated().mean() <= _STRAY)


def _varies_within(numbers: IndexArray, *groupings: IndexArray) -> bool:
    """Unlike a trait of the examinee or of the item. Groups of one row can't show it."""
    groups = (pd.Series(numbers).groupby(grouping) for grouping in groupings)
    return all(each.nunique().max() > 1 or each.size().max() == 1 for each in groups)
