"""Whole commands, each in a new process, with their peak memory."""

import sys
from collections.abc import Iterator
from pathlib import Path

from banks import write_bank
from measure import ITEMCAST, time_command
from options import design_for
from tables import print_table, size_columns


def startup(_: list[int], folder: Path) -> None:
    """--help, imports, and the first compile."""
    files = [*bank_and_design(360, folder), "-o", folder / "k.csv"]
    calibrate, predict = [ITEMCAST, "calibrate", *files], [ITEMCAST, "predict", *files]
    empty_cache = {"NUMBA_CACHE_DIR": str(folder / "numba")}
    costs = {
        "Python alone": time_command(sys.executable, "-c", "pass"),
        "`itemcast --help`": time_command(ITEMCAST, "--help"),
        "`import itemcast`": time_command(sys.executable, "-c", "import itemcast"),
        "`from itemcast import calibrate`": time_command(
            sys.executable, "-c", "from itemcast import calibrate"
        ),
        "The first `calibrate`, which compiles": time_command(*calibrate, **empty_cache),
        "The second `calibrate`": time_command(*calibrate, **empty_cache),
        "Then the first `predict`, which compiles": time_command(*predict, **empty_cache),
        "`predict --formula-only`": time_command(*predict, "--formula-only", **empty_cache),
    }
    rows = [[name, str(cost)] for name, cost in costs.items()]
    print_table("Start-up, on 360 items", ["Command", "Time, peak memory"], rows)


def commands(sizes: list[int], folder: Path) -> None:
    """calibrate, simulate and predict from the shell."""
    print_table(
        "Whole commands, on every core: time and peak memory",
        ["Command", *size_columns(sizes)],
        _command_rows(sizes, folder),
    )


def _command_rows(sizes: list[int], folder: Path) -> Iterator[list[str]]:
    banks = {size: bank_and_design(size, folder) for size in sizes}
    other, audit, page = folder / "other.csv", folder / "audit", folder / "page.html"
    simulate = ["simulate", "--exposure", folder / "k_{size}.csv", "-o", audit]
    variants: dict[str, list[object]] = {
        "calibrate": ["calibrate", "-o", folder / "k_{size}.csv"],
        "calibrate --report": ["calibrate", "--report", page, "-o", other],
        "predict": ["predict", "-o", other],
        "simulate --exposure": simulate,
        "simulate --traces 1000": [*simulate, "--traces", 1000],
    }
    for name, (command, *flags) in variants.items():
        costs = [
            time_command(ITEMCAST, command, *bank, *(str(f).format(size=size) for f in flags))
            for size, bank in banks.items()
        ]
        yield [f"`{name}`", *map(str, costs)]


def bank_and_design(size: int, folder: Path) -> list[object]:
    design = design_for(size)
    return [
        write_bank(size, folder),
        "--scale",
        design.scale,
        "--max-exposure",
        design.max_exposure,
    ]
