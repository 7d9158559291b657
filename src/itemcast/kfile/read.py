"""Reading the test that a k file records. Files of every age come out in one form."""

from dataclasses import dataclass, replace
from functools import cached_property
from statistics import mode
from typing import Any, Self

import numpy as np

from itemcast.arrays import BoolArray, FloatArray
from itemcast.bank.model import Bank
from itemcast.bank.pricing import Pricing
from itemcast.cat.strata import with_strata
from itemcast.design.fields import SETTINGS
from itemcast.design.model import Design
from itemcast.design.setting import RUN
from itemcast.errors import ItemcastError
from itemcast.kfile import legacy
from itemcast.kfile.record import (
    CHECKED,
    CHECKSUM,
    DESIGN,
    FORMAT,
    FORMAT_COLUMN,
    IN_STRATUM,
    LABELS,
    PRICE,
    STRATUM,
    Record,
    from_line,
    row_checksums,
)
from itemcast.kfile.table import KTable
from itemcast.messages import list_some
from itemcast.tables.columns import parse_number

_SPREADSHEET_ERROR = 8e-7


@dataclass(frozen=True, eq=False)
class KFile:
    table: KTable
    record: Record
    added: BoolArray
    """By row: whether someone added it after k was made."""
    strata: FloatArray | None
    """By row, from 1, if k was made for a-stratified selection."""
    edited: BoolArray
    """By row: whether it or the record has changed, or it was verified with other rows."""
    version: int
    """Of the format, or 0 if the file records no design."""

    @classmethod
    def read(cls, table: KTable) -> Self:
        lines = table.cells(DESIGN)
        version, none = _version(table, required=any(lines)), np.zeros(len(lines), bool)
        if not any(lines):
            strata = table.numbers(STRATUM) if table.has(STRATUM) else None
            return cls(table, legacy.record_shown_by(table), none, strata, none, 0)
        stored, added = _one_record(table, set(lines) - {""}), np.array([not x for x in lines])
        if table.has(CHECKSUM) or stored.holds is not None:
            version = FORMAT
        record = replace(stored, settings=_known_settings(table.name, stored.settings))
        strata = table.numbers(STRATUM) if record.settings["selection"] == "a-stratified" else None
        edited = (
            legacy.unlike_their_rates(table, record) if version == 1 else _edited(table, stored)
        )
        return cls(table, record, added, strata, edited & ~added, version)

    @cached_property
    def labels(self) -> list[dict[str, Any]]:
        """By row: the item's labels in the columns that the test used."""
        lines = self.table.cells(LABELS)
        read = {line: from_line(line) for line in set(lines)}
        return [read[line] for line in lines]

    def relabelled(self, bank: Bank) -> list[str]:
        """The items of the bank that have other labels now."""
        return [
            item
            for place, (item, row) in enumerate(zip(bank.ids, self.table.rows(bank), strict=True))
            if any(
                column in bank.labels
                and bank.labels[column][place].casefold() != str(label).casefold()
                for column, label in self.labels[row].items()
            )
        ]

    def pricing_for(self, bank: Bank) -> Pricing | None:
        if (rule := self.record.price_rule) is None:
            return None
        prices = self.table.numbers(PRICE)[self.table.rows(bank)]
        if unfit := [bank.ids[i] for i in np.flatnonzero(~((prices >= 0) & (prices < 1e6)))]:
            raise ItemcastError(
                f"{self.table.name}: the column {PRICE} needs a number from 0 for "
                f"{list_some(unfit)}. Restore it, or calibrate again.",
                items=unfit,
            )
        return Pricing(prices, tuple(rule["thetas"]), tuple(rule["weights"]), rule["noise"])

    def in_recorded_strata(self, bank: Bank, design: Design) -> Bank:
        """The items stay in the strata that k was made for, whichever of them have left."""
        is_as_many = self.record.settings.get("strata", design.strata) == design.strata
        if design.selection != "a-stratified" or self.strata is None or not is_as_many:
            return bank
        rows = self.table.rows(bank)
        strata = self.strata[rows]
        if unfit := [
            bank.ids[i] for i in np.flatnonzero(~np.isin(strata, range(1, design.strata + 1)))
        ]:
            raise ItemcastError(
                f"{self.table.name}: the column {STRATUM} needs a number from 1 to "
                f"{design.strata} for {list_some(unfit)}. Restore it, or calibrate again.",
                items=unfit,
            )
        if moved := [
            item
            for item, row, now in zip(bank.ids, rows, strata, strict=True)
            if self.labels[row].get(IN_STRATUM) not in (None, f"{now:g}")
        ]:
            raise ItemcastError(
                f"{self.table.name}: the column {STRATUM} was changed for {list_some(moved)}, "
                "and k holds only in the strata that it was made for. Restore it.",
                items=moved,
            )
        return with_strata(bank, design, strata.astype(np.int64) - 1)


