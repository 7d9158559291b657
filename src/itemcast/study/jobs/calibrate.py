from collections.abc import Mapping

from snakemake.iocontainers import Snakemake

from itemcast.cat.simulator import Simulator
from itemcast.control.sympson_hetter import Schedule, fit_k
from itemcast.study.fits import fit_table
from itemcast.study.results import Settings, design_at, read_pool
from itemcast.tables import write_table


def run(job: Snakemake, *, design: Settings, schedule: Mapping[str, int], seed: int) -> None:
    bank = read_pool(job.input.pool, design)
    simulator = Simulator(bank, design_at(design, job.wildcards.theta, seed))
    fit = fit_k(simulator, Schedule(**schedule))
    print(f"{len(fit.rounds)} rounds;", "settled" if fit.settled else "stopped by max_rounds")
    write_table(fit.rounds, job.output.rounds)
    write_table(fit_table(bank, fit), job.output.k)
