from collections.abc import Mapping
from typing import Any

from snakemake.iocontainers import Snakemake

from itemcast.text.archive import save_archive
from itemcast.text.dataset import read_dataset
from itemcast.text.pretrained import best_device, limited_threads
from itemcast.text.settings import TextSettings
from itemcast.text.tuned_splits import tune_split


def run(job: Snakemake, *, settings: Mapping[str, Any]) -> None:
    checked = TextSettings(**settings)
    dataset = read_dataset(job.input.training, job.input.get("test"), checked)
    print(f"Fine-tuning on the device {best_device()}.")
    with limited_threads(job.threads):
        tuned = tune_split(dataset, checked.fine_tune[0], int(job.wildcards.split), checked)
    save_archive(tuned, job.output[0])
