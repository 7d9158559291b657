"""Plain calibration stopped early, and the time that it and the formula take."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

import pandas as pd
from snakemake.iocontainers import Snakemake

from itemcast.cat.simulator import Simulator
from itemcast.control.sympson_hetter import Schedule, fit_k
from itemcast.formula.stored import Formula
from itemcast.study.naming import derive_seed
from itemcast.study.results import CalibratedPool, Settings, files_at, read_calibrated_pools
from itemcast.study.score import score
from itemcast.tables import write_table

CUT_OFF_ROUNDS = range(1, 13)


def run(
    job: Snakemake,
    *,
    thetas: Sequence[str],
    designs: Mapping[str, Settings],
    examinees: int,
    seed: int,
) -> None:
    files, formula = job.input, Formula.load(job.input.formula)
    scores, times = [], []
    for theta in thetas:
        for pool in read_calibrated_pools(designs, files.pools, files_at(files.k, theta), theta):
            design = pool.design.replace(seed=derive_seed(seed, pool.name, theta))
            test = replace(pool, design=design)
            scores.append(score_cut_off(test, examinees).assign(theta=theta))
            times.append(measure_times(formula, test, examinees))
    write_table(pd.DataFrame(times), job.output.times)
    write_table(pd.concat(scores), job.output.scores)


def score_cut_off(test: CalibratedPool, examinees: int) -> pd.DataFrame:
    """The scores of plain calibration, stopped after each number of rounds.

    It starts from k = 1, as the paper does, or from k = cap, which settles sooner.
    """
    simulator = Simulator(test.bank, test.design)
    rows = []
    for start, k in {"one": 1.0, "cap": test.design.max_exposure}.items():
        for rounds in CUT_OFF_ROUNDS:
            fit = fit_k(simulator, Schedule(examinees, rounds, rounds), start=k)
            rows.append({"start": start, "rounds": rounds, **score(test.k, fit.k)})
    return pd.DataFrame(rows).assign(pool=test.name)


def measure_times(formula: Formula, test: CalibratedPool, examinees: int) -> dict[str, float]:
    """Processor seconds for the formula, for a simulator's tables, and for one round."""
    simulator = Simulator(test.bank, test.design)
    return {
        "formula": _least_time(partial(formula.predict, test.bank, test.design)),
        "tables": _least_time(partial(Simulator, test.bank, test.design)),
        "round": _least_time(partial(simulator.run, test.k, examinees)),
    }


def _least_time(work: Callable[[], object], repeats: int = 5) -> float:
    times = []
    for _ in range(repeats):
        started = time.process_time()
        work()
        times.append(time.process_time() - started)
    return min(times)
