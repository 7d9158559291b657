from pathlib import Path

from snakemake.iocontainers import Snakemake

from itemcast.files import write_together


def run(job: Snakemake) -> None:
    content = Path(job.input[0]).read_bytes()
    write_together({Path(path): content for path in job.output})
