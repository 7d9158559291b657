from collections.abc import Mapping

from snakemake.iocontainers import Snakemake

from itemcast.study.examples import example_table
from itemcast.study.results import Settings, read_calibrated_pools
from itemcast.tables import write_table


def run(job: Snakemake, *, designs: Mapping[str, Settings]) -> None:
    pools = read_calibrated_pools(designs, job.input.pools, job.input.k, job.wildcards.theta)
    write_table(example_table(job.wildcards.method, pools), job.output[0])
