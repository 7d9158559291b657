"""The Python API, once imported and compiled."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from banks import make_bank, write_every_format
from measure import duration, time_call
from options import design_for
from tables import print_table, size_columns

import itemcast
from itemcast.bank.read import read_bank
from itemcast.formula.stored import shipped_formula
from itemcast.kfile.table import KTable
from itemcast.reporting.audit import audit_page
from itemcast.tables import write_table


def readers(sizes: list[int], folder: Path) -> None:
    """Reading a bank in each format, and a k file."""
    columns = [_time_readers(size, folder) for size in sizes]
    rows = [[name, *(duration(column[name]) for column in columns)] for name in columns[0]]
    print_table("Reading and checking a file", ["Format", *size_columns(sizes)], rows)


def _time_readers(size: int, folder: Path) -> dict[str, float]:
    sources = {**write_every_format(size, folder), "DataFrame": make_bank(size)}
    times = {name: time_call(partial(read_bank, source, 1)) for name, source in sources.items()}
    result = itemcast.calibrate(sources["DataFrame"], design_for(size))
    write_table(result.items, folder / "k.csv")
    return {**times, "k file": time_call(lambda: KTable(folder / "k.csv").k_for(result.bank))}


def python(sizes: list[int], _: Path) -> None:
    """calibrate, simulate, predict and the audit page, called from Python."""
    columns = [_time_calls(size) for size in sizes]
    rows = [[name, *(duration(column[name]) for column in columns)] for name in columns[0]]
    print_table("From Python, on every core", ["Call", *size_columns(sizes)], rows)


def _time_calls(size: int) -> dict[str, float]:
    inputs = (make_bank(size), design_for(size))
    calibration = itemcast.calibrate(*inputs)
    formula = shipped_formula()
    calls: dict[str, Callable[[], Any]] = {
        "`calibrate`": partial(itemcast.calibrate, *inputs),
        "`simulate` with k": partial(itemcast.simulate, *inputs, exposure=calibration.items),
        "`predict`": partial(itemcast.predict, *inputs),
        "`predict`'s formula alone": partial(formula.predict, calibration.bank, calibration.design),
        "`audit_page`": partial(audit_page, calibration),
    }
    return {name: time_call(call) for name, call in calls.items()}
