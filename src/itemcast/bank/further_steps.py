"""An unread column that could hold one more threshold, beside those that were read."""

import re
from collections.abc import Collection

import numpy as np

from itemcast.arrays import FloatArray
from itemcast.bank.formats.candidate_columns import FARTHEST_LOGIT, candidates
from itemcast.bank.formats.table import ItemTable, Parameters
from itemcast.bank.model import Model
from itemcast.bank.names import names_a_step, role_hinted, step_named
from itemcast.messages import list_some

_ROUNDING = 0.011


def refuse_further_steps(table: ItemTable, items: Parameters, suspects: Collection[str]) -> None:
    """The `suspects` could be other parameters, which is likelier unless their names say not."""
    stem, read = table.series_read()
    following = f"{stem}{len(read) + 1}"
    if not read or following in table.chosen:
        return
    if stem != "b" and (items.models == Model.LOGISTIC).all():
        return
    columns = list(read.values())
    found = [c for c in candidates(table) if _could_be_step(table, c, columns, items)]
    found = [c for c in found if c not in suspects or _is_named_so(c, columns)]
    if not found:
        return
    likeliest = [column for column in found if _is_named_so(column, columns)] or found
    readings = [(_with_added(table, columns, likeliest), "so")]
    if len(likeliest) == 1 and 1 <= (number := _number(likeliest[0])) <= len(columns):
        replaced = [*columns[: number - 1], *likeliest, *columns[number:]]
        readings.insert(0, (replaced, f"it replaces {columns[number - 1]}"))
    choices = []
    for series, case in readings:
        roles: dict[str, str | None] = {f"{stem}{n}": c for n, c in enumerate(series, 1)}
        if len(series) == len(columns) and len(found) == 1:
            roles[following] = None
        choices.append(f"{table.flag(roles)} if {case}")
    choices.append(f"{table.flag({**read, following: None})} if not")
    raise table.error(
        f"{list_some(found)} could hold further category parameters. Give {', or '.join(choices)}."
    )


def _could_be_step(table: ItemTable, column: str, read: list[str], items: Parameters) -> bool:
    named = step_named(column)
    if named and named[1] <= len(read) and "b1" in table.chosen:
        return False  # One of a second set, which the user passed over.
    if _stem(column) in map(_stem, read):
        return True
    numbers = table.peek(column)
    filled = np.nan_to_num(numbers, posinf=1) != 0
    stepped = items.models != Model.LOGISTIC
    if not stepped.any():
        stepped = ~(items.c > 0)
    rows = filled & stepped
    if not rows.any() or np.median(np.abs(table.values(column))) >= FARTHEST_LOGIT:
        return False
    if (np.abs(numbers - np.nanmean(items.steps, axis=1))[rows] <= _ROUNDING).all():
        return False
    if _is_named_so(column, read):
        return True
    if (filled & ~stepped).any() or role_hinted(column) in ("a", "slip"):
        return False
    ordered = (items.models[rows] == Model.GRADED).all() and np.isfinite(numbers[rows]).all()
    return not ordered or _place(table, column, read) is not None


def _is_named_so(column: str, read: list[str]) -> bool:
    hints = role_hinted(column) in ("b", "intercept") and bool(re.search(r"[\d_]", column))
    return hints or names_a_step(column) or _stem(column) in map(_stem, read)


def _stem(column: str) -> str:
    return re.sub(r"\d+", "#", column)


def _number(column: str) -> int:
    return int(match[0]) if (match := re.search(r"(?<!\d)\d\d?(?!\d)", column)) else -1


def _with_added(table: ItemTable, read: list[str], further: list[str]) -> list[str]:
    series = list(read)
    for column in sorted(further, key=_number):
        place = 0 if _number(column) == 0 else None
        if _number(column) < 0:
            place = _place(table, column, series)
        series.insert(len(series) if place is None else place, column)
    return series


def _place(table: ItemTable, column: str, read: list[str]) -> int | None:
    """Where a column would stand among ordered thresholds, if nearly all items agree on it."""
    first = 1 if table.series_read()[0] == "par" else 0
    sign = -1 if table.was_read("intercept1") else 1
    numbers = table.peek(column)
    rows = np.isfinite(numbers) & (numbers != 0)
    if not rows.any():
        return None
    steps: FloatArray = np.column_stack([table.peek(name) for name in read[first:]])[rows]
    below = (sign * steps < sign * numbers[rows, None]).sum(axis=1)
    if np.mean(below == np.isfinite(steps).sum(axis=1)) >= 0.9:
        return len(read)
    commonest = int(np.bincount(below).argmax())
    return first + commonest if np.mean(below == commonest) >= 0.9 else None
