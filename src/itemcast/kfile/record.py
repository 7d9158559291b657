"""A design as a k file records it: one line of text, with checksums for what won't fit in it."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from hashlib import sha256
from math import inf
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from itemcast.design.model import Design
from itemcast.design.overrides import POPULATIONS, Layer
from itemcast.design.rescaling import as_read
from itemcast.design.setting import RUN, settings_of
from itemcast.files import read_bytes
from itemcast.messages import list_some

_DIGITS = 16
_UNNAMED = "a list or table"


@dataclass(frozen=True)
class Digest:
    """Stands for a file or a long list."""

    checksum: str
    file: str | None = None
    """Never an absolute path."""


def recorded_settings(design: Design, longest: int, folder: Path) -> dict[str, Any]:
    """Every setting of the test, at its default too, so that no later default can stand in.

    A list of over `longest` characters becomes a digest. `folder` is the bank's.
    """
    declared, values = settings_of(type(design)), design.model_dump(mode="json")
    settings = {}
    for name, value in values.items():
        if declared[name].heading == RUN:
            continue
        source = design.source(name)
        is_table = declared[name].is_table and source is not None
        if is_table or (isinstance(value, list | dict) and len(str(value)) > longest):
            file = portable(source, folder) if isinstance(source, Path) else None
            value = {"sha256": checksum_of(design, name), "file": file}
        settings[name] = value
    return settings


def list_files(design: Design, settings: Mapping[str, Any], folder: Path) -> dict[str, str]:
    """The file of each list that `settings` holds whole, since the file may change later."""
    whole = [name for name in settings if isinstance(settings[name], list) and name != "exclude"]
    sources = {name: design.source(name) for name in whole}
    return {n: portable(path, folder) for n, path in sources.items() if isinstance(path, Path)}


def exclusion_files(design: Design, folder: Path) -> list[str]:
    """Every file that listed some of them, however long the whole list is."""
    return list(dict.fromkeys(portable(path, folder) for path in design.exclusion_files))


def as_line(settings: Mapping[str, Any]) -> str:
    """YAML that opens with a brace, which no spreadsheet takes for a number or a formula."""
    line = yaml.safe_dump(
        settings, default_flow_style=True, sort_keys=False, allow_unicode=True, width=inf
    )
    return line.strip()


def from_line(line: str) -> dict[str, Any] | None:
    """None if the text is not what `as_line` writes."""
    try:
        settings = yaml.safe_load(line)
    except (yaml.YAMLError, ValueError, RecursionError):
        return None
    if not isinstance(settings, dict):
        return None
    return {str(name): _digest_or(value) for name, value in settings.items()}


def checksum_of(design: Design, name: str) -> str:
    """Of a list's values, or of a table's bytes with any line ends."""
    source = design.source(name)
    if not settings_of(type(design))[name].is_table or source is None:
        return checksum_of_list(design.model_dump(mode="json", include={name})[name])
    if isinstance(source, pd.DataFrame):
        return _checksum(source.to_csv(index=source.index.name is not None).encode())
    return _checksum(read_bytes(source))


def checksum_of_list(values: Any) -> str:
    return _checksum(json.dumps(values).encode())


def _checksum(content: bytes) -> str:
    return sha256(content.replace(b"\r\n", b"\n")).hexdigest()[:_DIGITS]


def differences(recorded: Layer, design: Design) -> Iterator[tuple[str, str]]:
    """Words for what was recorded, and for what the design has in its place."""
    declared = settings_of(type(design))
    values = design.model_dump(mode="json")

    def words(name: str, *forms: Any) -> str:
        read = (
            as_read(name, f, design.reporting) if isinstance(f, list | float | int) else f
            for f in forms
        )
        return _in_words(*read)

    was, now = _population(recorded), _population(values)
    if was and was != now:
        yield (
            " and ".join(f"{name} {words(name, recorded[name])}" for name in was),
            " and ".join(
                f"{name} {words(name, design.source(name), values[name])}" for name in now
            ),
        )
    for name, value in recorded.items():
        if was != now and any(name in kind for kind in POPULATIONS):
            continue
        idle_then, idle_now = (declared[name].is_idle(s, declared) for s in (recorded, values))
        unused = idle_then and idle_now and None not in (value, values[name])
        # A reporting scale changes no test.
        if unused or name == "reporting_scale" or _same(value, values[name], design, name):
            continue
        if declared[name].holds_rows and isinstance(value, list) and values[name]:
            yield f"{len(value):,} rows of {name}", _row_changes(value, values[name])
            continue
        then = words(name, value)
        ours = "none" if idle_now else words(name, design.source(name), values[name])
        is_unseen = ours == then or (then == _UNNAMED and ours != "none")
        yield f"{name} {then}", f"{ours}, with other contents" if is_unseen else ours


def _row_changes(recorded: list[Any], rows: list[Any]) -> str:
    """Rows are named by their ids or, if they have none, by what they hold."""
    differing = [row for row in (*rows, *recorded) if (row in recorded) != (row in rows)]
    names = (
        str(next(iter(row.values()))) if isinstance(row, dict) else " with ".join(row)
        for row in differing
    )
    return f"{len(rows):,}, which differ in {list_some(dict.fromkeys(names)) or 'their order'}"


def _same(recorded: Any, value: Any, design: Design, name: str) -> bool:
    if isinstance(recorded, Digest):
        return recorded.checksum == checksum_of(design, name)
    if isinstance(recorded, dict) and isinstance(value, dict):
        # The order of content areas settles ties between them.
        return list(recorded.items()) == list(value.items())
    return bool(recorded == value) and (value is not None or design.source(name) is None)


def _population(settings: Layer) -> tuple[str, ...]:
    """The names that state who takes the test."""
    stated = ([name for name in kind if settings.get(name) is not None] for kind in POPULATIONS)
    return tuple(next(filter(None, stated), ()))


def _in_words(*forms: Any) -> str:
    """The first form that is not None."""
    match value := next((form for form in forms if form is not None), None):
        case None | []:
            return "none"
        case Digest(file=str(file)):
            return Path(file).name
        case Path():
            return value.name
        case Digest() | pd.DataFrame():
            return _UNNAMED
        case bool():
            return "on" if value else "off"
        case float():
            return f"{value:.12g}"
        case dict():
            return ", ".join(f"{key}={_in_words(part)}" for key, part in value.items())
        case [dict() | list(), *_]:
            return f"of {len(value):,} row{'s' * (len(value) > 1)}"
        case list() if len(value) > 8:
            return f"a list of {len(value):,}"
        case list():
            return " ".join(map(_in_words, value))
    return str(value)


def _digest_or(value: Any) -> Any:
    if isinstance(value, dict) and value.keys() == {"sha256", "file"}:
        return Digest(str(value["sha256"]), value["file"] and str(value["file"]))
    return value


def portable(path: Path, folder: Path) -> str:
    """As it was typed or, in place of an absolute path, from the bank's folder or by name."""
    if path.anchor:
        inside = folder.absolute()
        is_inside = path.is_relative_to(inside) and inside != inside.parent
        path = path.relative_to(inside) if is_inside else Path(path.name)
    return path.as_posix()
