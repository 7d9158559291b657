"""The files under results/, as one job reads what another wrote."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from itemcast.arrays import FloatArray
from itemcast.bank.model import Bank
from itemcast.bank.read import read_bank
from itemcast.design.model import Design
from itemcast.study.naming import ALL, population_settings
from itemcast.tables.write import unguard

Settings = Mapping[str, Any]
"""A design's settings, as a rule's params hold them."""


def theta_of(path: str) -> str:
    """-1 for …/theta_-1.csv."""
    return Path(path).stem.removeprefix("theta_")


def files_at(paths: Iterable[str], theta: str) -> list[str]:
    return [path for path in paths if theta_of(path) == theta]


def design_at(settings: Settings, theta: str, seed: int = 1) -> Design:
    """One thread's design for the population that `theta` names."""
    return Design(**settings, **population_settings(theta), seed=seed, threads=1)


def read_pool(path: str, settings: Settings) -> Bank:
    """A file under results/pools, given the settings of its design."""
    return read_bank(path, settings["scale"])


def read_result(path: str, theta: str | None = None) -> pd.DataFrame:
    """A table that another job wrote; with theta, only that ability's rows."""
    table = pd.read_csv(
        path,
        dtype={"id": str, "theta": str, "expression": str},
        keep_default_na=False,
        na_values=[""],
    )
    for text in table.columns.intersection(["id", "expression"]):
        table[text] = table[text].map(unguard)
    if theta is None or "theta" not in table:
        return table
    return table[table["theta"] == theta].reset_index(drop=True)


def stack_by_theta(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """One table, with a first column `theta` that holds each row's key."""
    return pd.concat(tables, names=["theta"]).reset_index("theta")


@dataclass(frozen=True, eq=False)
class CalibratedPool:
    """A pool, and its k as calibrated for one design."""

    name: str
    bank: Bank
    design: Design
    k: FloatArray


def read_calibrated_pools(
    designs: Mapping[str, Settings],
    pool_files: Sequence[str],
    k_files: Sequence[str],
    theta: str,
) -> list[CalibratedPool]:
    """`designs` maps each pool's name to its settings, in the files' order.

    For ALL, a pool comes once for each population in its file of k.
    """
    pools = []
    for (name, settings), pool_file, k_file in zip(
        designs.items(), pool_files, k_files, strict=True
    ):
        bank = read_pool(pool_file, settings)
        if theta == ALL:
            tables = dict(list(read_result(k_file).groupby("theta", sort=False)))
        else:
            tables = {theta: read_result(k_file, theta)}
        pools += [
            CalibratedPool(name, bank, design_at(settings, str(population)), table["k"].to_numpy())
            for population, table in tables.items()
        ]
    return pools
