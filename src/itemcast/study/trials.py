"""The pools and designs on which a study looks for the limits of its formulas."""

import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from itemcast.study.plan import RASCH, Study
from itemcast.study.populations import population_name

LEAST_ROOM = 1.25
"""A trial whose items × cap / length is below this has too few items to hold its cap."""
ROUNDED_TO = 0.1


@dataclass(frozen=True)
class Trial:
    design: dict[str, Any]
    origin: dict[str, Any]
    """A generated pool's recipe, or the scale of the pool in `file`."""
    populations: list[str]
    file: Path | None = None
    b_step: float | None = None
    """b is rounded to this, so that items tie."""


def plan_trials(study: Study) -> dict[str, Trial]:
    """By name: `study`, a change to it such as `length_10`, or a bank such as `real_mine`."""
    design, recipe = study.pool_design("training"), study.pool_recipe("training")
    usual, report = Trial(design, recipe, study.populations), study.report
    changed = {}
    for items in report.other_items:
        changed[f"items_{items}"] = replace(usual, origin={**recipe, "items": items})
    for length in report.other_lengths:
        if length >= study.design.min_length:
            changed[f"length_{length}"] = replace(usual, design={**design, "length": length})
    for cap in report.other_caps:
        changed[f"cap_{cap:g}"] = replace(usual, design={**design, "max_exposure": cap})
    if others := [population_name(*moments) for moments in report.other_populations]:
        changed["populations"] = replace(usual, populations=list(dict.fromkeys(others)))

    if study.learning_range:
        largest = replace(
            usual, design=study.pool_design("learn2"), origin=study.pool_recipe("learn2")
        )
        changed["largest"] = largest
        if study.learning_range.rasch:
            rasch = {**RASCH, "log_a_mean": -math.log(design["scale"])}
            changed["rasch"] = replace(usual, origin={**recipe, **rasch})
            changed["rasch_rounded"] = replace(changed["rasch"], b_step=ROUNDED_TO)
            changed["rasch_largest"] = replace(largest, origin={**largest.origin, **rasch})

    trials = {"study": usual} | {name: trial for name, trial in changed.items() if _fits(trial)}
    for name, source in report.real_pools.items():
        trials[f"real_{name}"] = replace(usual, origin={"scale": source.scale}, file=source.file)
    return trials


def _fits(trial: Trial) -> bool:
    seats = trial.origin["items"] * trial.design["max_exposure"]
    return bool(seats >= LEAST_ROOM * trial.design["length"])
