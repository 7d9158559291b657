"""The test that a k file records, and what a file without those columns still shows."""

from dataclasses import dataclass, field
from typing import Any, Self, get_args

import numpy as np

from itemcast.arrays import FloatArray, IndexArray
from itemcast.bank.formats.table import ItemTable
from itemcast.bank.model import Bank
from itemcast.blueprint.columns_used import columns_used
from itemcast.cat.strata import with_strata
from itemcast.control.precision import CONTROLLED_BELOW, MARGIN
from itemcast.design.caps import K_FILE_COLUMN, item_caps, item_specific_caps
from itemcast.design.fields import TieRule
from itemcast.design.model import Design
from itemcast.design.setting import RUN, settings_of
from itemcast.errors import ItemcastError
from itemcast.kfile.record import (
    from_line,
)
from itemcast.kfile.table import count_items
from itemcast.kfile.write import (
    BANK_ROW,
    DESIGN,
    EXCLUSION_FILES,
    FILES,
    FORMAT,
    FORMAT_COLUMN,
    GROUP,
    IN_STRATUM,
    LABELS,
    SIZE,
    STARTS,
    STRATUM,
)
from itemcast.messages import list_some
from itemcast.population.priors import PriorSummary
from itemcast.tables.columns import parse_number

_CLEARLY = 1.02