def _edited(table: KTable, record: Record) -> BoolArray:
    numbers = np.column_stack(
        list(map(table.numbers, sorted(filter(CHECKED.fullmatch, table.columns))))
    )
    marks, _, digits = zip(*(cell.partition("-") for cell in table.cells(CHECKSUM)), strict=True)
    stored = np.array([each if each.isdecimal() else "nan" for each in digits], float) / 1e7
    texts = zip(table.ids, table.cells(LABELS), marks, strict=True)
    gaps = (stored - row_checksums(record, texts, numbers)) % 1
    is_pasted = np.array(marks) != mode(marks)
    return np.asarray(is_pasted | ~(np.minimum(gaps, 1 - gaps) < _SPREADSHEET_ERROR))


def _version(table: KTable, required: bool) -> int:
    stated = set(table.cells(FORMAT_COLUMN)) - {""}
    versions = {parse_number(cell) for cell in stated}
    if newer := [version for version in versions if version and version > FORMAT]:
        raise ItemcastError(
            f"{table.name} has {FORMAT_COLUMN} {max(newer):g}, and this itemcast reads up to "
            f"{FORMAT}. Upgrade itemcast."
        )
    if len(versions) > 1 or versions - {1, FORMAT} or (required and not versions):
        raise ItemcastError(
            f"{table.name}: the column {FORMAT_COLUMN} holds "
            f"{list_some(sorted(stated)) or 'nothing'}, which is not one version of the format. "
            "Restore it."
        )
    return int(versions.pop() or 0) if versions else 0


def _one_record(table: KTable, lines: set[str]) -> Record:
    first, *others = map(from_line, sorted(lines)[:2])
    if (record := Record.of(first)) is None or not all(others):
        raise ItemcastError(
            f"{table.name}: the column {DESIGN} is damaged. Restore the file, or delete that "
            "column and give the design."
        )
    for other in others:
        differing = [key for key in first | other if str(first.get(key)) != str(other.get(key))]
        raise ItemcastError(
            f"{table.name}: its rows disagree about the test, in {list_some(differing) or DESIGN}. "
            "k from different calibrations can't be mixed: calibrate the whole bank again."
        )
    if (ties := table.tie_rule()) not in (None, record.settings.get("ties")):
        raise ItemcastError(
            f"{table.name}: the column ties says {ties}, and {DESIGN} says "
            f"{record.settings.get('ties')}. Restore the column, and give `ties` to try another "
            "rule."
        )
    return record


def _known_settings(name: str, settings: dict[str, Any]) -> dict[str, Any]:
    """A later release may record more settings, which matter unless they are off."""
    for key, value in settings.items():
        if key not in SETTINGS and value is not False and value not in (None, []):
            raise ItemcastError(
                f"{name} was made for a test with {list_some([key])}, a setting that this itemcast "
                "doesn't have. Upgrade itemcast."
            )
    settings = Design().model_dump(mode="json") | settings
    return {key: settings[key] for key, setting in SETTINGS.items() if setting.heading != RUN}
