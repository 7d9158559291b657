from collections.abc import Sequence

from snakemake.iocontainers import Snakemake

from itemcast.files import write_atomically
from itemcast.text.pretrained import find_pretrained


def run(job: Snakemake, *, models: Sequence[str]) -> None:
    folders = [find_pretrained(name).folder for name in models]
    write_atomically(job.output[0], "".join(f"{folder}\n" for folder in folders))
