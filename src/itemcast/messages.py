"""The parts that messages share: settings, counts, lists, and users' own text.

A message names a setting as a Python keyword in backticks, alone or with the value to try:
`stop_se` or `max_exposure=0.3`. The command line and the pages spell both as flags.
"""

import ast
import re
import shlex
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping
from difflib import get_close_matches
from os import PathLike, fspath
from typing import Any

_SETTING = re.compile(r"(?<![\w/])`(?P<name>[a-z][a-z0-9_]*)(?:=(?P<value>[^`\n]+))?`(?!\.?\w)")
_NO_VALUE = ...
_PLAIN_WORD = re.compile(r"[\w+=:,./-]+", re.ASCII)
_LIVE_IN_DOUBLE_QUOTES = re.compile(r'[$`"!]|\\(?:\\|$)', re.MULTILINE)

TOGETHER = " together with "
"""Joins settings that make one suggestion."""


def suggest(name: str, value: Any) -> str:
    """A setting with a value to try, as a message writes it.

    >>> suggest("columns", {"c": "Guess"})
    "`columns={'c': 'Guess'}`"
    """
    literal = repr(fspath(value) if isinstance(value, PathLike) else value).replace("`", r"\x60")
    return f"`{name}={literal}`"


def settings_in(message: str) -> Iterator[tuple[str, Any]]:
    """Each setting that the message names, with its suggested value or else `...`."""
    return (_read(match) for match in _SETTING.finditer(message))


def suggestions_in(message: str) -> list[dict[str, Any]]:
    """The alternatives that the message offers, each as keywords.

    >>> suggestions_in("Give `scale=1`, or `offsets='plus'` together with `model='graded'`.")
    [{'scale': 1}, {'offsets': 'plus', 'model': 'graded'}]
    """
    found: list[dict[str, Any]] = []
    end = None
    for match in _SETTING.finditer(message):
        name, value = _read(match)
        if value is not _NO_VALUE:
            if end is None or message[end : match.start()] != TOGETHER:
                found.append({})
            found[-1][name], end = value, match.end()
    return found


def with_flags(message: str) -> str:
    """The message as the command line words it.

    >>> with_flags("Give `max_exposure=0.3`, or lower `length`.")
    'Give --max-exposure 0.3, or lower --length.'
    """
    return _SETTING.sub(lambda match: as_flag(*_read(match)), message)


def as_flag(name: str, value: Any = _NO_VALUE) -> str:
    """A keyword as a flag, ready to paste into a shell."""
    flag = name.replace("_", "-")
    if value is _NO_VALUE or isinstance(value, bool):
        return f"--no-{flag}" if value is False else f"--{flag}"
    if isinstance(value, Mapping):
        value = ",".join(f"{key}={_joined(part)}" for key, part in value.items())
    words = value if isinstance(value, list | tuple) else [value]
    return as_command([f"--{flag}", *("none" if word is None else str(word) for word in words)])


def as_command(words: Iterable[str]) -> str:
    """The words, quoted so that this system's shell, sh or cmd.exe, takes each for text.

    The two get the same line, unless a word holds a sign that only one of them acts on.

    >>> as_command(["itemcast", "calibrate", "R&D bank.csv"])
    'itemcast calibrate "R&D bank.csv"'
    """
    quote = _for_cmd if sys.platform == "win32" else _for_sh
    return " ".join(word if _PLAIN_WORD.fullmatch(word) else quote(word) for word in words)


def _for_sh(word: str) -> str:
    return shlex.quote(word) if _LIVE_IN_DOUBLE_QUOTES.search(word) else f'"{word}"'


def _for_cmd(word: str) -> str:
    """cmd.exe expands % even in quotes, as PowerShell does $, and ^ escapes only outside them.

    The program then splits its own line, in which backslashes escape only before a quote. No
    quoting carries a line break, after which the rest would run as a command.
    """
    escaped = {"%": "^%", "$": "^$", '"': r'\^"'}
    parts = filter(None, re.split(r'([%$"])', re.sub(r"[\r\n]+", " ", word)))
    quoted = (escaped.get(part) or '"' + re.sub(r"(\\+)$", r"\1\1", part) + '"' for part in parts)
    return "".join(quoted) or '""'


def _joined(value: Any) -> str:
    return ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)


def _read(match: re.Match[str]) -> tuple[str, Any]:
    try:
        return match["name"], ast.literal_eval(match["value"] or "...")
    except (ValueError, SyntaxError, TypeError):
        return match["name"], match["value"]


def shorten(text: str) -> str:
    """A user's text as it can stand in a one-line message, where it never names a setting."""
    line = "".join(letter if letter.isprintable() else " " for letter in text[:61])
    while _SETTING.search(line):
        line = _SETTING.sub(lambda match: match[0].strip("`"), line)
    return line if len(line) <= 60 else f"{line[:57]}..."


def list_some(names: Collection[str], most: int = 8) -> str:
    """The first few names, and a count of the rest."""
    shown = ", ".join(shorten(name) for name in list(names)[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def list_all(words: Iterable[str], last: str = "and") -> str:
    """As in "a, b and c"."""
    *others, final = words
    return f"{', '.join(others)} {last} {final}" if others else final


def counted(count: int, noun: str) -> str:
    """As in "1 item" and "3,600 items"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def did_you_mean(name: object, known: Iterable[str]) -> str:
    """The end of a message about an unknown name: empty if no known one is like it."""
    near = get_close_matches(str(name), known, n=1)
    return f"; did you mean {near[0]}?" if near else ""
