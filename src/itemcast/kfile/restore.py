"""The test that k was made for, beneath what the user says."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from itemcast.arrays import FloatArray, IndexArray
from itemcast.bank.model import Bank
from itemcast.bank.read import amend
from itemcast.design.load import Request
from itemcast.design.model import Design
from itemcast.design.overrides import WITH_ABILITIES, Layer
from itemcast.design.setting import BANK, EXAMINEES, settings_of
from itemcast.errors import ItemcastError
from itemcast.exposure.results import Result
from itemcast.kfile.open_bank import open_as_recorded, with_caps_of, with_population_of
from itemcast.kfile.read import RecordedTest
from itemcast.kfile.record import Digest, checksum_of, checksum_of_list, differences
from itemcast.kfile.table import KTable, count_items
from itemcast.messages import list_some
from itemcast.population.priors import PriorSummary
from itemcast.tables import Source

_READING = {"reporting_scale"}


class ResolvedTest(NamedTuple):
    bank: Bank
    design: Design
    k: FloatArray
    conditional: bool
    notes: list[str]
    """On how it differs from the test that k comes from."""
    starts: dict[str, PriorSummary]
    """The parts of a start, such as prior_mean, that examinees had of their own there."""


@dataclass(frozen=True)
class Inheritance:
    source: Source | Bank
    request: Request
    k: KTable
    earlier: Result | None
    """The result that holds k, and with it the lists and tables that k only names."""
    for_delivery: bool

    def test(self, conditional: bool | None) -> ResolvedTest:
        recorded, stated = self._recorded, self.request.stated
        design = self.request.design(self._settings_in_force(), self.k.name)
        bank, design = self._open(with_caps_of(self.source, design))
        k, notes = self.k.applied_to(bank)
        rows = self.k.rows(bank)
        bank = self._with_attributes(bank, rows, design)
        if not recorded.is_whole or bank.population != recorded.group:
            design = with_population_of(bank, design)
        elif not self.for_delivery and with_population_of(bank, design) != design:
            notes.append(f"The population is that of {self.k.name}, not the bank's own group.")

        notes += recorded.item_notes(rows, bank, design)
        compared = {
            name: value
            for name, value in recorded.settings.items()
            if name not in self._reading_names and name != "exclude" and self._is_compared(name)
        }
        changes = list(differences(compared, design))
        if conditional is None:
            conditional = bool(recorded.conditional)
        elif recorded.conditional not in (None, conditional):
            changes.append((_PROMISES[not conditional], _PROMISES[conditional]))
        notes[:0] = [
            f"k comes from a test with {was}, and this test has {now}." for was, now in changes
        ]
        if not recorded.is_whole and not (self.for_delivery and "length" in stated):
            notes += recorded.unrecorded_notes(bank, design, "length" in stated)
        if self.for_delivery:
            notes += recorded.own_rate_notes(k, rows, bank, design)
        elif not recorded.is_whole and "max_exposure" not in stated:
            recorded.refuse_looser_cap(k, rows, design)
        starts = recorded.starts if recorded.is_whole else design.population.prior_summaries
        return ResolvedTest(
            recorded.with_strata(rows, bank, design), design, k, conditional, notes, starts
        )

    @cached_property
    def _recorded(self) -> RecordedTest:
        return RecordedTest.read(self.k.table)

    @cached_property
    def _reading_names(self) -> set[str]:
        declared = settings_of(Design).values()
        return {each.name for each in declared if each.heading == BANK and not each.takes_file}

    @cached_property
    def _reading(self) -> Layer:
        """How the k file's bank was read, where the user doesn't say."""
        declared, stated = settings_of(Design), self.request.stated
        return {
            name: value
            for name, value in self._recorded.settings.items()
            if name in self._reading_names
            and value != declared[name].default
            and (name not in stated or name == "scale")
        }

    def _is_compared(self, name: str) -> bool:
        """A file that this run does without is no difference."""
        if name == "attributes" and isinstance(self.source, Bank):
            return name in self.request.stated
        if self.for_delivery and settings_of(Design)[name].heading == EXAMINEES:
            return any(each in self.request.stated for each in self._examinee_names)
        return True

    @cached_property
    def _examinee_names(self) -> set[str]:
        return {name for name, each in settings_of(Design).items() if each.heading == EXAMINEES}

    def _settings_in_force(self) -> Layer:
        settings = {
            name: value
            for name, value in self.request.leaves_open(self._recorded.settings).items()
            if name not in self._reading_names and name != "exclude"
        }
        digests = {n: digest for n, v in settings.items() if (digest := self._digest(n, v))}
        if self.for_delivery and self._examinee_names & digests.keys():
            settings = {n: v for n, v in settings.items() if n not in self._examinee_names}
        if isinstance(self.source, Bank):
            settings.pop("attributes", None)

        for name in WITH_ABILITIES if "abilities" in digests.keys() & settings.keys() else ():
            if not isinstance(settings.get(name), Digest):
                digests[name] = Digest(checksum_of_list(settings.get(name)))

        # A file may hold further settings, as one of abilities holds their weights.
        read_with: dict[str, tuple[str, Design]] = {}
        for name in [name for name in digests if name in settings]:
            holder, found = read_with.get(name) or (name, self._find(name, digests[name]))
            if found is None or checksum_of(found, name) != digests[name].checksum:
                raise self._asking_for(holder, digests[holder])
            settings[name] = found.as_given(name)
            if digests[name].file:
                beside = WITH_ABILITIES if name == "abilities" else ()
                read_with |= dict.fromkeys(
                    [*found.model_fields_set - _READING, *beside], (name, found)
                )
        return settings

    def _digest(self, name: str, value: Any) -> Digest | None:
        """A list that k holds whole can do without its file, but may not contradict it."""
        if isinstance(value, Digest):
            return value
        if name not in self._recorded.files or not self._is_compared(name):
            return None
        digest = Digest(checksum_of_list(value), self._recorded.files[name])
        return digest if self._files_named(digest.file) else None

    @cached_property
    def _exclusion_files(self) -> dict[str, list[Path]]:
        """By recorded name: every copy that is found, the likeliest first."""
        found = {file: self._files_named(file) for file in self._recorded.exclusion_files}
        return {file: paths for file, paths in found.items() if paths}

    def _refuse_newly_retired(self, bank: Bank, recorded: Sequence[str]) -> None:
        """A file of exclusions may have come to name items that this test still has."""
        for file, paths in self._exclusion_files.items():
            for path in paths:
                listed = set(Design(exclude=path).exclude).difference(recorded)
                if retired := [item for item in bank.ids if item in listed]:
                    raise ItemcastError(
                        f"{self.k.name} was made with exclusions from {file}, and {path} now lists "
                        f"{list_some(retired)} too. Give --exclude {path} (in Python, exclude=), "
                        "or restore that file."
                    )

    def _recorded_exclusions(self, stored: Any) -> Design:
        """None of a long list, unless an earlier result or its files still give it."""
        if not isinstance(stored, Digest):
            return self._checked(exclude=stored)
        found = self._find("exclude", stored)
        if found is None and len(self._exclusion_files) > 1:
            joined = Design(exclude=[paths[0] for paths in self._exclusion_files.values()])
            found = Design(exclude=sorted(set(joined.exclude)))
        return found if found and checksum_of(found, "exclude") == stored.checksum else Design()

    def _open(self, design: Design) -> tuple[Bank, Design]:
        stored = self._recorded.settings.get("exclude", [])
        found = self._recorded_exclusions(stored)
        bank, design = open_as_recorded(self.source, design, self.k, self._reading, found.exclude)
        if isinstance(stored, Digest) and (lacking := self.k.lacking(bank)):
            # The items that have no k are the list itself, unless the bank has changed since.
            retired = sorted(bank.retired.difference(self.k.table.ids).union(lacking))
            if checksum_of(Design(exclude=retired), "exclude") == stored.checksum:
                bank = amend(bank, exclude=lacking)
            elif not found.exclude:
                files = ", ".join(self._recorded.exclusion_files)
                raise ItemcastError(
                    f"{self.k.name} has no k for {count_items(lacking)} of {bank.source}: "
                    f"{list_some(lacking)}. It was made with a long list of exclusions"
                    f"{f' ({files})' if files else ''}, which can't be found as it "
                    "was. Give --exclude, or calibrate this bank if the items are new."
                )
        self._refuse_newly_retired(bank, found.exclude)
        added = sorted(bank.retired.difference(design.exclude)) if stored else []
        if added or self._exclusion_files:
            paths = [paths[0] for paths in self._exclusion_files.values()]
            design = design.excluding([*design.exclude, *added], paths)
        return bank, design.recording(scale=bank.scale)

    def _with_attributes(self, bank: Bank, rows: IndexArray, design: Design) -> Bank:
        """A `Bank` may hold attributes already, perhaps newer ones, so its own columns stay."""
        stored = self._recorded.settings.get("attributes")
        if self._is_compared("attributes") or not isinstance(stored, Digest):
            return amend(bank, attributes=design.source("attributes"))
        if found := self._find("attributes", stored):
            added = amend(bank, attributes=found.source("attributes")).labels
            bank = replace(bank, labels={**added, **bank.labels})
        if relabelled := self._recorded.relabelled(rows, bank):
            raise ItemcastError(
                f"{self.k.name} was made with attributes, and {bank.source} labels "
                f"{list_some(relabelled)} another way. Give attributes, or attributes=None to "
                "keep the bank's labels."
            )
        return bank

    def _find(self, name: str, digest: Digest) -> Design | None:
        """A design that has what the digest stands for. Nothing else of that name will do."""
        for design in self._candidates(name, digest):
            with suppress(ItemcastError):
                if checksum_of(design, name) == digest.checksum:
                    return design
        return None

    def _candidates(self, name: str, digest: Digest) -> Iterator[Design]:
        if self.earlier is not None:
            yield self.earlier.design.excluding(sorted(self.earlier.bank.retired))
        # A reporting scale may have been added since the file was read.
        scales = dict.fromkeys([tuple(self._recorded.settings.get("reporting_scale") or ()), ()])
        for path, scale in product(self._files_named(digest.file), scales):
            with suppress(ItemcastError):
                if settings_of(Design)[name].holds_rows:
                    yield Design.holding_rows(name, path)
                else:
                    design = Design(**{**self._reading, name: path}, reporting_scale=scale or None)
                    yield design.excluding(sorted(design.exclude))

    def _files_named(self, file: str | None) -> list[Path]:
        if file is None:
            return []
        bank = self.source.source if isinstance(self.source, Bank) else self.source
        beside = [Path(path).parent for path in (self.k.name, bank) if isinstance(path, str | Path)]
        places = (Path(file), Path(file).name)
        paths = dict.fromkeys(folder / place for folder in (*beside, Path()) for place in places)
        # os.path.isfile, unlike pathlib, allows for a name that is too long or can't be read.
        return [path for path in paths if os.path.isfile(path)]  # noqa: PTH113

    def _asking_for(self, name: str, digest: Digest) -> ItemcastError:
        flag = "--" + name.replace("_", "-")
        if changed := self._files_named(digest.file):
            problem = f"from {digest.file}, and {changed[0]} has changed since"
        elif digest.file:
            problem = f"from {digest.file}, which is not here, nor beside k or the bank"
        else:
            problem = "given as a list or table, which it holds only a checksum of"
        return ItemcastError(
            f"{self.k.name} was made with {name} {problem}. Give {flag} (in Python, {name}=) or "
            f"a design to say which to use, or {flag} none to do without."
        )

    def _checked(self, **settings: Any) -> Design:
        try:
            return Design(**settings)
        except ItemcastError as error:
            raise ItemcastError(f"{self.k.name}: {error}") from None


_PROMISES = {
    True: "the cap at every ability (--conditional)",
    False: "the cap over the population only",
}
