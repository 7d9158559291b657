"""An audit of a test, under given exposure parameters or none."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from itemcast.bank.model import Bank, Floats
from itemcast.cat.design import Design
from itemcast.cat.population import Population
from itemcast.cat.simulator import Sample, Simulator
from itemcast.errors import ItemcastError
from itemcast.exposure.inputs import resolve
from itemcast.exposure.k_file import read_k
from itemcast.exposure.precision import Purpose
from itemcast.exposure.progress import examinee_counter
from itemcast.exposure.results import (
    DEFAULT_EXAMINEES,
    MAX_EXAMINEES,
    MAX_TRACE_ROWS,
    Result,
    Simulation,
)
from itemcast.exposure.verdict import judge
from itemcast.tables import Source


def simulate(
    bank: Source | Bank,
    design: Design | None = None,
    *,
    exposure: Source | Result | ArrayLike | None = None,
    examinees: int = DEFAULT_EXAMINEES,
    traces: int = 0,
    progress: bool = False,
    **settings: Any,
) -> Simulation:
    """Simulate a test, and judge whether its cap holds.

    Args:
        bank: A file, a DataFrame or a `Bank`.
        design: The test. Any of its fields may also be given, or overridden, as a keyword.
        exposure: The k to apply: a k file, a DataFrame or an earlier result, matched to the bank
            by id, or bare numbers in the bank's order. Without it there is no exposure control.
        examinees: How many to simulate.
        traces: Keep this many of their tests step by step.
        progress: Count examinees on the terminal.

    Raises:
        ItemcastError: An input is not valid, or k leaves an examinee without items.
    """
    bank, design = resolve(bank, design, settings)
    _check_sizes(examinees, traces, design)
    k, notes = _exposure_parameters(exposure, bank)
    sample = Sample(Population(design), int(examinees), Purpose.SIMULATE)
    with examinee_counter("Simulating", progress, examinees) as counter:
        simulator = Simulator(bank, design, counter)
        (tally,) = simulator.run_samples(k, [sample])
    simulator.on_progress = None
    rates = {"selection_rate": tally.selection_rate, "exposure_rate": tally.exposure_rate}
    return Simulation(
        bank=bank,
        design=design,
        k=k,
        items=pd.DataFrame({"id": bank.ids, **rates, "k": k}),
        tally=tally,
        verdict=judge(bank, k, [tally], design.max_exposure, str(sample.population)),
        notes=notes,
        simulator=simulator,
        traces=simulator.trace(k, sample, traces) if traces else pd.DataFrame(),
    )


def _check_sizes(examinees: int, traces: int, design: Design) -> None:
    if not 1 <= examinees <= MAX_EXAMINEES or examinees % 1:
        raise ItemcastError(
            f"examinees is {examinees}: give a whole number from 1 to {MAX_EXAMINEES:,}"
        )
    most = min(examinees, MAX_TRACE_ROWS // design.length)
    if not 0 <= traces <= most:
        raise ItemcastError(
            f"traces is {traces}: give a number from 0 to {most:,}. It can't exceed the "
            f"examinees, or make over {MAX_TRACE_ROWS:,} rows."
        )


def _exposure_parameters(
    exposure: Source | Result | ArrayLike | None, bank: Bank
) -> tuple[Floats, list[str]]:
    if exposure is None:
        return np.ones(len(bank)), []
    if isinstance(exposure, Result):
        exposure = exposure.items
    if isinstance(exposure, pd.Series) and not pd.api.types.is_integer_dtype(exposure.index):
        exposure = pd.DataFrame({"id": exposure.index, "k": exposure.to_numpy()})
    if isinstance(exposure, str | Path | pd.DataFrame):
        return read_k(exposure, bank)
    return np.array(exposure, dtype=float), []
