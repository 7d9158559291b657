"""Settings that come from files: before the loader reads them, and after."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from itemcast.errors import ItemcastError
from itemcast.population.reporting_scale import ReportingScale


class FromFiles(tuple[Any, ...]):
    """A list that remembers the files that it was read from, so that a k file can name them."""

    files: tuple[Path, ...] = ()


def from_files(values: Iterable[Any], files: Iterable[Path]) -> FromFiles:
    read = FromFiles(values)
    read.files = tuple(dict.fromkeys(files))
    return read


@dataclass(frozen=True)
class AbilitiesTable:
    """A file or DataFrame of abilities, with what it takes to read it as its author meant."""

    source: Any
    scale: ReportingScale
    roles: Any
    """The setting `columns`, if it was given with the table."""

    def __fspath__(self) -> str:
        return str(self.source)

    def read(self, beside: Mapping[str, Any]) -> dict[str, Any]:
        """The abilities, and any weights and priors that aren't turned off, as settings in θ."""
        from itemcast.bank.options import parse_columns
        from itemcast.population.read import read_abilities

        columns = self.roles or beside.get("columns")
        roles = parse_columns(columns) if isinstance(columns, str | Mapping) else {}
        thetas, weights, priors = read_abilities(self.source, roles, self.scale)
        read = {f"{role}s": values for role, values in priors.items()}
        if weights is not None:
            read["ability_weights"] = weights
        for name in read:
            if beside.get(name) is not None:
                what = name.removeprefix("ability_").replace("_", " ")
                raise ItemcastError(f"the abilities have {what} of their own; leave out `{name}`")
        in_use = {name: values for name, values in read.items() if name not in beside}
        return {"abilities": from_files(thetas, files_of(self)), **in_use}


def id_parts(value: Any) -> list[Any]:
    """A list of ids as its parts: ids, files, lists that are read, and None to clear the rest."""
    is_one = isinstance(value, str | FromFiles) or not isinstance(value, Iterable)
    parts = [value] if is_one else list(value)
    cleared = [place for place, part in enumerate(parts) if part is None]
    return parts[cleared[-1] :] if cleared else parts


def joined_ids(parts: list[Any]) -> FromFiles:
    """One list from parts whose files are read."""
    lists = (part if isinstance(part, FromFiles) else [part] for part in parts if part is not None)
    return from_files((item for ids in lists for item in ids), files_of(parts))


def files_of(value: Any) -> tuple[Path, ...]:
    """The files that a setting's value names, or was read from."""
    if isinstance(value, AbilitiesTable):
        value = value.source
    if isinstance(value, FromFiles | Path):
        return value.files if isinstance(value, FromFiles) else (value,)
    # A list of abilities may be very long, and no file is among numbers.
    if not isinstance(value, list | tuple) or (value and isinstance(value[0], float)):
        return ()
    parts = (part for part in value if isinstance(part, FromFiles | Path))
    return tuple(dict.fromkeys(file for part in parts for file in files_of(part)))


def is_unread(value: Any) -> bool:
    if isinstance(value, list | tuple) and files_of(value):
        return any(isinstance(part, Path) for part in value)
    return bool(files_of(value))
