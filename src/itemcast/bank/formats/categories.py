"""Unread columns that show an item to have other categories than those that were read."""

import re

import numpy as np

from itemcast.arrays import BoolArray, FloatArray
from itemcast.bank.formats.table import MAX_THRESHOLDS, ItemTable, Parameters
from itemcast.bank.model import Model
from itemcast.bank.names import is_harmless, names_a_step, words
from itemcast.messages import shorten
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
_GRADED = r"\bgrm\b|graded ?response|^graded$|samejima"
_PARTIAL_CREDIT = r"\b(g?pcm|gpc|2ppc|rsm)\b|partial ?credit|rating ?scale"
_POLYTOMOUS = rf"{_GRADED}|{_PARTIAL_CREDIT}|pol[yi]tom|likert|\bnrm\b|nominal response"
_SHORT_FORMS = r"^(pc|gr|poly|partial|ordinal|nominal|rating)$"
_ABOUT_SCORING = re.compile(r"type|model|format|scoring|kind|irt")
_TWO_NUMBERS = re.compile(r"\d\D+\d")
_LONGEST_LABEL = 50
_YES = {"1", "y", "yes", "true", "t", "x"}


def refuse_other_categories(table: ItemTable, items: Parameters) -> None:
    if table.chosen.get("categories", "") is None or not (signs := category_signs(table, items)):
        return
    raise table.error(
        f"{'; '.join(signs)}. {_how_to_read(table, items)}, or give "
        f"{table.flag({'categories': None})} if the items have just the categories that were read."
    )


def refuse_unread_lists(table: ItemTable) -> None:
    """For a bank that lacks its thresholds, and may have them all in one cell."""
    if column := _list_column(table):
        raise table.error(
            f"{column} holds lists of numbers. Give {table.flag({'b1': column})} if they are "
            "category parameters."
        )


def category_signs(table: ItemTable, items: Parameters) -> list[str]:
    """A clause for each such column."""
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
    if (column := _list_column(table)) and (read or table.was_read("b")):
        flag = table.flag({**read, f"{stem}{len(read) + 1}": column})
        return f"Give {flag} if {shorten(column)} holds category parameters"
    if read:
        return "Give each item all its thresholds, and its model in a column called model"
    return "Add such items' thresholds in columns b1, b2, …"


def _list_column(table: ItemTable) -> str | None:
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
