"""Whether a cap holds, judged on examinees who played no part in fitting k."""

from collections import Counter
from dataclasses import dataclass
from functools import partial
from math import isnan
from typing import TYPE_CHECKING

import numpy as np

from itemcast.arrays import FloatArray
from itemcast.blueprint.columns_used import columns_used
from itemcast.cat.adaptive_test import AdaptiveTest
from itemcast.control.items_and_passages import ItemsAndPassages
from itemcast.control.precision import (
    CONTROLLED_BELOW,
    RISK,
    critical_value,
    exposure_bound,
    upper_critical_value,
)
from itemcast.control.rates import Rates
from itemcast.control.targets import ExposureTargets
from itemcast.design.describe import describe_test
from itemcast.design.fields import TieRule

if TYPE_CHECKING:
    from itemcast.blueprint.forced import Forced

_TIE_RULES = {"random": "at random", "bank-order": "in bank order"}


@dataclass(frozen=True)
class TieEffect:
    rule: TieRule
    highest_under_other: float
    """NaN if some examinees run out of items."""
    share_under_other: float | None = None
    """With caps of their own: the highest exposure as a share of its cap."""

    def __str__(self) -> str:
        (other,) = _TIE_RULES.keys() - {self.rule}
        effect = f"the highest exposure is {self.highest_under_other:.3f}"
        if self.share_under_other is not None:
            effect = f"an item reaches {self.share_under_other:.1%} of its cap"
        if isnan(self.highest_under_other):
            effect = "some examinees run out of items"
        return (
            f"This is for an engine that breaks ties {_TIE_RULES[self.rule]}. In one that breaks "
            f"them {_TIE_RULES[other]} (--ties {other}), {effect}."
        )


@dataclass(frozen=True)
class ItemCaps:
    """Exposure as a share of each unit's cap, where caps differ. Those of 1 are left out."""

    column: str
    count: int
    """How many items have a cap of their own."""
    description: str
    nearest: str
    """The item or passage with the highest exposure for its cap."""
    nearest_kind: str
    nearest_cap: float
    nearest_exposure: float
    share: float
    """That exposure over that cap, or 0 if every cap is 1."""
    lower: float
    upper: float
    """Bounds on the highest share, each with 95% confidence over all items at once."""


@dataclass(frozen=True)
class Verdict:
    cap: float
    """That of the items which have none of their own."""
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
    """Items shown to be over their cap."""
    passages_over: int | None
    """None if the test has no passages."""
    cap_used: float | None
    """The mean exposure of the items with k < 0.9, if any, as a share of their caps."""
    forced: tuple[str, ...] = ()
    """What every test holds, and the rows that force it. The figures above leave these out."""
    unmodelled: tuple[str, ...] = ()
    """The bank's passage and enemy columns that the test makes no use of."""
    ties: TieEffect | None = None
    """None if the tie rule changes no item's exposure."""
    own_caps: ItemCaps | None = None
    """If there are any, they decide whether the cap holds, and `highest` doesn't."""

    @property
    def has_cap(self) -> bool:
        return self.cap < 1 or self.own_caps is not None

    @property
    def holds(self) -> bool | None:
        """None if the examinees were too few to tell. True if there is no cap."""
        bounds, limit = (self.own_caps, 1) if self.own_caps else (self, self.cap)
        if bounds.upper <= limit:
            return True
        return False if bounds.lower > limit else None

    def __str__(self) -> str:
        return " ".join(self.sentences)

    @property
    def sentences(self) -> list[str]:
        if not self.has_cap:
            return [self._without_cap(), f"The test has {self.test}."]
        sentences = [self._finding()]
        if self.own_caps:
            sentences.append(self.own_caps.description)
        if self.forced:
            sentences.append(f"In every test, and so exempt: {'; '.join(self.forced)}.")
        sentences.append(f"The test has {self.test}.")
        if self.unmodelled:
            sentences.append(dependence_warning(self.unmodelled))
        return [*sentences, str(self.ties)] if self.ties else sentences

    @property
    def _highest(self) -> str:
        return f"the highest exposure is {self.highest:.4f} ({self.worst_kind} {self.worst_item})"

    def _without_cap(self) -> str:
        apart = f", apart from what every test holds: {'; '.join(self.forced)}" * bool(self.forced)
        return f"For {self.population}, {self._highest}{apart}."

    def _finding(self) -> str:
        caps, has, holds, is_, does = f"The cap of {self.cap:g}", "has", "holds", "is", "does"
        worst, lower, upper = self._highest, f"{self.lower:.4f}", f"{self.upper:.4f}"
        if own := self.own_caps:
            caps, has, holds, is_, does = "The caps", "have", "hold", "are", "do"
            lower, upper = f"{own.lower:.1%}", f"{own.upper:.1%} of its cap"
            worst = (
                f"{own.nearest_kind} {own.nearest} uses the most of its cap, with an exposure of "
                f"{own.nearest_exposure:.4f} against {own.nearest_cap:g}"
            )
            if own.nearest_cap == 1:
                return f"The caps have nothing to limit. {self._without_cap()}"
        if self.forced and not self.highest:
            return f"{caps} {has} nothing to limit: every test has the same items."
        units = "item's" if self.passages_over is None else "item's or passage's"
        if self.holds:
            whom = "independent items only, and for " * bool(self.unmodelled) + self.population
            return (
                f"{caps} {holds} for {whom}: {worst}, and with 95% confidence no {units} is above "
                f"{upper}."
            )
        if self.holds is None:
            return (
                f"{caps} {is_} neither shown to hold nor to fail for {self.population}: {worst}, "
                f"between {lower} and {upper}. More than {self.examinees:,} examinees would "
                "narrow that."
            )
        counts = {"item": self.items_over, "passage": self.passages_over or 0}
        over = " and ".join(f"{n:,} {kind}{'s' * (n > 1)}" for kind, n in counts.items() if n)
        verb, whose = ("is", "its cap") if sum(counts.values()) == 1 else ("are", "their caps")
        return (
            f"{caps} {does} not hold for {self.population}: {worst}, and with 95% confidence "
            f"{over} {verb} over {whose if own else 'the cap'}."
        )


