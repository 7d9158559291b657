from collections.abc import Mapping, Sequence

import pandas as pd
from snakemake.iocontainers import Snakemake

from itemcast.study.comparisons import read_formulas, score_formulas
from itemcast.study.results import Settings, read_calibrated_pools
from itemcast.tables import write_table


def run(job: Snakemake, *, thetas: Sequence[str], designs: Mapping[str, Settings]) -> None:
    scores = [
        score_formulas(formulas, pool, theta)
        for theta, formulas in read_formulas(job.input.formulas, thetas).items()
        for pool in read_calibrated_pools(designs, job.input.pools, job.input.k, theta)
    ]
    write_table(pd.concat(scores), job.output[0])
