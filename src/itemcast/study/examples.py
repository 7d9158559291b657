"""What a formula learns from: the table of calibrated pools' terminals."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from itemcast.formula.methods import Method
from itemcast.formula.terminals import compute_terminals
from itemcast.study.naming import population_name
from itemcast.study.results import CalibratedPool

UNWANTED_BELOW, UNWANTED_STRIDE = 0.55, 30
"""Items with k = 1 and a load below this."""
CROWDED_BELOW, CROWDED_STRIDE = 1.5, 8
"""Items with k below this many times the cap."""
MAX_ROWS = 5_000


def example_table(
    method: Method, pools: Sequence[CalibratedPool], thin: bool = True
) -> pd.DataFrame:
    """One row an item: pool, theta, id, cap, the method's terminals, k and weight.

    A pool's controlled items weigh the same in all, however many its design makes. `thin`
    leaves out most of the rows that teach a `relative` formula little.
    """
    tables = [
        pd.DataFrame(
            {
                "pool": pool.name,
                "theta": population_name(*pool.design.population.moments),
                "id": pool.bank.ids,
                "cap": pool.design.max_exposure,
                **compute_terminals(method, pool.bank, pool.design),
                "k": np.asarray(pool.k),
                "weight": _items_needed(pools[0]) / _items_needed(pool),
            }
        )
        for pool in pools
    ]
    table = pd.concat(tables, ignore_index=True)
    return _thinned(table) if thin and method == "relative" else table


def _items_needed(pool: CalibratedPool) -> float:
    return pool.design.length / pool.design.max_exposure


def _thinned(table: pd.DataFrame) -> pd.DataFrame:
    """Keep every item whose k is hard to predict, and every n-th other at n times the weight."""
    unwanted = (table["k"] == 1) & (table["load"] < UNWANTED_BELOW)
    crowded = table["k"] < CROWDED_BELOW * table["cap"]
    stride = pd.Series(np.select([unwanted, crowded], [UNWANTED_STRIDE, CROWDED_STRIDE], 1))
    kept = stride.groupby(stride).cumcount() % stride == 0
    table = table.assign(weight=table["weight"] * stride)[kept]
    return table.iloc[:: math.ceil(len(table) / MAX_ROWS)].reset_index(drop=True)
