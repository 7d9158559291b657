"""Conditions, in R's spelling or Python's. They are parsed here, and never run as code."""

import re
import unicodedata
from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

from itemcast.arrays import FloatArray
from itemcast.blueprint.attributes import Attributes
from itemcast.blueprint.comparisons import (
    COMPARISONS,
    Constant,
    Value,
    among,
    both,
    compare,
    either,
    missing,
    numbers,
    truth,
)
from itemcast.errors import ItemcastError
from itemcast.limits import MAX_CONDITION_DEPTH, MAX_CONDITION_LENGTH
from itemcast.messages import shorten

_FUNCTIONS: dict[str, Callable[[Value], FloatArray]] = {
    **dict.fromkeys(("is.na", "isna", "isnull", "isnan"), missing),
    **dict.fromkeys(("notna", "notnull"), lambda value: 1 - missing(value)),
    "abs": lambda value: np.abs(numbers(value)),
}
_ARITHMETIC = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide}
_CLOSING = {"(": ")", "[": "]", "{": "}"}
_BLANK_WORDS = ("na", "nan", "none")


class Token(NamedTuple):
    kind: Literal["number", "text", "name", "sign", "end"]
    text: str


_TOKEN = re.compile(
    r"""\s*(?:
        (?P<number>(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?)l?(?![\w.])
      | (?P<text>"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[“„][^“”]*[“”]|‘[^’]*’)
      | `(?P<quoted>[^`]+)`
      | (?P<name>\w[\w.]*)
      | (?P<sign>%in%|&&|\|\||[=!<>]=|<>|[-−+*/<>=!~&|(),:\[\]{}≤≥≠])
    )""",
    re.VERBOSE | re.IGNORECASE,
)
_SAME_SIGN = {
    **{"&&": "&", "and": "&", "||": "|", "or": "|", "~": "!", "not": "!", "%in%": "in"},
    **{"in": "in", "is": "is", "=": "==", "<>": "!=", "≠": "!=", "≤": "<=", "≥": ">=", "−": "-"},
}


def _tokens_of(condition: str) -> list[Token]:
    if len(condition) > MAX_CONDITION_LENGTH:
        raise ItemcastError(
            f"the condition has more than {MAX_CONDITION_LENGTH:,} characters, which is the "
            "limit. Mark those items in a column, and name that."
        )
    text = unicodedata.normalize("NFC", condition).strip()
    tokens, at = [], 0
    while at < len(text):
        found = _TOKEN.match(text, at)
        if found is None:
            raise ItemcastError(
                f"can't read the condition from {shorten(text[at:].strip())}. "
                "Check its quotes and signs."
            )
        tokens.append(_token(found))
        at = found.end()
    return [*tokens, Token("end", "")]


def _token(found: re.Match[str]) -> Token:
    if found["number"]:
        return Token("number", found["number"])
    if found["text"]:
        return Token("text", re.sub(r"\\(.)", r"\1", found["text"][1:-1]).strip())
    if found["quoted"]:
        return Token("name", found["quoted"])
    word = found["name"] or found["sign"]
    if found["sign"] or word.lower() in _SAME_SIGN:
        return Token("sign", _SAME_SIGN.get(word.lower(), word))
    return Token("name", word)


def evaluate(condition: str, attributes: Attributes) -> FloatArray:
    """For each row: 1 if it matches, 0 if not, and NaN if a blank leaves that open."""
    parser = _Parser(_tokens_of(condition), attributes)
    with np.errstate(all="ignore"):
        value = parser.alternatives()
    parser.expect("")
    return np.broadcast_to(truth(value), len(attributes))


