"""The numbers behind the report's prose and tables."""

import math
from collections.abc import Hashable
from typing import Any

import pandas as pd

from itemcast.design.model import Design
from itemcast.messages import counted
from itemcast.study.naming import NORMAL
from itemcast.study.plan import ROUNDED_TO
from itemcast.study.reporting.findings import Comparisons, Findings
from itemcast.study.reporting.published import (
    PUBLISHED_EXAMINEES,
    PUBLISHED_ITEMS,
    PUBLISHED_RMSE,
    USABLE_ERROR,
)

Row = dict[Hashable, Any]

MEASURES = {
    "rmse": "mean",
    "rmse_controlled": "mean",
    "max_error": "max",
    "within_01": "mean",
    "within_02": "mean",
}
"""How each measure is pooled over cells."""
CONTROLS = {
    "none": "No control",
    "mcbride_martin": "McBride–Martin",
    "paper": "paper formulas",
    "relative": "relative formula",
    "protocol": "The paper’s protocol",
    "calibrated": "itemcast calibrate",
    "calibrated_from_formula": "itemcast predict",
}


def pooled(cells: pd.DataFrame) -> Row:
    return {measure: cells[measure].agg(how) for measure, how in MEASURES.items()}


def with_published(cells: pd.DataFrame) -> pd.DataFrame:
    """Adds `published`, and the `ratio` to it. Other pools get the mean of the test pools'."""
    rmse = PUBLISHED_RMSE.assign(other=PUBLISHED_RMSE[["test1", "test2"]].mean(axis="columns"))
    pools = cells["pool"].where(cells["pool"].isin(rmse.columns), "other")
    places = pd.MultiIndex.from_arrays([cells["theta"], pools])
    published = rmse.stack().reindex(places).to_numpy()
    return cells.assign(published=published, ratio=cells["rmse"] / published)


def method_summary(cells: pd.DataFrame) -> dict[str, Row]:
    """By method, over these cells for single abilities."""
    cells = with_published(cells[cells["theta"] != NORMAL])
    return {
        str(method): {
            **pooled(own),
            "lowest": own["rmse"].min(),
            "highest": own["rmse"].max(),
            "mean_ratio": own["ratio"].mean(),
            "highest_ratio": own["ratio"].max(),
            "cells": len(own),
            "usable_cells": int((own["max_error"] <= USABLE_ERROR).sum()),
        }
        for method, own in cells.groupby("method")
    }


def cut_off_summary(comparisons: Comparisons, formula_rmse: float) -> Row:
    """What plain calibration achieves in the formula's time, rounded up to whole rounds."""
    times = comparisons.times.median()
    affordable = math.ceil(times["formula"] / max(times["round"], 1e-9))
    rounds = min(max(affordable, 1), comparisons.cut_off["rounds"].max())
    starts = {}
    for start, scores in comparisons.cut_off.groupby("start"):
        by_rounds = scores.groupby("rounds")["rmse"].mean()
        matching = by_rounds.index[by_rounds <= formula_rmse]
        starts[start] = {
            **pooled(scores[scores["rounds"] == rounds]),
            "rounds_to_match": min(matching, default=None),
        }
    return {
        "rounds": rounds,
        "most_rounds": comparisons.cut_off["rounds"].max(),
        "starts": starts,
        "milliseconds": (1000 * times).to_dict(),
    }


def baseline_rows(comparisons: Comparisons, tested: dict[str, Row]) -> dict[str, Row]:
    """By label, the scores of each source of k on the test pools. `tested` has the methods'."""
    scores = {name: pooled(rows) for name, rows in comparisons.baselines.groupby("predictor")}
    cut_off = cut_off_summary(comparisons, tested["relative"]["rmse"])
    rounds = counted(cut_off["rounds"], "round")
    rows = {
        "The mean k of Training": scores["mean"],
        CONTROLS["paper"]: tested.get("paper"),
        "Boosting, paper’s terminals, one pool": scores["boosting_paper_one"],
        "Boosting, paper’s terminals, many pools": scores["boosting_paper_many"],
        "1 / load, with no formula": scores["inverse_load"],
        "Boosting, relative terminals, one pool": scores["boosting_relative_one"],
        "Boosting, relative terminals, many pools": scores["boosting_relative_many"],
        CONTROLS["relative"]: tested["relative"],
        f"Calibration from k = 1, {rounds}": cut_off["starts"]["one"],
        f"Calibration from k = cap, {rounds}": cut_off["starts"]["cap"],
        "Precise calibration (protocol noise)": scores["precise"],
    }
    return {label: row for label, row in rows.items() if row}


