"""One cell of Table 2: a control is fitted to a pool, and then tried on fresh examinees."""

import pandas as pd
from snakemake.iocontainers import Snakemake

from itemcast.bank.model import Bank
from itemcast.bank.read import read_bank
from itemcast.cat.cohort import Purpose
from itemcast.cat.simulator import Simulator
from itemcast.control.protocol import control_for
from itemcast.control.targets import ExposureTargets
from itemcast.design.model import Design
from itemcast.errors import ItemcastError
from itemcast.study.naming import NORMAL
from itemcast.study.results import Settings, design_at
from itemcast.tables import write_table

MEASURES = ["max_exposure", "overlap_rate", "rmse", "counted_rmse"]


def run(
    job: Snakemake, *, design: Settings, scale: float | None, examinees: int, seed: int
) -> None:
    bank = read_bank(job.input[0], scale)
    measures = try_control(bank, design_at(design, NORMAL, seed), examinees)
    place = {"pool": job.wildcards.bank, "method": job.wildcards.control}
    cell = {**place, "setting": job.wildcards.setting, **measures}
    write_table(pd.DataFrame([cell], columns=[*place, "setting", *MEASURES]), job.output[0])


def try_control(bank: Bank, design: Design, examinees: int) -> dict[str, float]:
    """`rmse` is the root mean posterior variance. Limits that are out of reach give nothing.

    This is the first fit of `calibrate`, whose later fits and checks only prove the cap.
    """
    cap, simulator, k = design.max_exposure, Simulator(bank, design), None
    if cap < 1:
        targets = ExposureTargets.of(simulator.test)
        try:
            fit = control_for(design).first_fit(simulator, targets, cap, None)
        except ItemcastError as error:
            print(error)
            return {}
        if fit.exceeds(1):
            print(f"A cap of {cap:g} can't be held with {len(bank):,} items.")
            return {}
        simulator, k = fit.simulator, fit.k
    tally = simulator.run(k, examinees, stream=Purpose.SIMULATE)
    measures = (tally.max_exposure, tally.overlap_rate, tally.rms_se, tally.rmse)
    return dict(zip(MEASURES, measures, strict=True))
