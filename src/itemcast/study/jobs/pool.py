"""A study's pools as files: id, a, b, c, all on the study's own scale."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from snakemake.iocontainers import Snakemake

from itemcast.bank.generate import PoolRecipe, generate_bank
from itemcast.bank.model import Bank, Model
from itemcast.bank.read import read_bank
from itemcast.errors import ItemcastError
from itemcast.tables import write_table


def run(job: Snakemake, *, origin: Mapping[str, Any], scale: float) -> None:
    if job.input:
        bank = read_pool_file(job.input[0], origin["scale"])
    else:
        bank = generate_bank(PoolRecipe(**origin["recipe"]), origin["seed"], scale)
    write_table(pool_table(bank, scale), job.output[0])


def read_pool_file(path: Path | str, scale: float | None) -> Bank:
    """A user's bank in any format, provided that the 3PL model describes all its items."""
    bank = read_bank(path, scale)
    others = np.flatnonzero((bank.models != Model.LOGISTIC) | (bank.d != 1))
    if others.size:
        raise ItemcastError(
            f"{bank.source}: item {bank.ids[others[0]]} is polytomous or has an upper asymptote, "
            "and a study's pools hold only 1PL, 2PL and 3PL items"
        )
    return bank


def pool_table(bank: Bank, scale: float) -> pd.DataFrame:
    """a is rescaled so that scale · a, and with it every probability, stays the same."""
    a = bank.a * (bank.scale / scale)
    return pd.DataFrame({"id": bank.ids, "a": a, "b": bank.b, "c": bank.c})
