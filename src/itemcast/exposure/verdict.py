"""Whether a cap holds, judged on examinees who played no part in fitting k."""

from dataclasses import dataclass
from functools import partial
from math import isnan
from typing import TYPE_CHECKING

import numpy as np

from itemcast.bank.model import Floats
from itemcast.blueprint.columns_used import columns_used
from itemcast.cat.adaptive_test import AdaptiveTest
from itemcast.design.describe import describe_test
from itemcast.design.fields import TieRule
from itemcast.exposure.coverage import Coverage
from itemcast.exposure.precision import (
    CONTROLLED_BELOW,
    RISK,
    critical_value,
    exposure_bound,
    upper_critical_value,
)
from itemcast.exposure.rates import Rates

if TYPE_CHECKING:
    from itemcast.blueprint.forced import Forced

_TIE_RULES = {"random": "at random", "bank-order": "in bank order"}


@dataclass(frozen=True)
class TieEffect:
    rule: TieRule
    highest_under_other: float
    """NaN if some examinees run out of items."""

    def __str__(self) -> str:
        (other,) = _TIE_RULES.keys() - {self.rule}
        effect = f"the highest exposure is {self.highest_under_other:.3f}"
        if isnan(self.highest_under_other):
            effect = "some examinees run out of items"
        return (
            f"This is for an engine that breaks ties {_TIE_RULES[self.rule]}. In one that breaks "
            f"them {_TIE_RULES[other]} (--ties {other}), {effect}."
        )


@dataclass(frozen=True)
class Verdict:
    cap: float
    population: str
    test: str
    examinees: int
    worst_item: str
    worst_kind: str
    """Item, or passage."""
    highest: float
    """The highest true exposure, estimated as k · P(S)."""
    lower: float
    upper: float
    """Bounds on the highest true exposure, each with 95% confidence over all items at once."""
    items_over: int
    """Items shown to be over the cap."""
    passages_over: int | None
    """None if the test has no passages."""
    cap_used: float | None
    """The mean exposure of the items with k < 0.9, if any, as a share of the cap."""
    forced: tuple[str, ...] = ()
    """What every test holds, and the rows that force it. The figures above leave these out."""
    unmodelled: tuple[str, ...] = ()
    """The bank's passage and enemy columns that the test makes no use of."""
    ties: TieEffect | None = None
    """None if the tie rule changes no item's exposure."""

    @property
    def holds(self) -> bool | None:
        """None if the examinees were too few to tell."""
        if self.upper <= self.cap:
            return True
        return False if self.lower > self.cap else None

    def __str__(self) -> str:
        return " ".join(self.sentences)

    @property
    def sentences(self) -> list[str]:
        sentences = [self._finding()]
        if self.forced:
            sentences.append(f"In every test, and so exempt: {'; '.join(self.forced)}.")
        sentences.append(f"The test has {self.test}.")
        if self.unmodelled:
            sentences.append(dependence_warning(self.unmodelled))
        return [*sentences, str(self.ties)] if self.ties else sentences

    def _finding(self) -> str:
        whom = ("independent items only, and for " if self.unmodelled else "") + self.population
        highest = f"highest exposure is {self.highest:.4f} ({self.worst_kind} {self.worst_item})"
        if self.forced and not self.highest:
            return f"The cap of {self.cap:g} has nothing to limit: every test has the same items."
        units = "item's" if self.passages_over is None else "item's or passage's"
        if self.holds:
            return (
                f"The cap of {self.cap:g} holds for {whom}: the {highest}, and with "
                f"95% confidence no {units} is above {self.upper:.4f}."
            )
        if self.holds is None:
            return (
                f"The cap of {self.cap:g} is neither shown to hold nor to fail for "
                f"{self.population}: the {highest}, between {self.lower:.4f} and "
                f"{self.upper:.4f}. More than {self.examinees:,} examinees would narrow that."
            )
        counts = {"item": self.items_over, "passage": self.passages_over or 0}
        over = " and ".join(f"{n:,} {kind}{'s' * (n > 1)}" for kind, n in counts.items() if n)
        over += " is" if sum(counts.values()) == 1 else " are"
        return (
            f"The cap of {self.cap:g} does not hold for {self.population}: the {highest}, and "
            f"with 95% confidence {over} over the cap."
        )


def judge(
    test: AdaptiveTest, coverage: Coverage, k: Floats, rates: Rates, cap: float, risk: float = RISK
) -> Verdict:
    """Judge every unit in every condition at once, with chance `risk` of a bound being wrong."""
    units, exposure = coverage.units, rates.exposure.max(axis=0)
    bound = partial(exposure_bound, rates.factors, rates.selection, rates.worth_by_item)
    lower = bound(-critical_value(risk, rates.selection.size)).max(axis=0)
    controlled = exposure[units.controlled(k, CONTROLLED_BELOW)]
    highest = np.flatnonzero(exposure == exposure.max()).tolist()
    worst = min(highest, key=lambda unit: (unit < units.item_count, units.ids[unit]))
    return Verdict(
        cap=cap,
        population=str(coverage),
        test=describe_test(test.design, test.bank.is_rasch),
        unmodelled=unmodelled_columns(test),
        examinees=rates.examinees,
        worst_item=units.ids[worst],
        worst_kind=units.kind(worst),
        highest=float(exposure.max()),
        lower=float(lower.max()),
        upper=float(bound(upper_critical_value(risk)).max()),
        items_over=int((lower[: units.item_count] > cap).sum()),
        passages_over=int((lower[units.item_count :] > cap).sum()) if units.has_passages else None,
        cap_used=float(controlled.mean() / cap) if len(controlled) else None,
        forced=tuple(map(_describe_forced, units.forced)),
    )


def dependence_warning(columns: tuple[str, ...]) -> str:
    return (
        f"Items are treated as independent, and the bank's column {' and '.join(columns)} is "
        "ignored. A test that keeps passages together or enemies apart has other exposure, and "
        "may break the cap."
    )


def unmodelled_columns(test: AdaptiveTest) -> tuple[str, ...]:
    """A table of enemies is taken to say what the bank's own column does."""
    bank, design = test.bank, test.design
    used = columns_used(bank, design, bank.enemy_columns)
    enemies = () if design.enemies else tuple(c for c in bank.enemy_columns if c not in used)
    return (() if test.blueprint and test.blueprint.passages else bank.passage_columns) + enemies


def _describe_forced(forced: "Forced") -> str:
    rows = ", ".join(row.id for row in forced.because)
    return f"{'passage' if forced.is_passage else 'item'} {forced.id} (by {rows})"
