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

    def read(self, beside: Mapping[str, Any]) -> dict[str, Any]:
        """The abilities, and any weights and priors, as settings in θ."""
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
        return {"abilities": from_files(thetas, files_of(self)), **read}


def files_of(value: Any) -> tuple[Path, ...]:
    """The files that a setting's value names, or was read from."""
    if isinstance(value, FromFiles):
        return value.files
    if isinstance(value, AbilitiesTable):
        value = value.source
    parts = value if isinstance(value, list | tuple) else [value]
    # A list of abilities may be very long, and no file is among numbers.
    if parts and isinstance(parts[0], float):
        return ()
    return tuple(dict.fromkeys(part for part in parts if isinstance(part, Path)))


def is_unread(value: Any) -> bool:
    return not isinstance(value, FromFiles) and bool(files_of(value))
