"""Unread columns that hold a further threshold, or show that an item has other categories."""

import re
from collections.abc import Collection

import numpy as np

from itemcast.arrays import BoolArray, FloatArray
from itemcast.bank.ambiguity.candidates import FARTHEST_LOGIT, candidates
from itemcast.bank.item_table import MAX_THRESHOLDS, ItemTable, Parameters
from itemcast.bank.model import Model
from itemcast.bank.names import is_harmless, names_a_step, role_hinted, step_named, words
from itemcast.messages import list_some, shorten
from itemcast.tables import column_key
from itemcast.tables.notations import parse_list

_HOW_MANY = r"(n|nr|no|num|number|#)(of)?"
_CATEGORY_COUNT = re.compile(
    rf"({_HOW_MANY})?(item|score|response|resp)?(cats|categories)|"
    rf"{_HOW_MANY}(score|response|resp)?(cat|categ|category|kat|levels|scores)|"
    r"(cat|category|categories)(count|n)|scorelevels"
)
_TOP_SCORE = re.compile(
    r"(item)?((max|maximum|top|highest|full|possible|total)(item|raw|possible)?(points?|pts|marks?)|"
    r"(max|maximum|top|highest|full|possible)(item|raw|possible)?(score|cat|category|credit)?|"
    rf"(score|points?|pts|marks?)(max|maximum|possible|range|points)|({_HOW_MANY})?"
    r"(points|pts|marks|steps|thresholds)|pointvalue|scores|scoring)"
)
_GRADED = r"\bgrm(generali[sz]ed)?\b|graded ?response|^graded$|samejima"
_PARTIAL_CREDIT = r"\b(g?pcm(generali[sz]ed)?|gpc|2ppc|rsm)\b|partial ?credit|rating ?scale"
_POLYTOMOUS = rf"{_GRADED}|{_PARTIAL_CREDIT}|pol[yi]tom|likert|\bnrm\b|nominal response"
_SHORT_FORMS = r"^(pc|gr|poly|partial|ordinal|nominal|rating)$"
_ABOUT_SCORING = re.compile(r"type|model|format|scoring|kind|irt")
_TWO_NUMBERS = re.compile(r"\d\D+\d")
_LONGEST_LABEL = 50
_YES = {"1", "y", "yes", "true", "t", "x"}
_ROUNDING = 0.011


def refuse_other_categories(table: ItemTable, items: Parameters) -> None:
    if table.chosen.get("categories", "") is None or not (signs := category_signs(table, items)):
        return
    raise table.error(
        f"{'; '.join(signs)}. {_how_to_read(table, items)}, or give "
        f"{table.suggest({'categories': None})} if the items have just the categories that were "
        "read."
    )


def category_signs(table: ItemTable, items: Parameters) -> list[str]:
    """A clause for each unread column that contradicts the categories that were read."""
    tops = np.isfinite(items.steps).sum(axis=1)
    signs = []
    for column in table.unread:
        # An item that can be guessed is right or wrong, whatever its options or its points.
        faulty = ~(items.c > 0) & (
            _lists(table, column)
            | _miscounted(table, column, tops)
            | _other_model(table, column, items)
        )
        if faulty.any():
            row = int(faulty.argmax())
            kind = "graded" if items.models[row] == Model.GRADED else "partial credit"
            read = f"{kind} with {tops[row] + 1} categories" if tops[row] > 1 else "right or wrong"
            signs.append(
                f"{shorten(column)} is '{shorten(table.cells[column].iloc[row])}' for item "
                f"{shorten(table.ids[row])}, which was read as {read}"
            )
    return signs


def _how_to_read(table: ItemTable, items: Parameters) -> str:
    stem, read = table.series_read()
    if (column := list_column(table)) and (read or table.was_read("b")):
        listed = table.suggest({**read, f"{stem}{len(read) + 1}": column})
        return f"Give {listed} if {shorten(column)} holds category parameters"
    if read:
        return "Give each item all its thresholds, and its model in a column called model"
    return "Add such items' thresholds in columns b1, b2, …"


def list_column(table: ItemTable) -> str | None:
    """The unread column, if any, that could list an item's thresholds in each cell."""
    found = [column for column in table.unread if _lists(table, column).any()]
    return max(found, key=names_a_step, default=None)


