"""From a log's cells to numbers, one part of a column at a time."""

from itertools import repeat

import numpy as np
from numpy.typing import NDArray

from itemcast.arrays import BoolArray, FloatArray
from itemcast.errors import ItemcastError
from itemcast.messages import shorten
from itemcast.monitoring.log.model import UNANSWERED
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


class Names:
    """Numbers the distinct texts of a column, over all its parts."""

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
