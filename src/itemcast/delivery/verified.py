"""Delivery is refused unless k records this very test, with a cap that held."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from itemcast.cat.cohort import Purpose
from itemcast.cat.simulator import Simulator
from itemcast.control.targets import ExposureTargets
from itemcast.design.fields import SETTINGS, WITH_ABILITIES
from itemcast.design.model import Design
from itemcast.design.open_bank import READING
from itemcast.design.overrides import POPULATIONS
from itemcast.design.rescaling import as_read
from itemcast.design.setting import RUN, Shape
from itemcast.design.sources import files_of
from itemcast.errors import ItemcastError
from itemcast.exposure.verdict import judge
from itemcast.kfile.differences import Change, Difference
from itemcast.kfile.read import KFile
from itemcast.kfile.record import Digest, checksum_of
from itemcast.kfile.restore import RestoredTest
from itemcast.kfile.write import settings_in_force
from itemcast.messages import as_command, as_flag

_MOST_SPELLED_OUT = 12
_SPOT_CHECKED, _SPOT_CHECKED_UNDER_CONSTRAINTS = 40_000, 1_000
_FALSE_ALARM = 1e-4


class UnverifiedError(ItemcastError):
    """Nothing shows that the cap holds for the test that an `Engine` would deliver.

    Attributes:
        differences: Each reason, as a `Simulation` lists them.
    """

    differences: list[Difference]


def reasons_to_doubt(test: RestoredTest, has_k: bool) -> list[Difference]:
    """Empty if k was verified for this test."""
    if not has_k:
        message = f"The cap is {test.design.max_exposure:g}, but no k was given as `exposure`."
        if test.design.cap_column is not None:
            message = "The items have caps, but no k was given as `exposure`."
        return [Difference(Change.NOT_VERIFIED, message)] if test.design.has_cap else []
    if test.file is None or not test.file.record.has_design:
        return test.differences
    if test.file.record.holds:
        return test.differences or list(_spot_check(test, test.file))
    found = "did not hold" if test.file.record.holds is False else "was not shown to hold"
    what = "The cap" if test.design.max_overlap is None else "The cap on exposure or on overlap"
    message = f"{what} {found} in the test that {test.file.table.name} records."
    return [*test.differences, Difference(Change.NOT_VERIFIED, message)]


def _spot_check(test: RestoredTest, file: KFile) -> Iterator[Difference]:
    """Format 1 has no checksum, so only a short simulation can show that it was edited."""
    design = test.design
    lacks_population = design.abilities is None and file.record.settings["abilities"] is not None
    if file.version > 1 or not design.has_cap or lacks_population:
        return
    simulator = Simulator(test.bank, design)
    targets = ExposureTargets.of(simulator.test)
    examinees = _SPOT_CHECKED_UNDER_CONSTRAINTS if simulator.test.shadow else _SPOT_CHECKED
    rates = targets.measure(simulator, test.k, examinees, (Purpose.CHECK,))
    verdict = judge(simulator.test, targets, test.k, rates, design.max_exposure, _FALSE_ALARM)
    if verdict.holds is False:
        message = (
            f"{file.table.name} has changed since it was verified: in a short simulation, "
            f"{verdict.describe_highest()}."
        )
        yield Difference(Change.EDITED, message)


def refusal(test: RestoredTest, reasons: list[Difference], has_k: bool) -> UnverifiedError:
    """It names every reason, and the commands that would settle them."""
    bank, design = _path_or(test.bank.source, "BANK.csv"), test.design
    carried = _carried_by_bank(test)
    design = design.replace(**carried)
    conditional = ["--conditional"] if test.conditional else []
    recorded = dict(_recorded_population(test))
    names = (design.inherited.keys() | design.given.keys()) - recorded.keys()
    if "selection" in names and not design.is_priced:
        names.discard("max_overlap")
    settings = [*_flags(design, names), *(as_flag(*each) for each in recorded.items())]
    steps = [
        "To set k for this test, run",
        " ".join(["  itemcast calibrate", bank, *settings, *conditional, "-o new_k.csv"]),
    ]
    if has_k and not (test.file and test.file.record.holds is False and len(reasons) == 1):
        k = _path_or(test.file.table.name if test.file else "", "K.csv")
        stated = _flags(design, [*test.stated, *carried])
        steps[:1] = [
            "To check this k on this test, run",
            " ".join(["  itemcast simulate", bank, "--exposure", k, *stated, "-o audit"]),
            "and, if the cap holds, deliver with audit/items.csv. Otherwise run",
        ]
    no_caps = " and no `cap_column`" if design.cap_column else ""
    lines = [
        "this test is not delivered, because nothing shows that its cap holds.",
        *(f"- {reason}" for reason in reasons),
        *steps,
        f"A test with no exposure control needs `max_exposure=1`{no_caps}. To deliver this one "
        "anyway, give `unverified=True`.",
    ]
    error = UnverifiedError(
        "\n".join(lines), items=dict.fromkeys(item for each in reasons for item in each.items)
    )
    error.differences = reasons
    return error


def _carried_by_bank(test: RestoredTest) -> dict[str, Any]:
    """A `Bank` may have been read with settings that neither the user nor k states."""
    bank, design = test.bank, test.design
    held = settings_in_force(bank, design)
    recorded = test.file.record.settings if test.file else {}
    return {
        name: held[name]
        for name in ("scale", "exclude", "pool", "cap_column", *READING)
        if held[name]
        and name not in test.stated
        and (name not in recorded or checksum_of(held[name]) != checksum_of(recorded[name]))
    }


def _recorded_population(test: RestoredTest) -> Iterator[tuple[str, object]]:
    """Delivery does without the abilities that k records, but a new calibration needs them."""
    if test.file is None:
        return
    record, scale = test.file.record, test.design.reporting
    listed, is_replaced = (
        record.settings.get("abilities"),
        set(test.stated) & {*chain(*POPULATIONS)},
    )
    if listed is None or is_replaced:
        return
    file = listed.file if isinstance(listed, Digest) else record.list_files.get("abilities")
    yield "abilities", file or "FILE"
    if (ends := record.settings["ability_range"]) and "ability_range" not in test.stated:
        yield "ability_range", as_read("ability_range", ends, scale)


def _path_or(name: str, placeholder: str) -> str:
    """A DataFrame or a result has no file, and the user must first write one."""
    is_file = name.startswith(("/", ".")) or bool(Path(name).suffix)
    return as_command([name]) if is_file else placeholder


def _flags(design: Design, names: Iterable[str]) -> Iterator[str]:
    values, wanted = design.reported(), set(names)
    for name, setting in SETTINGS.items():
        value, files = values[name], files_of(getattr(design, name))
        if name not in wanted or setting.heading == RUN or name in WITH_ABILITIES:
            continue
        is_table = hasattr(getattr(design, name), "columns") or (
            setting.takes_file and not setting.holds_ids and value
        )
        is_long = setting.shape is Shape.LIST and len(value or ()) > _MOST_SPELLED_OUT
        if files and (name != "exclude" or is_long):
            yield as_flag(name, list(map(str, files)))
        elif is_table or is_long:
            yield as_flag(name, "FILE")
        elif value != []:
            yield as_flag(name, value)
