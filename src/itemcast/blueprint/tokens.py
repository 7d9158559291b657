"""A condition's words and signs, with R's and Python's spellings made one."""

import re
import unicodedata
from typing import Literal, NamedTuple

from itemcast.errors import ItemcastError
from itemcast.limits import MAX_CONDITION_LENGTH
from itemcast.messages import shorten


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


def tokens_of(condition: str) -> list[Token]:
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
