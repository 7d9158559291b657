"""Finding again the files and long lists that a k file only names."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any

from itemcast.bank.ids import read_id_list
from itemcast.bank.model import Bank
from itemcast.design.load import read_files
from itemcast.design.overrides import Layer
from itemcast.design.rescaling import in_theta
from itemcast.errors import ItemcastError
from itemcast.kfile.record import Digest, Record, checksum_of
from itemcast.messages import list_some


@dataclass(frozen=True)
class NamedFiles:
    k_name: str
    record: Record
    folders: Sequence[Path]
    """Where to look, the likeliest first."""
    earlier: Layer | None
    """The settings of the result that k came in, which has every list whole."""

    def paths(self, file: str | None) -> list[Path]:
        places = (Path(file), Path(file).name) if file else ()
        paths = dict.fromkeys(folder / place for folder in self.folders for place in places)
        # os.path.isfile, unlike pathlib, allows for a name that is too long or can't be read.
        return [path for path in paths if os.path.isfile(path)]  # noqa: PTH113

    def find(self, names: Sequence[str], file: str | None) -> dict[str, Any] | None:
        """These settings as they were recorded. They come from one file, that of the first.

        Every file of that name must still give them, since any of them may be the one in use.
        """
        if self.earlier is not None and (found := self._as_recorded(names, [self.earlier])):
            return found
        copies = [self._as_recorded(names, self._readings(names[0], p)) for p in self.paths(file)]
        return copies[0] if copies and all(copies) else None

    def asking_for(self, names: Sequence[str], file: str | None) -> ItemcastError:
        name = names[0]
        paths = (
            p for p in self.paths(file) if not self._as_recorded(names, self._readings(name, p))
        )
        if changed := next(paths, None):
            problem = f"from {file}, and {changed} has changed since, or is another file"
        elif file:
            problem = f"from {file}, which is not here, nor beside k or the bank"
        else:
            problem = "given as a list or table, which it holds only a checksum of"
        return ItemcastError(
            f"{self.k_name} was made with {name} {problem}. Give `{name}` or a design to say which "
            f"to use, or `{name}=None` to do without."
        )

    @cached_property
    def exclusion_files(self) -> dict[str, list[Path]]:
        """By recorded name: every copy that is found, the likeliest first."""
        found = {file: self.paths(file) for file in self.record.exclusion_files}
        return {file: paths for file, paths in found.items() if paths}

    def exclusions(self) -> Sequence[str]:
        """None of a long list, unless an earlier result or its files still give it."""
        stored = self.record.settings.get("exclude", [])
        if not isinstance(stored, Digest):
            return list(map(str, stored)) if isinstance(stored, list) else []
        lists = [(self.earlier or {}).get("exclude", [])]
        copies = self.exclusion_files.values()
        for paths in product(*copies) if len(copies) == 1 else [[first for first, *_ in copies]]:
            with suppress(ItemcastError):
                lists.append(sorted({item for path in paths for item in read_id_list(path)}))
        return next((ids for ids in lists if checksum_of(ids) == stored.sha256), [])

    def refuse_newly_excluded(self, bank: Bank, recorded: Sequence[str]) -> None:
        """A file of exclusions may have come to name items that this test still has."""
        for file, paths in self.exclusion_files.items():
            for path in paths:
                listed = set(read_id_list(path)).difference(recorded)
                if retired := [item for item in bank.ids if item in listed]:
                    raise ItemcastError(
                        f"{self.k_name} was made with exclusions from {file}, and {path} now lists "
                        f"{list_some(retired)} too. Give that file as `exclude`, or restore it.",
                        items=retired,
                    )

    def _as_recorded(
        self, names: Sequence[str], readings: Iterable[Layer]
    ) -> dict[str, Any] | None:
        recorded = [checksum_of(self.record.settings[name]) for name in names]
        for settings in readings:
            with suppress(ItemcastError):
                if [checksum_of(settings.get(name)) for name in names] == recorded:
                    return {name: settings.get(name) for name in names}
        return None

    def _readings(self, name: str, path: Path) -> Iterator[Layer]:
        settings = self.record.settings
        # A reporting scale may have been added since the file was read.
        for scale in [*filter(None, [settings.get("reporting_scale")]), None]:
            with suppress(ItemcastError):
                yield read_files(in_theta({name: path}, scale, settings.get("columns")))
