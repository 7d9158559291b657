from collections.abc import Sequence

from snakemake.iocontainers import Snakemake

from itemcast.study.comparisons import read_formulas
from itemcast.study.consequences import compare_controls
from itemcast.study.results import (
    Settings,
    design_at,
    files_at,
    read_pool,
    read_result,
    stack_by_theta,
)
from itemcast.study.seeds import derive_seed
from itemcast.tables import write_table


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
