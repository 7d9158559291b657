from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd
from snakemake.iocontainers import Snakemake

from itemcast.bank.generate import PoolRecipe, generate_bank
from itemcast.bank.read import read_bank
from itemcast.study.comparisons import read_formulas, score_formulas
from itemcast.study.fits import fit_precisely
from itemcast.study.naming import derive_seed
from itemcast.study.results import CalibratedPool, Settings, design_at
from itemcast.tables import write_table


def run(
    job: Snakemake,
    *,
    origin: Mapping[str, Any],
    design: Settings,
    populations: Sequence[str],
    b_step: float | None,
    examinees: int,
    pool_seed: int,
    seed: int,
) -> None:
    if job.input.bank:
        bank = read_bank(job.input.bank, origin["scale"])
    else:
        bank = generate_bank(PoolRecipe(**origin), pool_seed, design["scale"])
    if b_step:
        bank = replace(bank, steps=(bank.steps / b_step).round() * b_step)

    scores = []
    for theta, formulas in read_formulas(job.input.formulas, populations).items():
        at_theta = design_at(design, theta, derive_seed(seed, theta))
        k = fit_precisely(bank, at_theta, examinees).k
        pool = CalibratedPool(job.wildcards.trial, bank, at_theta, k)
        scores.append(score_formulas(formulas, pool, theta))
    shape = {"items": len(bank), "length": design["length"], "max_exposure": design["max_exposure"]}
    write_table(pd.concat(scores).assign(**shape), job.output[0])
