"""What a formula's k does to examinees, and what it saves as the start of a calibration."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

import pandas as pd
from snakemake.iocontainers import Snakemake

from itemcast.analysis.calibration import calibrate
from itemcast.arrays import FloatArray
from itemcast.bank.model import Bank
from itemcast.cat.block_runner import RanOutError
from itemcast.cat.cohort import Purpose
from itemcast.cat.simulator import Simulator
from itemcast.design.model import Design
from itemcast.exposure.feasibility import CapError
from itemcast.study.comparisons import read_formulas
from itemcast.study.naming import derive_seed
from itemcast.study.results import (
    Settings,
    design_at,
    files_at,
    read_pool,
    read_result,
    stack_by_theta,
)
from itemcast.tables import write_table

COLUMNS = ["control", "max_exposure", "overlap_rate", "theta_rmse", "examinees_to_calibrate"]


def run(
    job: Snakemake, *, thetas: Sequence[str], design: Settings, examinees: int, seed: int
) -> None:
    bank = read_pool(job.input.pool, design)
    tables = {}
    for theta, formulas in read_formulas(job.input.formulas, thetas).items():
        at_theta = design_at(design, theta, derive_seed(seed, theta))
        k_by_name = {
            method: formula.predict(bank, at_theta) for method, formula in formulas.items()
        }
        for path in files_at(job.input.k, theta):
            k_by_name["protocol"] = read_result(path)["k"].to_numpy()
        tables[theta] = compare_controls(
            bank, at_theta, k_by_name, k_by_name["relative"], examinees
        )
    write_table(stack_by_theta(tables), job.output[0])


def compare_controls(
    bank: Bank,
    design: Design,
    k_by_name: Mapping[str, FloatArray],
    start: FloatArray,
    examinees: int,
) -> pd.DataFrame:
    """The same examinees' tests under each kind of exposure control, one row each.

    Besides `k_by_name` these are "none", "mcbride_martin", and `calibrate` from its own start
    ("calibrated") and from `start` ("calibrated_from_formula"). A control has no row if it
    can't hold the cap or lets an examinee run out of items.
    """
    plain = Simulator(bank, design)
    controls: dict[str, tuple[Simulator, FloatArray | None]] = {
        "none": (plain, None),
        "mcbride_martin": (Simulator(bank, design.replace(selection="mcbride-martin")), None),
        **{name: (plain, k) for name, k in k_by_name.items()},
    }
    spent = {}
    for name, first_k in {"calibrated": None, "calibrated_from_formula": start}.items():
        with suppress(CapError):
            calibration = calibrate(bank, design, start=first_k)
            controls[name], spent[name] = (plain, calibration.k), calibration.examinees

    rows = []
    for name, (simulator, k) in controls.items():
        with suppress(RanOutError):
            tally = simulator.run(k, examinees, stream=Purpose.SIMULATE)
            rows.append((name, tally.max_exposure, tally.overlap_rate, tally.rmse, spent.get(name)))
    return pd.DataFrame(rows, columns=COLUMNS)
