from collections.abc import Sequence

from snakemake.iocontainers import Snakemake

from itemcast.study.fits import fit_precisely, fit_table
from itemcast.study.naming import derive_seed
from itemcast.study.results import Settings, design_at, read_pool, stack_by_theta
from itemcast.tables import write_table


def run(
    job: Snakemake, *, design: Settings, thetas: Sequence[str], examinees: int, seed: int
) -> None:
    bank = read_pool(job.input.pool, design)
    tables = {}
    for theta in thetas:
        fit = fit_precisely(bank, design_at(design, theta, derive_seed(seed, theta)), examinees)
        tables[theta] = fit_table(bank, fit)
    write_table(stack_by_theta(tables), job.output.k)