@dataclass(frozen=True)
class RecordedTest:
    table: ItemTable
    settings: dict[str, Any]
    conditional: bool | None
    """None if that is not known."""
    is_whole: bool
    """False for a file from 0.1.0 or another program, whose columns show a few settings at most."""
    group: tuple[float, ...] | None = None
    """The mean and SD that the bank's file stated, if it did."""
    size: int = 0
    """How many rows the file had."""
    files: dict[str, str] = field(default_factory=dict)
    """Where each list that is held whole came from."""
    exclusion_files: tuple[str, ...] = ()
    starts: dict[str, PriorSummary] = field(default_factory=dict)

    @classmethod
    def read(cls, table: ItemTable) -> Self:
        lines, shown = set(_cells(table, DESIGN)) - {""}, _shown_settings(table)
        _check_format(table, required=bool(lines))
        if not lines:
            return cls(table, shown, True if table.find(["worst_theta"]) else None, False)
        settings = _one_design(table.source, lines)
        conditional = settings.pop("conditional", None)
        group = settings.pop(GROUP, None)
        size, files = settings.pop(SIZE, None), settings.pop(FILES, {})
        retiring = settings.pop(EXCLUSION_FILES, [])
        try:
            listed = settings.pop(STARTS, {}).items()
            starts = {part: PriorSummary(*map(float, values)) for part, values in listed}
        except (AttributeError, TypeError, ValueError):
            raise _damaged(table.source) from None
        kinds = (bool, list | None, int, dict, list)
        if not all(map(isinstance, (conditional, group, size, files, retiring), kinds)):
            raise _damaged(table.source)
        if table.find(["ties"]) and shown.get("ties") not in (None, settings.get("ties")):
            raise ItemcastError(
                f"{table.source}: the column ties says {shown['ties']}, and {DESIGN} says "
                f"{settings.get('ties')}. Restore the column, and give --ties to try another rule."
            )
        return cls(
            table,
            _known_settings(table.source, settings),
            conditional,
            True,
            tuple(group) if group else None,
            size,
            {name: str(file) for name, file in files.items()},
            tuple(map(str, retiring)),
            starts,
        )

    def item_notes(self, rows: IndexArray, bank: Bank, design: Design) -> list[str]:
        """How the bank's items, which have these rows, differ beyond their parameters."""
        name, notes = self.table.source, []
        if relabelled := self.relabelled(rows, bank):
            notes.append(
                f"{count_items(relabelled)} changed area or label since {name} was made: "
                f"{list_some(relabelled)}."
            )
        if recapped := self._recapped(rows, bank, design):
            notes.append(
                f"{count_items(recapped)} changed cap since {name} was made: {list_some(recapped)}."
            )
        lines = _cells(self.table, DESIGN)
        added = [item for item, row in zip(bank.ids, rows, strict=True) if not lines[row]]
        if added and self.is_whole:
            notes.append(
                f"{count_items(added)} joined {name} since it was made: {list_some(added)}."
            )
        if (deleted := self.size - sum(map(bool, lines))) > 0:
            notes.append(
                f"{name} was made for {self.size:,} items, and has lost the rows of {deleted:,}."
            )
        is_stratified, has_strata = design.selection == "a-stratified", self.table.find([STRATUM])
        if not self.is_whole and is_stratified and not has_strata:
            notes.append(no_strata_note(name))
        elif not self.is_whole and has_strata and not is_stratified:
            notes.append(
                f"{name} has a column {STRATUM}, as k for selection a-stratified does, and this "
                f"test has selection {design.selection}."
            )
        if design.ties == "bank-order":
            notes += self._order_notes(rows)
        places = _numbers(self.table, BANK_ROW)[rows]
        if (
            columns_used(bank, design, ["index"])
            and (np.abs(places - 1 - np.arange(len(rows))) > 0).any()
        ):
            notes.append(
                f"Items have other row numbers than when {name} was made, so a constraint on "
                "INDEX may match other items."
            )
        return notes

    def with_strata(self, rows: IndexArray, bank: Bank, design: Design) -> Bank:
        """The items stay in the strata that k was made for, whichever of them have left."""
        then = [self.settings.get(name) for name in ("selection", "strata")]
        holds_them = then == [design.selection, design.strata]
        if not self.is_whole:
            holds_them = self.table.find([STRATUM]) is not None
        if design.selection != "a-stratified" or not holds_them:
            return bank
        strata = _numbers(self.table, STRATUM)[rows]
        if (unfit := np.flatnonzero(~np.isin(strata, range(1, design.strata + 1)))).size:
            raise ItemcastError(
                f"{self.table.source}: the column {STRATUM} needs a number from 1 to "
                f"{design.strata} for {list_some([bank.ids[item] for item in unfit])}. "
                "Restore it, or calibrate again."
            )
        lines = _cells(self.table, LABELS)
        copies = {line: (from_line(line) or {}).get(IN_STRATUM) for line in set(lines)}
        places = zip(bank.ids, rows, strata, strict=True)
        if moved := [
            item for item, row, now in places if copies[lines[row]] not in (None, f"{now:g}")
        ]:
            raise ItemcastError(
                f"{self.table.source}: the column {STRATUM} was changed for {list_some(moved)}, "
                "and k holds only in the strata that it was made for. Restore it."
            )
        return with_strata(bank, design, strata.astype(np.int64) - 1)

    def relabelled(self, rows: IndexArray, bank: Bank) -> list[str]:
        """The items whose label has changed, in a column that the recorded test used."""
        lines = _cells(self.table, LABELS)
        recorded = {line: from_line(line) or {} for line in set(lines)}
        return [
            item
            for place, (item, row) in enumerate(zip(bank.ids, rows, strict=True))
            if any(
                column in bank.labels
                and bank.labels[column][place].casefold() != str(label).casefold()
                for column, label in recorded[lines[row]].items()
            )
        ]

    def _recapped(self, rows: IndexArray, bank: Bank, design: Design) -> list[str]:
        """Another `max_exposure`, or no column at all, has a note of its own."""
        if design.cap_column is None or self.settings.get("cap_column") is None:
            return []
        now = np.nan_to_num(item_specific_caps(bank, design), nan=self.settings["max_exposure"])
        changed = np.abs(_numbers(self.table, K_FILE_COLUMN)[rows] - now) > 1e-6
        return [bank.ids[item] for item in np.flatnonzero(changed)]

    def _order_notes(self, rows: IndexArray) -> list[str]:
        name = self.table.source
        places = _numbers(self.table, BANK_ROW)[rows]
        if (places := places[np.isfinite(places)]).size:
            moved = (np.diff(places) < 0).any()
            change = f"The bank's rows were re-sorted since {name} was made"
        else:
            moved = "ties" in self.settings and (np.diff(rows) < 0).any()
            change = f"The bank's rows are in another order than those of {name}"
        return [f"{change}, and the bank's order breaks ties."] if moved else []

    def own_rate_notes(
        self, k: FloatArray, rows: IndexArray, bank: Bank, design: Design
    ) -> list[str]:
        """For delivery, which simulates nothing: whether the file's own rates break the cap."""
        selected = _numbers(self.table, "selection_rate")[rows]
        if design.constraints is None:
            exposure = np.nan_to_num(k * selected)
        else:
            # A rate of 1 is that of an item which the blueprint forces.
            exposure = np.where(selected < 1, selected, 0)
        caps = item_caps(bank, design)
        worst = (exposure / caps).argmax()
        if not self.is_whole or exposure[worst] <= _CLEARLY * caps[worst]:
            return []
        return [
            f"By the rates in {self.table.source}, k gives item {bank.ids[worst]} an exposure of "
            f"{exposure[worst]:.3f}, above the cap of {caps[worst]:g}."
        ]

    def refuse_looser_cap(self, k: FloatArray, rows: IndexArray, design: Design) -> None:
        """For k without a design. Controlled items sit just under the cap that it was made for."""
        rates = _numbers(self.table, "exposure_rate")[rows][k < CONTROLLED_BELOW]
        if not (rates := rates[np.isfinite(rates)]).size:
            return
        made_for = float(np.median(rates)) / (1 - MARGIN)
        if made_for * _CLEARLY**2 < design.max_exposure:
            raise ItemcastError(
                f"{self.table.source} doesn't record its test, but its exposure rates are those of "
                f"a cap of about {made_for:.2g}, and this test would have {design.max_exposure:g}. "
                "Give the design that k was made for: --max-exposure and any other settings, or "
                "--design."
            )

    def unrecorded_notes(self, bank: Bank, design: Design, length_is_stated: bool) -> list[str]:
        """For k without a design. Exposure rates sum to the mean length, which may refute one."""
        name = self.table.source
        notes = [no_design_note(name)]
        column = "population_exposure_rate" if self.conditional else "exposure_rate"
        rates = _numbers(self.table, column)
        if not (rates := rates[np.isfinite(rates)]).size:
            return notes
        highest = np.nanmax(np.append(_numbers(self.table, "exposure_rate"), rates))
        evidence = (
            f"Its exposure rates are those of tests of {rates.sum():.1f} items on average, and "
            f"reach {highest:.3f}."
        )
        absent = len(bank.retired.difference(self.table.ids))
        if not length_is_stated and not _can_give(design, rates, absent):
            raise ItemcastError(
                f"{name} doesn't record its test. {evidence} This test would have "
                f"{'at most ' * design.stops_early}{design.length}. Give the design that k was "
                "made for: --length, --max-exposure and any other settings, or --design."
            )
        return [f"{notes[0]} {evidence}"]