class _Parser:
    """One method for each level of precedence, the loosest first. They are R's."""

    def __init__(self, tokens: list[Token], attributes: Attributes) -> None:
        self._left = tokens[::-1]
        self._attributes = attributes
        self._depth = 0

    def alternatives(self) -> Value:
        self._depth += 1
        if self._depth > MAX_CONDITION_DEPTH + 1:
            raise ItemcastError(
                f"the condition nests more than {MAX_CONDITION_DEPTH} deep, which is the limit."
            )
        value = self._conjunction()
        while self._take("|"):
            value = either(truth(value), truth(self._conjunction()))
        self._depth -= 1
        return value

    def _conjunction(self) -> Value:
        value = self._negation()
        while self._take("&"):
            value = both(truth(value), truth(self._negation()))
        return value

    def _negation(self) -> Value:
        negations = 0
        while self._take("!"):
            negations += 1
        value = self._comparison()
        return 1 - truth(value) if negations % 2 else value

    def _comparison(self) -> Value:
        left = self._sum()
        if self._take("is"):
            negated = self._take("!")
            if self._left[-1].text.lower() not in _BLANK_WORDS:
                raise self._unexpected("None")
            self._left.pop()
            return 1 - missing(left) if negated else missing(left)
        if self._take("!"):
            self.expect("in")
            return 1 - among(left, self._choices())
        if self._take("in"):
            return among(left, self._choices())
        chain = None
        while sign := self._take(*COMPARISONS):
            right = self._sum()
            link = compare(left, sign, right)
            chain, left = link if chain is None else both(chain, link), right
        return left if chain is None else chain

    def _sum(self) -> Value:
        return self._arithmetic(("+", "-"), lambda: self._arithmetic(("*", "/"), self._signed))

    def _arithmetic(self, signs: tuple[str, str], operand: Callable[[], Value]) -> Value:
        value = operand()
        while sign := self._take(*signs):
            value = _ARITHMETIC[sign](numbers(value), numbers(operand()))
        return value

    def _signed(self) -> Value:
        if self._take("-", "+") != "-":
            return self._atom()
        value = self._atom()
        if isinstance(value, Constant):
            return Constant(f"-{value.text}", -float(numbers(value)))
        return -numbers(value)

    def _atom(self) -> Value:
        if self._take("("):
            return self._closed(self.alternatives())
        if self._left[-1].kind in ("sign", "end"):
            raise self._unexpected("a column, a number or text")
        kind, text = self._left.pop()
        if kind != "name":
            return Constant.of(text)
        if self._take("("):
            return self._call(text)
        if text not in self._attributes and text.lower() in ("true", "false", *_BLANK_WORDS):
            return Constant.of("NA" if text.lower() in _BLANK_WORDS else text)
        return self._attributes[text]

    def _call(self, name: str) -> Value:
        """A function, or a column's method as in pandas."""
        if name.lower() in _FUNCTIONS:
            return self._closed(_FUNCTIONS[name.lower()](self.alternatives()))
        column, _, method = name.rpartition(".")
        if column and method.lower() == "isin":
            return self._closed(among(self._attributes[column], self._choices()))
        if column and method.lower() in _FUNCTIONS:
            return self._closed(_FUNCTIONS[method.lower()](self._attributes[column]))
        if name.lower() == "c":
            raise ItemcastError("a list goes after %in%, as in DOK %in% c(1, 2).")
        raise ItemcastError(
            f"a condition can't use {shorten(name)}(). Its functions are is.na and abs; "
            "put anything else in a column."
        )

    def _choices(self) -> list[Constant]:
        if self._left[-1] in (Token("name", "c"), Token("name", "C")):
            self._left.pop()
        bracket = self._take(*_CLOSING)
        choices = self._range()
        while bracket and self._take(",") and self._left[-1] != Token("sign", _CLOSING[bracket]):
            choices += self._range()
            self._limit(len(choices))
        if bracket:
            self.expect(_CLOSING[bracket])
        return choices

    def _range(self) -> list[Constant]:
        """One value, or R's whole numbers from:to."""
        first = self._constant()
        if not self._take(":"):
            return [first]
        low, high = sorted(float(numbers(end)) for end in (first, self._constant()))
        if not low.is_integer() or not high.is_integer():
            raise ItemcastError("a range such as 1:4 needs whole numbers.")
        self._limit(high - low)
        return [Constant(str(number), number) for number in range(int(low), int(high) + 1)]

    def _constant(self) -> Constant:
        if self._left[-1] != Token("sign", "("):
            value = self._signed()
            if isinstance(value, Constant):
                return value
        raise ItemcastError("a list holds only numbers, and text in quotes.")

    def _limit(self, values: float) -> None:
        if values > MAX_CONDITION_LENGTH:
            raise ItemcastError(f"a list has more than {MAX_CONDITION_LENGTH:,} values. Use <.")

    def _closed(self, value: Value) -> Value:
        self.expect(")")
        return value

    def _take(self, *signs: str) -> str | None:
        kind, text = self._left[-1]
        return self._left.pop().text if kind in ("sign", "end") and text in signs else None

    def expect(self, sign: str) -> None:
        if self._take(sign) is None:
            raise self._unexpected(sign or "&, | or the end")

    def _unexpected(self, wanted: str) -> ItemcastError:
        kind, text = self._left[-1]
        found = "ends" if kind == "end" else f"has '{shorten(text)}'"
        advice = " Numbers in it take a decimal point." if text == "," else ""
        return ItemcastError(f"the condition {found} where it needs {wanted}.{advice}")
