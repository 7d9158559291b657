import pandas as pd
from snakemake.iocontainers import Snakemake

from itemcast.study.controls import KNOWN, NONE
from itemcast.study.results import read_result
from itemcast.tables import write_table


def run(job: Snakemake) -> None:
    cells = pd.concat(map(read_result, job.input), ignore_index=True)
    write_table(with_costs(cells), job.output[0])


def with_costs(cells: pd.DataFrame) -> pd.DataFrame:
    """A cost is RMSE less the pool's with no control. Known θ has such a baseline of its own."""
    uncontrolled = cells["rmse"].where(cells["setting"] == NONE)
    baseline = uncontrolled.groupby([cells["pool"], cells["method"] == KNOWN]).transform("first")
    return cells.assign(cost=cells["rmse"] - baseline)
