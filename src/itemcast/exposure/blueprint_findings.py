"""What a result says about its blueprint."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from itemcast.arrays import FloatArray
from itemcast.control.rates import Rates
from itemcast.control.targets import ExposureTargets
from itemcast.errors import ItemcastError

if TYPE_CHECKING:
    from itemcast.blueprint.forced import Forced


@dataclass(frozen=True, eq=False)
class BlueprintFindings:
    enforced: bool
    tests_checked: int
    violations: int
    """How many of those broke any constraint, by a check that shares nothing with the solver."""
    forced: "tuple[Forced, ...]"
    ineligible_rate: float | None
    """Under a shadow test: the share of tests that needed an item drawn ineligible."""
    constraints: pd.DataFrame = field(repr=False)
    """id, kind, text, least, most, violations and binding_rate."""
    passages: pd.DataFrame = field(repr=False)
    """id, items, k and exposure_rate, which under `conditional` is at the worst ability."""

    @property
    def summary(self) -> dict[str, Any]:
        return {
            "blueprint_enforced": self.enforced,
            "tests_checked": self.tests_checked,
            "violations": self.violations,
            "forced_items": [each.id for each in self.forced if not each.is_passage],
            "forced_passages": [each.id for each in self.forced if each.is_passage],
            "ineligible_rate": self.ineligible_rate,
        }


def blueprint_findings(
    coverage: ExposureTargets, k: FloatArray, rates: Rates, enforced: bool = True
) -> BlueprintFindings | None:
    """None without a blueprint."""
    tally, units = rates.population, coverage.units
    if (compliance := tally.compliance) is None:
        return None
    table = compliance.table()
    if enforced and any(each.compliance and each.compliance.violations for each in rates.tallies):
        raise ItemcastError(
            "a simulated test broke the blueprint, so no verdict is given. This is a fault in "
            "itemcast: please report it."
        )
    passages = slice(units.item_count, None)
    return BlueprintFindings(
        enforced=enforced,
        tests_checked=compliance.tests,
        violations=compliance.violations,
        forced=units.forced,
        ineligible_rate=tally.shadow.tests_with_ineligible / tally.examinees
        if units.uses_shadow_test
        else None,
        constraints=table,
        passages=pd.DataFrame(
            {
                "id": pd.array(units.ids[passages], dtype="str"),
                "items": np.bincount(units.drawn_as, minlength=len(units.ids))[passages],
                "k": units.k_of(k)[passages],
                "exposure_rate": rates.judged_rate[passages],
            }
        ),
    )