def no_design_note(name: str) -> str:
    return (
        f"No design is recorded in {name}, so this test is the one that you stated, with defaults "
        "for the rest."
    )


def no_strata_note(name: str) -> str:
    return (
        f"There is no column {STRATUM} in {name}, so strata are formed from this bank. If it has "
        "lost or gained even one item, they are not those that k was made for, and the cap breaks."
    )


def _can_give(design: Design, rates: np.ndarray, absent: int) -> bool:
    """Rows may have been deleted: those of `absent` retired items, and a few that left no trace."""
    total = rates.sum()
    decimals = next((d for d in range(1, 6) if np.allclose(rates, rates.round(d), 0, 1e-9)), 6)
    rounding = 2 * 10.0**-decimals * len(rates) ** 0.5
    if rounding < 0.05 and abs(total - round(total)) <= rounding:
        return bool(design.shortest_length <= round(total) <= design.length)
    return bool(
        design.shortest_length - 1 - absent * rates.max() < total <= design.length + rounding
    )


def _cells(table: ItemTable, name: str) -> list[str]:
    """With "" for a blank, as R writes one too, and in every row if there is no such column."""
    column = table.find([name])
    cells = [""] * len(table) if column is None else table.cells[column].tolist()
    return ["" if cell == "NA" else cell for cell in cells]


