"""Everything that a study's report is made from."""

from dataclasses import dataclass

import pandas as pd

from itemcast.design.model import Design
from itemcast.formula.methods import Method
from itemcast.formula.stored import Formula
from itemcast.study.naming import NORMAL

POOL_NAMES = {"training": "Training", "test1": "Test 1", "test2": "Test 2"}


@dataclass(frozen=True, eq=False)
class Comparisons:
    """The tables in results/comparisons and Table 2, which a study has if it runs `relative`."""

    fresh: pd.DataFrame
    baselines: pd.DataFrame
    cut_off: pd.DataFrame
    times: pd.DataFrame
    examinees: pd.DataFrame
    limits: pd.DataFrame
    table2: pd.DataFrame
    compared_at: tuple[float, ...]
    """The overlap rates at which Table 2 sets prices against their rivals."""


@dataclass(frozen=True, eq=False)
class Findings:
    """In every table, θ is text, as it is in file names."""

    design: Design
    methods: tuple[Method, ...]
    thetas: list[str]
    table1: pd.DataFrame
    formulas: dict[str, dict[str, Formula]]
    """By θ, then by method."""
    fronts: pd.DataFrame
    predictions: pd.DataFrame
    """Of the test pools' items."""
    rounds: pd.DataFrame
    exposure: pd.DataFrame
    pools: dict[str, pd.DataFrame]
    pool_files: dict[str, str]
    """The names of the files behind the pools that were not generated."""
    comparisons: Comparisons | None
    settings: dict[str, object]
    """The config, by dotted key."""
    seeds: dict[str, int]
    versions: dict[str, str]


def theta_label(name: str) -> str:
    if name.startswith(f"{NORMAL}_"):
        name = "N({},{}²)".format(*name.split("_")[1:])
    return "N(0,1)" if name == NORMAL else name.replace("-", "−")
