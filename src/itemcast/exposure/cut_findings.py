"""What a result says about the decisions made at its cut scores."""

from dataclasses import dataclass, field
from math import ceil, nan, sqrt
from typing import Any

import numpy as np
import pandas as pd

from itemcast.arrays import FloatArray
from itemcast.cat.cohort import Cohort, Purpose
from itemcast.cat.decisions import LevelTable, accurate
from itemcast.cat.outcomes import Outcomes
from itemcast.cat.simulator import Simulator
from itemcast.cat.tally import INTERVAL_Z, Tally
from itemcast.design.rescaling import as_read
from itemcast.exposure.ability_profile import Question, ability_profile, audit_sample_factor

MOST_RETESTED = 50_000
_FEWEST_RETESTED = 5_000
"""Under a wide margin, if the result has that many."""
_AT_A_CUT = (2_000, 20_000)


@dataclass(frozen=True, eq=False)
class CutFindings:
    """The accuracy and consistency of decisions, which a result has as `cuts`.

    Attributes:
        overall: The figures for all cuts together. A decision is then the level reached, and to
            pass is to reach the lowest cut.
        by_cut: One row for each `cut`, with the same figures for that cut alone, and exposure
            among examinees whose ability is on it.
        retested: How many examinees were tested twice, for consistency and the cap's cost.
    """

    overall: dict[str, float]
    by_cut: pd.DataFrame = field(repr=False)
    retested: int

    @property
    def summary(self) -> dict[str, Any]:
        return {
            **self.overall,
            "max_exposure_at_cut": float(self.by_cut["max_exposure_at_cut"].max(skipna=False)),
            "retested_examinees": self.retested,
            "cuts": self.by_cut.to_dict("records"),
        }


def cut_findings(simulator: Simulator, k: FloatArray, tally: Tally) -> CutFindings | None:
    """Test a bounded number of examinees twice, and once without control. None without cuts."""
    design = simulator.design
    if design.cut is None or tally.decisions is None:
        return None
    most = max(ceil(MOST_RETESTED * audit_sample_factor(simulator)), _FEWEST_RETESTED)
    cohort = Cohort(design.population, min(tally.examinees, most), Purpose.SIMULATE)
    first = simulator.outcomes(k, cohort)
    second = simulator.outcomes(k, cohort._replace(retake=True))
    is_controlled = (k < 1).any() or design.is_priced
    uncontrolled = simulator.unpriced().outcomes(None, cohort) if is_controlled else None
    sittings = LevelTable.of(first.estimates, second.estimates, design.cut)
    examinees = int(np.clip(tally.examinees, *_AT_A_CUT))
    rows = [
        {
            "cut": as_read("cut", cut, design.reporting),
            **_decisions(tally.decisions.at_cut(index), sittings.at_cut(index)),
            **_cost(first, uncontrolled, (cut,)),
            **_on_cut(simulator, k, cut, examinees),
        }
        for index, cut in enumerate(design.cut)
    ]
    overall = _decisions(tally.decisions, sittings) | _cost(first, uncontrolled, design.cut)
    return CutFindings(overall, pd.DataFrame(rows), cohort.examinees)


def _decisions(against_truth: LevelTable, sittings: LevelTable) -> dict[str, float]:
    deserve_to_pass, passed = against_truth.reaching_a_cut
    return {
        "pass_rate": passed,
        "true_pass_rate": deserve_to_pass,
        "decision_accuracy": against_truth.agreement,
        "false_pass_rate": against_truth.second_higher,
        "false_fail_rate": against_truth.second_lower,
        "decision_consistency": sittings.agreement,
        "decision_kappa": sittings.kappa,
    }


def _cost(
    controlled: Outcomes, uncontrolled: Outcomes | None, cuts: tuple[float, ...]
) -> dict[str, float]:
    """The share of wrong decisions that control adds, and half the width of its 95% interval."""
    added = margin = nan
    if uncontrolled is not None:
        by_examinee = accurate(uncontrolled, cuts).astype(float) - accurate(controlled, cuts)
        added = float(by_examinee.mean())
        if len(by_examinee) > 1:
            margin = INTERVAL_Z * sqrt(by_examinee.var(ddof=1) / len(by_examinee))
    return {"added_wrong_decisions": added, "added_wrong_decisions_margin": margin}


def _on_cut(simulator: Simulator, k: FloatArray, cut: float, examinees: int) -> dict[str, float]:
    """Exposure and length among examinees on the cut, or NaN if k leaves some without items."""
    found = ability_profile(simulator, k, np.array([cut]), examinees, Question.AT_CUTS)
    row = found.table(simulator.design.reporting).iloc[0]
    return {f"{name}_at_cut": value for name, value in row.drop(["theta", "bias", "rmse"]).items()}
