"""The whole audit of a result, computed once."""

from dataclasses import dataclass
from math import ceil

import numpy as np
import pandas as pd

from itemcast.analysis.evidence import by_true_ability, exposure_bands
from itemcast.analysis.simulation import without_blueprint
from itemcast.arrays import FloatArray
from itemcast.cat.cohort import Purpose
from itemcast.cat.simulator import Simulator
from itemcast.control.items_and_passages import ItemsAndPassages
from itemcast.control.targets import ExposureTargets
from itemcast.design.caps import item_caps
from itemcast.exposure.audit import (
    Sensitivity,
    by_ability,
    content_shares,
    stress,
)
from itemcast.exposure.bounds import least_possible
from itemcast.exposure.costs import cost_of_cap, cost_tally
from itemcast.exposure.profile import audit_effort
from itemcast.exposure.results import Result
from itemcast.exposure.verification import sketch
from itemcast.progress import Listener

UNCONTROLLED_EXAMINEES = 50_000


@dataclass(frozen=True, eq=False)
class Audit:
    result: Result
    items: pd.DataFrame
    bands: pd.DataFrame
    sensitivity: Sensitivity
    abilities: pd.DataFrame
    ability_groups: pd.DataFrame
    content: pd.DataFrame
    costs: pd.DataFrame | None
    """None without a cap."""
    uncontrolled: FloatArray | None
    """Each item's exposure without control; None if the result has no control."""
    passage_caps: FloatArray
    blueprint_cost: pd.DataFrame | None


def audit(result: Result, progress: Listener | None = None) -> Audit:
    """Simulates further examinees, and calibrates briefly at other caps."""
    simulator = Simulator(result.bank, result.design, progress)
    uncontrolled = None
    if (result.k < 1).any():
        examinees = ceil(UNCONTROLLED_EXAMINEES * audit_effort(simulator))
        tally = simulator.run(None, examinees, stream=Purpose.AUDIT)
        uncontrolled = tally.exposure_rate
    items = _item_table(result, simulator)
    return Audit(
        result=result,
        items=items,
        bands=exposure_bands(items, uncontrolled, result.design.max_exposure),
        sensitivity=stress(result, simulator=simulator),
        abilities=by_ability(result, simulator=simulator),
        ability_groups=by_true_ability(simulator, result.k),
        content=content_shares(result),
        costs=cost_of_cap(result, simulator=simulator) if result.design.has_cap else None,
        uncontrolled=uncontrolled,
        passage_caps=ItemsAndPassages.of(simulator.test).caps(result.design.max_exposure)[
            len(items) :
        ],
        blueprint_cost=_cost_of_blueprint(result, simulator, progress),
    )


def _cost_of_blueprint(
    result: Result, simulator: Simulator, progress: Listener | None
) -> pd.DataFrame | None:
    """cap, and RMSE `with` the blueprint and `without`, among the same examinees."""
    if simulator.test.blueprint is None:
        return None
    free = Simulator(result.bank, without_blueprint(result.design), progress)
    controls: list[tuple[float, FloatArray | None, FloatArray | None]] = [(1.0, None, None)]
    cap, coverage = result.design.max_exposure, ExposureTargets.of(free.test, result.conditional)
    if result.design.has_cap and (result.k < 1).any() and least_possible(free, coverage).cap < cap:
        controls.append((cap, result.k, sketch(free, coverage, cap).k))

    def rmse(under: Simulator, k: FloatArray | None) -> float:
        return result.design.reporting.distance(cost_tally(under, k, audit_effort(simulator)).rmse)

    rows = [(cap, rmse(simulator, ours), rmse(free, theirs)) for cap, ours, theirs in controls]
    return pd.DataFrame(rows, columns=["cap", "with", "without"])


def _item_table(result: Result, simulator: Simulator) -> pd.DataFrame:
    """Exposure is as in the verdict, which under `conditional` takes the worst θ."""
    bank, content = result.bank, simulator.content
    factors = 1 if simulator.test.shadow else result.k
    exempt = [each.variable for each in simulator.test.forced]
    judged_selection = result.items["selection_rate"].to_numpy()
    items = pd.DataFrame(
        {
            "id": bank.ids,
            "a": bank.a,
            "b": bank.b,
            "k": result.k,
            "cap": item_caps(bank, result.design),
            "judged_selection": judged_selection,
            "judged_exposure": factors * judged_selection,
            "exposure": factors * result.tally.selection_rate,
            "forced": np.isin(np.arange(len(bank)), exempt),
            "used": result.tally.given > 0,
        }
    )
    if content.names:
        items["area"] = [content.names[area] for area in content.of_item]
    if result.conditional:
        items["worst_theta"] = result.items["worst_theta"].to_numpy()
    return items
