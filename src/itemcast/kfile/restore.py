"""The test that k was made for, beneath what the user says."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from itemcast.arrays import FloatArray
from itemcast.bank.model import Bank
from itemcast.bank.read import amend
from itemcast.cat.adaptive_test import checked_k
from itemcast.decoding import text_in
from itemcast.design.fields import SETTINGS, WITH_ABILITIES
from itemcast.design.load import DesignSource, StatedSettings, with_defaults
from itemcast.design.model import Design
from itemcast.design.open_bank import READING, load_test, with_caps_of, with_population_of
from itemcast.design.overrides import Layer, still_in_force
from itemcast.design.setting import EXAMINEES
from itemcast.design.sources import files_of, from_files, id_parts
from itemcast.errors import ItemcastError, UnknownItemsError
from itemcast.exposure.results import Result
from itemcast.kfile import legacy
from itemcast.kfile.differences import Difference, differences, unrecorded
from itemcast.kfile.named_files import NamedFiles
from itemcast.kfile.read import KFile
from itemcast.kfile.record import Digest, checksum_of
from itemcast.kfile.reopen_bank import reopen_bank
from itemcast.kfile.table import KTable
from itemcast.messages import counted, list_some
from itemcast.tables import Source

KSource = Source | Result | Mapping[str, float] | ArrayLike

_OF_EXAMINEES = [name for name, setting in SETTINGS.items() if setting.heading == EXAMINEES]


class RestoredTest(NamedTuple):
    bank: Bank
    design: Design
    k_by_sitting: list[FloatArray]
    conditional: bool
    differences: list[Difference]
    notes: list[str]
    """The differences in words, and anything else that was assumed."""
    stated: Collection[str]
    """The settings that the user gave."""
    file: KFile | None = None

    @property
    def k(self) -> FloatArray:
        """That of first sittings."""
        return self.k_by_sitting[0]


def restore_test(
    source: Source | Bank,
    design: DesignSource,
    keywords: Layer,
    exposure: KSource | None,
    conditional: bool | None = None,
    *,
    for_delivery: bool = False,
) -> RestoredTest:
    """A test under given k, which supplies every setting that the caller leaves out.

    Delivery needs no population.
    """
    user = StatedSettings.of(design, keywords)
    with text_in(user.stated.get("encoding")):
        table = _k_table(exposure)
    if table is not None:
        earlier = exposure if isinstance(exposure, Result) else None
        file = KFile.read(table)
        with text_in({**file.record.settings, **user.stated}.get("encoding")):
            return _Restoring(source, user, file, earlier, for_delivery).test(conditional)
    bank, design = load_test(source, design, keywords)
    bank, stated = _priced(bank, design, None), [*design.inherited, *design.given]
    k = checked_k(np.ones(len(bank)) if exposure is None else exposure, bank)  # type: ignore[arg-type]
    found = [] if exposure is None else list(unrecorded("the k given", design))
    return RestoredTest(
        bank, design, [k] * design.sittings, bool(conditional), found, list(map(str, found)), stated
    )


def starting_k(start: KSource, bank: Bank) -> FloatArray:
    """A first guess, so the bank may have changed in any way. Its design plays no part."""
    table = _k_table(start)
    return checked_k(start, bank) if table is None else table.guess(bank)  # type: ignore[arg-type]


def _priced(bank: Bank, design: Design, file: KFile | None) -> Bank:
    """Prices come with k, and never from a `Bank` that an earlier result left them in."""
    pricing = file.pricing_for(bank) if file and design.is_priced else None
    if design.is_priced and pricing is None:
        raise ItemcastError(
            "`selection` priced needs prices, and only a k file that was calibrated with that "
            "rule has them. Calibrate it, and give its k as `exposure`."
        )
    return bank if pricing is bank.pricing else replace(bank, pricing=pricing)


def _k_table(source: KSource | None) -> KTable | None:
    """None for bare numbers."""
    if isinstance(source, Result):
        source = source.items
    if isinstance(source, Mapping):
        source = pd.Series(source).rename_axis("id")
    if isinstance(source, pd.Series):
        index = source.index
        if index.name is not None or not index.equals(pd.RangeIndex(len(index))):
            source = pd.DataFrame({"id": index, "k": source.to_numpy()})
    return KTable(source) if isinstance(source, Source) else None


@dataclass(frozen=True)
class _Restoring:
    source: Source | Bank
    user: StatedSettings
    file: KFile
    earlier: Result | None
    for_delivery: bool

    def test(self, conditional: bool | None) -> RestoredTest:
        table, record = self.file.table, self.file.record
        design = self.user.design(self._stored_settings(), table.name)
        bank, design = self._open(with_caps_of(self.source, design))
        k = table.k_by_sitting(bank, design.sittings)
        bank, notes = self._with_attributes(bank, design), []
        if bank.population != record.bank_group:
            design = with_population_of(bank, design)
        elif not self.for_delivery and with_population_of(bank, design) != design:
            notes.append(f"The population is that of {table.name}, not the bank's own group.")
        checked = {"length"} if self.for_delivery else {"length", "max_exposure"}
        defaulted = checked - record.settings.keys() - self.user.stated.keys()
        legacy.refuse_unfit_defaults(table, bank, design, defaulted)

        conditional = bool(record.conditional) if conditional is None else conditional
        file = self.file
        if file.version == 1:
            file = replace(file, record=legacy.with_verdict(table, record, bank, design))
            design = (
                with_defaults(design, exempt=file.record.settings["exempt"])
                if design.exempt is None
                else design
            )
        found = differences(file, bank, design, conditional, ignoring=self._unneeded)
        bank, notes = self.file.in_recorded_strata(bank, design), [*map(str, found), *notes]
        bank = _priced(bank, design, self.file)
        return RestoredTest(
            bank, design, k, conditional, found, notes, self.user.stated.keys(), file
        )

    @cached_property
    def _files(self) -> NamedFiles:
        name, earlier = self.file.table.name, None
        bank = self.source.source if isinstance(self.source, Bank) else self.source
        beside = [Path(path).parent for path in (name, bank) if isinstance(path, str | Path)]
        if self.earlier is not None:
            earlier = {**dict(self.earlier.design), "exclude": sorted(self.earlier.bank.excluded)}
        return NamedFiles(name, self.file.record, [*beside, Path()], earlier)

    @cached_property
    def _unneeded(self) -> list[str]:
        """The recorded settings whose files this run does without."""
        stated, names = self.user.stated.keys(), []
        if isinstance(self.source, Bank) and "attributes" not in stated:
            names.append("attributes")
        if self.for_delivery and stated.isdisjoint(_OF_EXAMINEES):
            names += _OF_EXAMINEES
        return names

    def _stored_settings(self) -> Layer:
        """Those that the user leaves open, with what their files hold. The bank's come later."""
        record = self.file.record
        settings = still_in_force(record.settings, self.user.stated)
        left_out = {"scale", "exclude", *READING} - {"encoding"}
        if isinstance(self.source, Bank):
            left_out.add("attributes")
        files = {name: value.file for name, value in settings.items() if isinstance(value, Digest)}
        # A list that k holds whole can do without its file, but may not contradict it.
        files |= {
            name: file
            for name, file in record.list_files.items()
            if name in settings and name not in self._unneeded and self._files.paths(file)
        }
        if "pool" in files and not self._files.paths(files["pool"]):
            del files["pool"]
        if "pool" not in files and settings.get("pool") is not None:
            left_out.add("pool")
        if self.for_delivery and not files.keys().isdisjoint(_OF_EXAMINEES):
            left_out.update(_OF_EXAMINEES)
        settings = {name: value for name, value in settings.items() if name not in left_out}

        found: dict[str, Any] = {}
        for name, file in files.items():
            if name in settings and name not in found:
                beside = WITH_ABILITIES if name == "abilities" else ()
                names = [name, *filter(settings.__contains__, beside)]
                if (lists := self._files.find(names, file)) is None:
                    raise self._files.asking_for(names, file)
                found |= lists
        return settings | found

    def _open(self, design: Design) -> tuple[Bank, Design]:
        table, record, excluded = self.file.table, self.file.record, self._files.exclusions()
        if None in id_parts(self.user.given.get("exclude", ())):
            record, excluded = replace(record, settings={**record.settings, "exclude": []}), []
        reading = {
            name: value
            for name, value in record.settings.items()
            if name in READING and value != SETTINGS[name].default and name not in self.user.stated
        }
        scale, stored = record.settings.get("scale"), record.settings.get("exclude")
        if record.settings.get("pool") is None or "pool" in self.user.stated:
            bank, design = reopen_bank(self.source, design, table, scale, reading, excluded)
        else:
            bank, design = self._open_pool(design, scale, reading, excluded)
        if isinstance(stored, Digest) and (lacking := table.lacking(bank)):
            # The items that have no k are the list itself, unless the bank has changed since.
            if (
                checksum_of(sorted(bank.excluded.difference(table.ids).union(lacking)))
                == stored.sha256
            ):
                bank = amend(bank, exclude=lacking)
            elif not excluded:
                files = f" ({', '.join(record.exclusion_files)})" if record.exclusion_files else ""
                raise ItemcastError(
                    f"{table.name} has no k for {counted(len(lacking), 'item')} of {bank.source}: "
                    f"{list_some(lacking)}. It was made with a long list of exclusions{files}, "
                    "which can't be found as it was. Give `exclude`, or calibrate this bank if the "
                    "items are new.",
                    items=lacking,
                )
        self._files.refuse_newly_excluded(bank, excluded)
        added = sorted(bank.excluded.difference(design.exclude)) if stored else []
        watched = [paths[0] for paths in self._files.exclusion_files.values()]
        exclude = from_files(added, watched)
        return bank, design.replace(scale=bank.scale, exclude=exclude)

    def _open_pool(
        self, design: Design, scale: float | None, reading: Layer, excluded: Sequence[str]
    ) -> tuple[Bank, Design]:
        """The rows of k are the pool itself, so it needs no file. Some may have left the bank."""
        table = self.file.table
        pool = design.pool or from_files(table.ids, ())
        while True:
            try:
                in_use = with_defaults(design, pool=pool)
                return reopen_bank(self.source, in_use, table, scale, reading, excluded)
            except UnknownItemsError as error:
                left = set(error.items)
                if not left < set(pool) or "pool" not in error.settings:
                    raise
                pool = from_files([item for item in pool if item not in left], files_of(pool))

    def _with_attributes(self, bank: Bank, design: Design) -> Bank:
        """A `Bank` may hold attributes already, perhaps newer ones, so its own columns stay."""
        stored = self.file.record.settings.get("attributes")
        if "attributes" not in self._unneeded or not isinstance(stored, Digest):
            return amend(bank, attributes=design.attributes)
        if found := self._files.find(["attributes"], stored.file):
            bank = replace(bank, labels={**amend(bank, **found).labels, **bank.labels})
        if relabelled := self.file.relabelled(bank):
            raise ItemcastError(
                f"{self.file.table.name} was made with attributes, and {bank.source} labels "
                f"{list_some(relabelled)} another way. Give `attributes`, or `attributes=None` to "
                "keep the bank's labels.",
                items=relabelled,
            )
        return bank
