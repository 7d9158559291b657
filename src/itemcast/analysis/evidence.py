"""The audit's tables of exposure in bands, and of SEs and decisions by true ability."""

from math import ceil

import numpy as np
import pandas as pd

from itemcast.arrays import FloatArray
from itemcast.cat.block_runner import RanOutError
from itemcast.cat.cohort import Cohort, Purpose
from itemcast.cat.decisions import levels
from itemcast.cat.simulator import Simulator
from itemcast.exposure.profile import audit_effort

_ROUND_EDGES = (0.01, 0.05, 0.1, 0.2, 0.3, 0.5, 1.0)
_EXAMINEES = 40_000
_FEWEST = 4_000
_GROUPS_IN_AN_SD = 8
_FEWEST_IN_A_GROUP = 50
_BY_TRUE_ABILITY = 4
"""Follows the audit's other questions."""


def exposure_bands(
    items: pd.DataFrame, uncontrolled: FloatArray | None, cap: float
) -> pd.DataFrame:
    """low, high, items, share_given and, under control, uncontrolled: the items there without it.

    A band holds the rates above `low`, up to `high`. The first is of unused items, and those past
    the highest rate are left out.
    """
    edges = np.array(sorted({0.0, min(cap / 2, _ROUND_EDGES[0]), cap, *_ROUND_EDGES}))
    rates = np.where(items["used"], items["exposure"], 0)

    def by_band(values: FloatArray, weights: FloatArray | None = None) -> FloatArray:
        return np.asarray(np.bincount(edges.searchsorted(values), weights, len(edges)))

    bands = pd.DataFrame({"low": [0, *edges[:-1]], "high": edges, "items": by_band(rates)})
    bands["share_given"], highest = by_band(rates, rates) / rates.sum(), rates.max()
    if uncontrolled is not None:
        bands["uncontrolled"], highest = by_band(uncontrolled), max(highest, uncontrolled.max())
    return bands[bands["low"] < highest]


def by_true_ability(simulator: Simulator, k: FloatArray) -> pd.DataFrame:
    """theta and mean_se, on the reporting scale, and the share who reach each cut: reach_1 and on.

    One row for each narrow group of the population that has enough examinees. There are none if
    k leaves someone without items.
    """
    design, scale = simulator.design, simulator.design.reporting
    examinees = max(ceil(_EXAMINEES * audit_effort(simulator)), _FEWEST)
    cohort = Cohort(design.population, examinees, (Purpose.AUDIT, _BY_TRUE_ABILITY))
    cuts = design.cut or ()
    reach = [f"reach_{cut + 1}" for cut in range(len(cuts))]
    try:
        found = simulator.outcomes(k, cohort)
    except RanOutError:
        return pd.DataFrame(columns=["theta", "mean_se", *reach], dtype=float)
    level = levels(found.estimates, cuts)
    rows = pd.DataFrame(
        {
            "theta": scale.score(found.abilities),
            "mean_se": scale.distance(found.standard_errors),
            **{name: level > below for below, name in enumerate(reach)},
        }
    )
    width = max(float(found.abilities.std()), 1e-3) / _GROUPS_IN_AN_SD
    groups = rows.groupby((found.abilities / width).round())
    return groups.mean()[groups.size() >= _FEWEST_IN_A_GROUP].reset_index(drop=True)