def _numbers(table: ItemTable, name: str) -> np.ndarray:
    """NaN for a cell that holds no number."""
    cells = _cells(table, name)
    numbers = np.array([parse_number(cell.removesuffix("%")) for cell in cells], dtype=float)
    return numbers / [100 if cell.endswith("%") else 1 for cell in cells]


def _check_format(table: ItemTable, required: bool) -> None:
    stated = set(_cells(table, FORMAT_COLUMN)) - {""}
    versions = {parse_number(cell) for cell in stated}
    if newer := [version for version in versions if version and version > FORMAT]:
        raise ItemcastError(
            f"{table.source} has {FORMAT_COLUMN} {max(newer):g}, and this itemcast reads up to "
            f"{FORMAT}. Upgrade itemcast."
        )
    if versions - {FORMAT} or (required and not versions):
        raise ItemcastError(
            f"{table.source}: the column {FORMAT_COLUMN} holds "
            f"{list_some(sorted(stated)) or 'nothing'}, which is no version of the format. "
            f"Restore it: this itemcast writes {FORMAT}."
        )


def _one_design(name: str, lines: set[str]) -> dict[str, Any]:
    designs = [from_line(line) or {} for line in sorted(lines)[:2]]
    if not all(designs):
        raise _damaged(name)
    if len(designs) > 1:
        one, other = designs
        differing = [key for key in one | other if str(one.get(key)) != str(other.get(key))]
        raise ItemcastError(
            f"{name}: its rows disagree about the test, in {list_some(differing) or DESIGN}. "
            "k from different calibrations can't be mixed: calibrate the whole bank again."
        )
    return designs[0]


def _damaged(name: str) -> ItemcastError:
    return ItemcastError(
        f"{name}: the column {DESIGN} is damaged. Restore the file, or delete that column and "
        "give the design."
    )


def _known_settings(name: str, settings: dict[str, Any]) -> dict[str, Any]:
    """A later release may record more settings, which matter unless they are off."""
    declared = settings_of(Design)
    for key, value in settings.items():
        if key not in declared and value is not False and value not in (None, []):
            raise ItemcastError(
                f"{name} was made for a test with {list_some([key])}, a setting that this itemcast "
                "doesn't have. Upgrade itemcast."
            )
    settings = Design().model_dump(mode="json") | settings
    return {key: settings[key] for key, setting in declared.items() if setting.heading != RUN}


def _shown_settings(table: ItemTable) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    scales = _numbers(table, "scale")
    if len(scales := np.unique(scales[np.isfinite(scales)])) == 1 and table.find(["a"]):
        settings["scale"] = float(scales[0])
    rules = {cell.lower() for cell in _cells(table, "ties")} - {""}
    if len(rules) > 1 or not rules <= set(get_args(TieRule)):
        raise ItemcastError(
            f"{table.source}: the column ties holds {list_some(sorted(rules))}. "
            "Give every row random, or every row bank-order."
        )
    if rules:
        settings["ties"] = rules.pop()
    elif table.find(["exposure_rate"]) and (
        table.find(["scale"]) or table.find(["selection_rate"])
    ):
        # 0.1.0 wrote these columns, and took ties in bank order.
        settings["ties"] = "bank-order"
    return settings
