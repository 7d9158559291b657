from collections.abc import Mapping, Sequence
from dataclasses import replace

import pandas as pd
from snakemake.iocontainers import Snakemake

from itemcast.formula.stored import Formula
from itemcast.study.baselines import measure_times, score_cut_off
from itemcast.study.calibrated_pools import read_calibrated_pools
from itemcast.study.results import Settings, files_at
from itemcast.study.seeds import derive_seed
from itemcast.tables import write_table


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
