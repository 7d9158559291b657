import pandas as pd
from snakemake.iocontainers import Snakemake

from itemcast.cat.simulator import Simulator
from itemcast.study.naming import derive_seed
from itemcast.study.results import (
    Settings,
    design_at,
    read_pool,
    read_result,
    stack_by_theta,
    theta_of,
)
from itemcast.tables import write_table


def run(job: Snakemake, *, design: Settings, examinees: int, seed: int) -> None:
    bank = read_pool(job.input.pool, design)
    tables = {}
    for path in job.input.k:
        theta, k = theta_of(path), read_result(path)["k"].to_numpy()
        simulator = Simulator(bank, design_at(design, theta, derive_seed(seed, theta)))
        rates = {
            "uncontrolled": simulator.run(None, examinees).exposure_rate,
            "controlled": simulator.run(k, examinees).exposure_rate,
        }
        tables[theta] = pd.DataFrame({"id": bank.ids, **rates})
    write_table(stack_by_theta(tables), job.output[0])
