"""Which unread columns could hold item parameters, and the likeliest role of each."""

import re
from collections import defaultdict

import numpy as np

from itemcast.arrays import FloatArray
from itemcast.bank.item_table import ItemTable
from itemcast.bank.names import MEANINGS, answer_named, is_harmless, is_vague, role_hinted, words
from itemcast.messages import list_all, list_some
from itemcast.tables import column_key
from itemcast.tables.read import UNNAMED

FARTHEST_LOGIT = 10
"""Parameters are typically smaller than this; scale scores, percentages and counts are not."""
_MANY_VALUES = 8
_K_FILE_RECORDS = ("k_design", "item_labels")


def candidates(table: ItemTable) -> list[str]:
    """The unread columns that are not known to be harmless."""
    records = (*_K_FILE_RECORDS, "cap") if "k_design" in table.columns else _K_FILE_RECORDS
    return [
        column
        for column in table.unread
        if column not in records
        and (not is_harmless(column) or _has_parameter_values(table, column))
        and not _describes_an_answer(table, column)
        and not _is_unnamed_error(table, column)
        and not ("scale" in table.chosen and table.holds_scales(column))
        and (table.holds_fractions(column) or _hints_at_whole_numbers(table, column))
    ]


def _has_parameter_values(table: ItemTable, column: str) -> bool:
    """Whether a vaguely named column, such as p or weight, looks like asymptotes or slopes."""
    parts = set(words(column))
    if not is_vague(column) or parts & {"k", "r", "pb", "it", "correct", "fit", "id", "code"}:
        return False
    values = table.values(column)
    if parts & {"level", "point"} and (table.was_read("b1") or (values < 0).any()):
        return True
    if values.size < 2 or values.min() < 0:
        return False
    if parts & {"weight", "wt"} and values.max() > 1:
        return len(set(values.tolist())) >= _MANY_VALUES
    role = _role_by_values(values)
    return role == "d" or (role == "c" and "cap" not in parts and float(np.median(values)) <= 1 / 3)


def _describes_an_answer(table: ItemTable, column: str) -> bool:
    """`pC` is the share who chose C only beside the other options' shares, which add up."""
    if not (answer := answer_named(column)):
        return False
    options = {
        named[1]: other
        for other in table.unread
        if (named := answer_named(other)) and named[0] == answer[0]
    }
    if not options.keys() >= {"a", "b", "c"}:
        return False
    shares = np.nan_to_num([table.peek(other) for other in options.values()], posinf=0)
    totals = shares.sum(axis=0) / (100 if shares.max() > 10 else 1)
    return answer[0] != "p" or bool(shares.min() >= 0 and totals.max() <= 1.05)


def _hints_at_whole_numbers(table: ItemTable, column: str) -> bool:
    """Guessing in percent, or slopes of 1 and 2, under a name that is more than a letter."""
    values = table.values(column)
    worded = len(re.sub(r"[\W\d_]", "", column)) > 3 or bool(re.search("%|100", column))
    hinted = worded and role_hinted(column) in ("a", "c", "d", "slip")
    is_threshold = re.fullmatch(r"thr[a-z]*\d+", column_key(column))
    return values.size > 0 and bool(is_threshold or (hinted and values.max() > 1))


def _is_unnamed_error(table: ItemTable, column: str) -> bool:
    """Printed tables put each estimate's standard error after it, under the same heading."""

    def unnamed(place: int) -> bool:
        return any(map(UNNAMED.fullmatch, table.columns[place : place + 1]))

    estimates = [
        place for place, name in enumerate(table.columns) if table.used.get(name) in ("a", "b")
    ]
    place = table.columns.index(column)
    return (
        unnamed(place)
        and table.columns[place - 1] in table.used
        and len(estimates) == 2
        and all(unnamed(estimate + 1) for estimate in estimates)
    )


def likeliest_role(table: ItemTable, column: str) -> str:
    return role_hinted(column) or _role_by_values(table.values(column))


def _role_by_values(values: FloatArray) -> str:
    low, middle, high = np.quantile(values, [0, 0.5, 1])
    if low >= 0 and middle <= 0.5 and high < 0.65:
        return "c"
    if low > 0.5 and middle >= 0.85 and high <= 1:
        return "d"
    return "a" if np.mean(values > 0) >= 0.95 else "b"


def likely_roles(table: ItemTable, columns: list[str], wanted: list[str]) -> dict[str, str]:
    """A column for each wanted role that has a likely one. "b1" asks for thresholds too."""
    series = _series(table, columns) if "b1" in wanted else []
    guessed: dict[str, str] = {}
    rest = [column for column in columns if column not in series]
    for column in sorted(rest, key=lambda name: role_hinted(name) is None):
        role = likeliest_role(table, column)
        if role == "a" and (role in guessed or role not in wanted) and not role_hinted(column):
            role = "b"
        if role in wanted:
            guessed.setdefault(role, column)
    ordered = {role: guessed[role] for role in MEANINGS if role in guessed}
    return ordered | {f"b{place}": column for place, column in enumerate(series, start=1)}


def _series(table: ItemTable, columns: list[str]) -> list[str]:
    """Columns that seem to be thresholds: they share a stem, sum to 0, or rise."""
    located = [column for column in columns if role_hinted(column) in (None, "b")]
    stems = defaultdict(list)
    for column in located:
        stems[re.sub(r"(?<!\d)\d{1,2}(?!\d)", "#", column_key(column))].append(column)
    for stem, series in stems.items():
        if len(series) > 1 and len(stem) > 2 and not re.fullmatch(r"column#|unnamed:#|var#", stem):
            return series
    for start in range(len(located) - 1):
        series = located[start:]
        steps = np.nan_to_num([table.peek(column) for column in series], nan=np.nan, posinf=np.nan)
        if (np.abs(np.nansum(steps, axis=0)) < 0.02).all():
            return series
        if not (np.diff(steps, axis=0) <= 0).any():
            return [] if _role_by_values(table.values(series[-1])) in ("c", "d") else series
    return []


def suggest_roles(
    table: ItemTable, roles: dict[str, str], ids: dict[str, str] | None = None
) -> str:
    """Suggest these roles "if x is the location and y, z are category parameters"."""
    steps = [_called(column) for role, column in roles.items() if role not in MEANINGS]
    parts = [f"{_called(name)} is {MEANINGS[r]}" for r, name in roles.items() if r in MEANINGS]
    if steps:
        parts.append(f"{list_some(steps)} {'are' if steps[1:] else 'holds'} category parameters")
    return f"{table.suggest((ids or {}) | roles)} if {list_all(parts)}"


def _called(column: str) -> str:
    return f"column {column}" if column.isdecimal() else list_some([column or "the unnamed column"])
