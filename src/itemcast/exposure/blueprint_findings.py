"""What a result says about its blueprint."""

from dataclasses import dataclass, field
from itertools import compress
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
    """How the simulated tests met the constraints, which a result has as `blueprint`.

    Attributes:
        enforced: False if the tests ignored the blueprint, and were only checked against it.
        tests_checked: How many were checked, by code that shares nothing with the solver.
        violations: How many of those broke any constraint.
        forced: The items and passages that every test must hold.
        exempt_passages: The ids of the passages that no cap covers.
        ineligible_rate: Under a shadow test, the share of tests that needed an ineligible item.
        constraints: Each one's id, kind, text, least, most, violations and binding_rate.
        passages: Each one's id, items, k and exposure_rate, at its worst ability if `conditional`.
    """

    enforced: bool
    tests_checked: int
    violations: int
    forced: "tuple[Forced, ...]"
    exempt_passages: tuple[str, ...]
    ineligible_rate: float | None
    constraints: pd.DataFrame = field(repr=False)
    passages: pd.DataFrame = field(repr=False)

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
    targets: ExposureTargets, k: FloatArray, rates: Rates, enforced: bool = True
) -> BlueprintFindings | None:
    """None without a blueprint."""
    tally, pool = rates.population, targets.pool
    if (compliance := tally.compliance) is None:
        return None
    if enforced and any(each.compliance and each.compliance.violations for each in rates.tallies):
        raise ItemcastError(
            "a simulated test broke the blueprint, so no verdict is given. This is a fault in "
            "itemcast: please report it."
        )
    passages = slice(pool.item_count, None)
    return BlueprintFindings(
        enforced=enforced,
        tests_checked=compliance.tests,
        violations=compliance.violations,
        forced=pool.forced,
        exempt_passages=tuple(compress(pool.ids[passages], pool.exempt[passages])),
        ineligible_rate=tally.shadow.tests_with_ineligible / tally.examinees
        if pool.uses_shadow_test
        else None,
        constraints=compliance.table(),
        passages=pd.DataFrame(
            {
                "id": pd.array(pool.ids[passages], dtype="str"),
                "items": np.bincount(pool.controlled_as, minlength=len(pool.ids))[passages],
                "k": pool.k_of(k)[passages],
                "exposure_rate": rates.worst_selection[passages],
            }
        ),
    )
