"""The files under results/, as one job reads what another wrote."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from itemcast.bank.model import Bank
from itemcast.bank.read import read_bank
from itemcast.design.model import Design
from itemcast.study.naming import population_settings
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