def judge(
    test: AdaptiveTest,
    coverage: ExposureTargets,
    k: FloatArray,
    rates: Rates,
    cap: float,
    risk: float = RISK,
) -> Verdict:
    """Judge every unit in every condition at once, with chance `risk` of a bound being wrong."""
    units, exposure = coverage.units, rates.exposure.max(axis=0)
    bound = partial(exposure_bound, rates.factors, rates.selection, rates.effective_size_by_item)
    lower = bound(-critical_value(risk, rates.selection.size)).max(axis=0)
    upper = np.maximum(bound(upper_critical_value(risk)).max(axis=0), exposure)
    caps, limits = units.caps(cap), units.limits(cap)
    used = units.strictest(exposure / caps, caps, np.maximum)
    used, over = used[units.controlled(k, CONTROLLED_BELOW)], lower > caps
    worst, own_caps = _highest_unit(units, exposure), None
    if units.has_item_caps:
        nearest = _highest_unit(units, np.where(caps < 1, exposure / caps, -1))
        own_caps = ItemCaps(
            column=str(test.design.cap_column),
            count=int(np.isfinite(units.own_caps[: units.item_count]).sum()),
            description=_describe_own_caps(units, str(test.design.cap_column), cap),
            nearest=units.ids[nearest],
            nearest_kind=units.kind(nearest),
            nearest_cap=float(caps[nearest]),
            nearest_exposure=float(exposure[nearest]),
            share=float((exposure / limits).max()),
            lower=float((lower / limits).max()),
            upper=float((upper / limits).max()),
        )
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
        upper=float(upper.max()),
        items_over=int(over[: units.item_count].sum()),
        passages_over=int(over[units.item_count :].sum()) if units.has_passages else None,
        cap_used=float(used.mean()) if len(used) else None,
        own_caps=own_caps,
        forced=tuple(map(_describe_forced, units.forced)),
    )


def _highest_unit(units: ItemsAndPassages, values: FloatArray) -> int:
    highest: list[int] = np.flatnonzero(values == values.max()).tolist()
    return min(highest, key=lambda unit: (unit < units.item_count, units.ids[unit]))


def _describe_own_caps(units: ItemsAndPassages, column: str, cap: float) -> str:
    has_own = np.isfinite(units.own_caps)
    counts = Counter(map(units.kind, np.flatnonzero(has_own).tolist()))
    whom = " and ".join(f"{n:,} {kind}{'s' * (n > 1)}" for kind, n in counts.items())
    low, high = np.nanmin(units.own_caps), np.nanmax(units.own_caps)
    which = f"a cap of {low:g}" if low == high else f"caps from {low:g} to {high:g}"
    if has_own[: units.item_count].all():
        return f"Column {column} gives {whom} {which}."
    others = f"{cap:g}" if cap < 1 else "none"
    return f"Column {column} gives {whom} {which}, and the other items have {others}."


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
