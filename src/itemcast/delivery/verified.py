"""Delivery is refused unless k records this very test, with a cap that held."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from itemcast.design.fields import SETTINGS, WITH_ABILITIES
from itemcast.design.model import Design
from itemcast.design.overrides import POPULATIONS
from itemcast.design.rescaling import as_read
from itemcast.design.setting import RUN, Shape
from itemcast.design.sources import files_of
from itemcast.errors import ItemcastError
from itemcast.kfile.differences import Change, Difference
from itemcast.kfile.record import Digest
from itemcast.kfile.restore import RestoredTest
from itemcast.messages import as_command, as_flag

_MOST_SPELLED_OUT = 12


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
    if test.file is None or not test.file.record.has_design or test.file.record.holds:
        return test.differences
    found = "did not hold" if test.file.record.holds is False else "was not shown to hold"
    message = f"The cap {found} in the test that {test.file.table.name} records."
    return [*test.differences, Difference(Change.NOT_VERIFIED, message)]


def refusal(test: RestoredTest, reasons: list[Difference], has_k: bool) -> UnverifiedError:
    """It names every reason, and the commands that would settle them."""
    bank, design = _path_or(test.bank.source, "BANK.csv"), test.design
    conditional = ["--conditional"] if test.conditional else []
    recorded = dict(_recorded_population(test))
    names = (design.inherited.keys() | design.given.keys()) - recorded.keys()
    settings = [*_flags(design, names), *(as_flag(*each) for each in recorded.items())]
    steps = [
        "To set k for this test, run",
        " ".join(["  itemcast calibrate", bank, *settings, *conditional, "-o new_k.csv"]),
    ]
    if has_k and not (test.file and test.file.record.holds is False and len(reasons) == 1):
        k = _path_or(test.file.table.name if test.file else "", "K.csv")
        stated = _flags(design, test.stated)
        steps[:1] = [
            "To check this k on this test, run",
            " ".join(["  itemcast simulate", bank, "--exposure", k, *stated, "-o audit"]),
            "and, if the cap holds, deliver with audit/items.csv. Otherwise run",
        ]
    lines = [
        "this test is not delivered, because nothing shows that its cap holds.",
        *(f"- {reason}" for reason in reasons),
        *steps,
        "A test with no exposure control needs `max_exposure=1`. To deliver this one anyway, give "
        "`unverified=True`.",
    ]
    error = UnverifiedError(
        "\n".join(lines), items=dict.fromkeys(item for each in reasons for item in each.items)
    )
    error.differences = reasons
    return error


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
