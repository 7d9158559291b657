"""What a condition's signs do. As in R, a truth is 1, 0, or NaN where a blank leaves it open."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from itemcast.arrays import FloatArray
from itemcast.blueprint.attributes import Column
from itemcast.errors import ItemcastError
from itemcast.messages import shorten
from itemcast.tables.columns import TRUTHS, parse_number


class Constant(NamedTuple):
    text: str
    number: float | None
    """NaN for NA, and None for text that is no number."""

    @classmethod
    def of(cls, text: str) -> "Constant":
        return cls(text, parse_number(TRUTHS.get(text.casefold(), text)))


Value = Column | Constant | FloatArray

COMPARISONS = {
    **{"==": np.equal, "!=": np.not_equal, "<": np.less, "<=": np.less_equal},
    **{">": np.greater, ">=": np.greater_equal},
}


def numbers(value: Value) -> FloatArray:
    if isinstance(value, Column):
        return value.as_numbers()
    if not isinstance(value, Constant):
        return value
    if value.number is None:
        raise ItemcastError(f"it needs a number in place of '{shorten(value.text)}'.")
    return np.array(value.number)


def truth(value: Value) -> FloatArray:
    # DOK == 1 | 2 is true of everything in R, which is never what was meant.
    if not isinstance(value, Constant) and not _is_text(value):
        found = numbers(value)
        if ((found == 0) | (found == 1) | np.isnan(found)).all():
            return found
    raise ItemcastError(
        "each part of the condition must be true or false, such as DOK == 1 or DOK %in% c(1, 2)."
    )


def both(left: FloatArray, right: FloatArray) -> FloatArray:
    return np.where((left == 0) | (right == 0), 0.0, left * right)


def either(left: FloatArray, right: FloatArray) -> FloatArray:
    return 1 - both(1 - left, 1 - right)


def missing(value: Value) -> FloatArray:
    blank = value.missing() if isinstance(value, Column) else np.isnan(numbers(value))
    return blank.astype(float)


def compare(left: Value, sign: str, right: Value) -> FloatArray:
    if sign in ("==", "!=") and (_is_text(left) or _is_text(right)):
        equal = _same_text(left, right) if _is_text(left) else _same_text(right, left)
        return equal if sign == "==" else 1 - equal
    one, other = numbers(left), numbers(right)
    for column, constant in ((left, right), (right, left)):
        if sign in ("==", "!=") and isinstance(column, Column) and isinstance(constant, Constant):
            column.refuse_codes(numbers(constant)[None])
    return np.where(np.isnan(one) | np.isnan(other), np.nan, COMPARISONS[sign](one, other))


def among(value: Value, choices: Sequence[Constant]) -> FloatArray:
    if isinstance(value, Column) and value.numbers is None:
        return value.among([choice.text for choice in choices]).astype(float)
    found, wanted = numbers(value), np.array([numbers(choice) for choice in choices])
    if isinstance(value, Column):
        value.refuse_codes(wanted)
    return (np.isin(found, wanted) | (np.isnan(found) & np.isnan(wanted).any())) * 1.0


def _is_text(value: Value) -> bool:
    return isinstance(value, Column) and value.numbers is None


def _same_text(column: Value, other: Value) -> FloatArray:
    assert isinstance(column, Column)
    if isinstance(other, Column):
        return np.equal(column.cells, other.cells) * 1.0
    if not isinstance(other, Constant):
        return compare(column.as_numbers(), "==", other)
    equal = column.among([other.text])
    return np.where(column.holding(["NA"]) & ~equal, np.nan, equal)
