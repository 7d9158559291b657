"""Bytes as text. Unicode and Western text are read, and any other encoding must be named.

A bank has too few words for a detector to be trusted with its ids, so it only prompts a question.
"""

import codecs
import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import islice
from pathlib import Path

from itemcast.errors import ItemcastError
from itemcast.messages import shorten, suggest

WESTERN = "cp1252"

_OTHERS = ("cp1250", "cp1251", "cp1254", "cp932", "cp949", "big5hkscs", "gb18030")
_ALPHABETS = ("cp1253", "cp1255", "cp1256", "cp874", "cp866", "koi8-r")
"""These are offered only for text that isn't Western, since short Western words pass for them."""
_WORD = re.compile(rb"(?<![A-Za-z])[A-Za-z]*+(?:[\x80-\xff][@-~]?[A-Za-z]*)+")
"""The second byte of a Chinese or Japanese character may be one of ASCII's."""
_LONE_SYMBOL = re.compile(rb"[A-Za-z]*[\x80-\xbf\xd7\xf7]|\xa0[A-Za-z]*")
_WORDS_SAMPLED = 5000
_ACCENTED = re.compile(rb"[\xc0-\xd6\xd8-\xf6\xf8-\xff]")
_USUAL = "àáâãäåçèéêëìíîïñòóôõöùúûüßÀÁÂÃÄÅÇÈÉÊËÌÍÎÏÑÒÓÔÕÖÙÚÛÜ\xa0–—‘’“”…«»°ºª²€§×".encode(WESTERN)
_BESIDE_PLAIN = re.compile(rb"[A-Za-z][\xc0-\xff]|[\xc0-\xff][a-z]|[\xc0-\xdf][A-Z]{2}")

_named: ContextVar[str | None] = ContextVar("encoding")
"""Unset for the files of a command that has no such setting."""

_WINDOWS_LETTERS = "".join(bytes([n]).decode(WESTERN, "ignore") or chr(n) for n in range(256))
"""Windows reads the five bytes that cp1252 leaves undefined as Latin-1 does, and so did 0.2.0."""


@contextmanager
def text_in(encoding: str | None) -> Iterator[None]:
    """The setting `encoding`, for every file that is read within."""
    try:
        "".encode(encoding or "utf-8")
    except (LookupError, ValueError, TypeError):
        raise ItemcastError(
            f"`encoding` is {shorten(str(encoding))}, which is not known. Give a name such as "
            "cp1252, cp1251, big5, gbk or shift_jis."
        ) from None
    token = _named.set(encoding or _named.get(None))
    try:
        yield
    finally:
        _named.reset(token)


def decode(data: bytes, path: Path) -> str:
    return _decoded(data, encoding_of(data, path)).removeprefix("\ufeff")


def encoding_of(data: bytes, path: Path) -> str:
    """An encoding that can read all of these bytes."""
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    if _fits(data, unicode := "utf-16" if is_utf16 else "utf-8"):
        return unicode
    if is_utf16 or data.startswith(codecs.BOM_UTF8):
        raise ItemcastError(f"{path} is damaged Unicode text. Save it again.")
    if b"\0" in data:
        return WESTERN  # It is no text, as its reader will say.
    if (named := _named.get(None)) and _fits(data, named):
        return named
    found = islice(_WORD.finditer(data), _WORDS_SAMPLED)
    words = list(dict.fromkeys(word[0] for word in found))
    # Only Excel for the Mac ends lines with a lone carriage return.
    western = "mac_roman" if b"\r" in data and b"\n" not in data else WESTERN
    if not named and _is_western(words, western):
        return western
    raise _asking(data, words, path, western)


def _decoded(data: bytes, encoding: str) -> str:
    if codecs.lookup(encoding).name == WESTERN:
        return data.decode("latin-1").translate(_WINDOWS_LETTERS)
    return data.decode(encoding)


def _fits(data: bytes, encoding: str) -> bool:
    try:
        _decoded(data, encoding)
    except UnicodeError:
        return False
    return True


def _likeliest(words: list[bytes], encodings: tuple[str, ...]) -> str | None:
    import chardet

    # Among a bank's numbers, its few words would count for nothing.
    found = chardet.detect(
        b" ".join(words), include_encodings=encodings, no_match_encoding="cp1251"
    )
    return found["encoding"] and codecs.lookup(found["encoding"]).name


def _is_western(words: list[bytes], western: str) -> bool:
    """Western accents stand among plain letters, where another script makes whole words."""
    if all(map(_LONE_SYMBOL.fullmatch, words)):
        return True
    as_windows = [_decoded(word, western).encode(WESTERN, "replace") for word in words]
    accented = [word for word in as_windows if _ACCENTED.search(word)]
    if 2 * sum(1 for word in accented if _BESIDE_PLAIN.search(word)) < len(accented):
        return False
    if accented and b"".join(as_windows).translate(None, _USUAL).isascii():
        return True
    return _likeliest(words, (western, *_OTHERS)) == codecs.lookup(western).name


def _asking(data: bytes, words: list[bytes], path: Path, western: str) -> ItemcastError:
    named, saving = _named.get(""), "save it as CSV UTF-8 or as .xlsx"
    problem = f"{path} is not UTF-8 text"
    if named == "":
        return ItemcastError(f"{problem}, and its letters could be misread. Save it as UTF-8.")
    guess = _likeliest(words, (*_OTHERS, *_ALPHABETS))
    sample = b" ".join(words[:3])
    choices = [
        f"{suggest('encoding', name)} if it holds '{shorten(sample.decode(name, 'replace'))}'"
        for name in dict.fromkeys((guess, "cp1251", western))
        if name and _fits(data, name)
    ]
    problem += f", nor {shorten(named)}" if named else ", and its letters could be misread"
    return ItemcastError(
        f"{problem}. Give {', '.join(choices)}, or another `encoding` such as big5, gbk or "
        f"shift_jis. Or {saving}."
    )