def _lists(table: ItemTable, column: str) -> BoolArray:
    """The cells that hold several numbers, other than whole-number codes."""
    listed = np.zeros(len(table), dtype=bool)
    text = np.isinf(table.peek(column))
    if not text.any() or is_harmless(column):
        return listed
    cells, named = table.cells[column].tolist(), names_a_step(column)
    found = {cell for cell in set(cells) if _is_list(cell, named)}
    return np.array([cell in found for cell in cells])


def _is_list(cell: str, named: bool) -> bool:
    if not _TWO_NUMBERS.search(cell):
        return False
    if named and len(re.findall(r"\d[.,]\d", cell)) > 1:
        return True
    numbers = parse_list(cell) or []
    return len(numbers) > 1 and (named or any(number % 1 or number < 0 for number in numbers))


def _miscounted(table: ItemTable, column: str, tops: np.ndarray) -> BoolArray:
    key = column_key(column)
    counts_categories = bool(_CATEGORY_COUNT.fullmatch(key))
    if not counts_categories and not _TOP_SCORE.fullmatch(key):
        return np.zeros(len(table), dtype=bool)
    stated = _highest_numbers(table, column) - counts_categories
    is_count = not (stated % 1 > 0).any() and not (stated > MAX_THRESHOLDS).all()
    return np.asarray(is_count & (stated >= 1) & (stated != tops))


def _highest_numbers(table: ItemTable, column: str) -> FloatArray:
    """2 for each of 2, 0-2, 0/1/2 and 2 points."""
    numbers, cells = table.peek(column).copy(), table.cells[column].tolist()
    for row in np.flatnonzero(np.isinf(numbers)):
        numbers[row] = max(map(int, re.findall(r"\d{1,3}", cells[row])), default=np.nan)
    return numbers


def _other_model(table: ItemTable, column: str, items: Parameters) -> BoolArray:
    """The cells that name a polytomous model, or say yes to one, which the item doesn't have."""
    faulty = np.zeros(len(table), dtype=bool)
    cells, heading = table.cells[column].tolist(), " ".join(words(column))
    says_yes = re.search(_POLYTOMOUS, heading.removeprefix("is "))
    if not says_yes and not np.isinf(table.peek(column)).any():
        return faulty
    polytomous = f"{_POLYTOMOUS}|{_SHORT_FORMS}" if _ABOUT_SCORING.search(heading) else _POLYTOMOUS
    labels = {
        cell: re.sub(r"[\W_]+", " ", heading if says_yes and cell.lower() in _YES else cell).lower()
        for cell in set(cells)
        if len(cell) <= _LONGEST_LABEL
    }
    for model, pattern in (
        (Model.LOGISTIC, polytomous),
        (Model.GRADED, _PARTIAL_CREDIT.removesuffix("|rating ?scale")),
        (Model.PARTIAL_CREDIT, _GRADED),
    ):
        search = re.compile(pattern).search
        if named := {cell for cell, label in labels.items() if search(label.removeprefix("is "))}:
            faulty |= (items.models == model) & np.array([cell in named for cell in cells])
    return faulty


def refuse_further_thresholds(
    table: ItemTable, items: Parameters, suspects: Collection[str]
) -> None:
    """`suspects` could be other parameters, and count here only if named like thresholds."""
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
        readings.insert(0, (replaced, f"it replaces {shorten(columns[number - 1])}"))
    choices = []
    for series, case in readings:
        roles: dict[str, str | None] = {f"{stem}{n}": c for n, c in enumerate(series, 1)}
        if len(series) == len(columns) and len(found) == 1:
            roles[following] = None
        choices.append(f"{table.suggest(roles)} if {case}")
    choices.append(f"{table.suggest({**read, following: None})} if not")
    raise table.error(f"{list_some(found)} could hold further category parameters", *choices)


def _could_be_step(table: ItemTable, column: str, read: list[str], items: Parameters) -> bool:
    named = step_named(column)
    if named and named[1] <= len(read) and "b1" in table.chosen:
        return False  # One of a second set, which the user passed over.
    if _stem(column) in map(_stem, read):
        return True
    numbers = table.peek(column)
    filled = table.filled(column)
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