def control_summary(comparisons: Comparisons) -> dict[str, dict[str, Row]]:
    """By control, then for "single" abilities (ranges and means over θ) or the "normal" one."""
    examinees = comparisons.examinees
    kinds = examinees["theta"].where(examinees["theta"] == NORMAL, "single")
    summary: dict[str, dict[str, Row]] = {}
    for (control, kind), rows in examinees.groupby(["control", kinds]):
        summary.setdefault(str(control), {})[str(kind)] = {
            "lowest": rows["max_exposure"].min(),
            "highest": rows["max_exposure"].max(),
            "overlap_rate": rows["overlap_rate"].mean(),
            "theta_rmse": rows["theta_rmse"].mean(),
        }
    return summary


def head_start(comparisons: Comparisons) -> Row | None:
    """The median examinees that `calibrate` spends from its own start and from the formula."""
    spent = comparisons.examinees.pivot(
        index="theta", columns="control", values="examinees_to_calibrate"
    )
    both = spent.reindex(columns=["calibrated", "calibrated_from_formula"]).dropna()
    if both.empty:
        return None
    plain, from_formula = both.median()
    return {"plain": plain, "from_formula": from_formula, "saving": 1 - from_formula / plain}


def trial_summary(limits: pd.DataFrame) -> list[Row]:
    """One row a trial: each method's scores over θ, and `relative`'s over every population."""
    rows: list[Row] = []
    for name, cells in limits.groupby("pool", sort=False):
        relative = cells[cells["method"] == "relative"]
        shape = cells.iloc[0][["items", "length", "max_exposure"]].to_dict()
        rows.append(
            {
                "name": name,
                "label": _trial_label(str(name), cells),
                "real": str(name).startswith("real_"),
                **shape,
                "in_range": relative["in_range"].all(),
                "methods": method_summary(cells),
                "relative": pooled(relative),
                "highest_controlled": relative["rmse_controlled"].max(),
            }
        )
    return rows


def _trial_label(name: str, cells: pd.DataFrame) -> str:
    items, length, cap = cells.iloc[0][["items", "length", "max_exposure"]]
    shape = f"{items:,} items, length {length}, cap {cap:g}"
    by_name = {
        "study": "None",
        "populations": f"{cells['theta'].nunique()} other abilities and normal populations",
        "largest": shape,
        "rasch": "Rasch",
        "rasch_rounded": f"Rasch, b rounded to {ROUNDED_TO:g}",
        "rasch_largest": f"Rasch, {shape}",
    }
    kind, _, rest = name.partition("_")
    by_kind = {
        "items": f"{items:,} items",
        "length": f"Length {length}",
        "cap": f"Cap {cap:g}",
        "real": f"{rest} ({items:,} items)",
    }
    return by_name.get(name) or by_kind[kind]


def changed_settings(findings: Findings) -> dict[str, tuple[object, object]]:
    """The settings that differ from the paper's, each with this study's value and the paper's."""
    ours, theirs = findings.design.model_dump(), Design(scale=1.7).model_dump()
    pairs = {name: (ours[name], theirs[name]) for name in ours}
    pairs["items in Training"] = (len(findings.pools["training"]), PUBLISHED_ITEMS)
    pairs["examinees a round"] = (findings.settings["calibration.examinees"], PUBLISHED_EXAMINEES)
    return {name: pair for name, pair in pairs.items() if pair[0] != pair[1]}
