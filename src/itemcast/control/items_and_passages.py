"""What a cap applies to: each item and, under a blueprint, each passage."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from itemcast.arrays import BoolArray, FloatArray, IndexArray
from itemcast.blueprint.model import STAND_ALONE
from itemcast.cat.adaptive_test import AdaptiveTest
from itemcast.design.caps import item_specific_caps, passage_specific_caps

if TYPE_CHECKING:
    from itemcast.blueprint.forced import Forced


@dataclass(frozen=True, eq=False)
class ItemsAndPassages:
    """The items in bank order, then the passages."""

    ids: tuple[str, ...]
    drawn_as: IndexArray
    """By item: the unit whose k it carries, which is its passage if it has one."""
    uses_shadow_test: bool
    """A shadow test sometimes needs an ineligible item, so its exposure is not k · P(S)."""
    forced: "tuple[Forced, ...]"
    """These are in every test, and exempt."""
    own_caps: FloatArray
    """By unit, with NaN for one that has none."""
    lifted_from: float | None = None
    """If set, this is `max_exposure`, and a `cap` is the least to which every cap is raised."""

    @classmethod
    def of(cls, test: AdaptiveTest) -> Self:
        items, own = np.arange(len(test.bank)), item_specific_caps(test.bank, test.design)
        if test.shadow is None:
            return cls(test.bank.ids, items, uses_shadow_test=False, forced=(), own_caps=own)
        passages = test.shadow.blueprint.passages
        drawn_as = np.where(passages.of_item == STAND_ALONE, items, len(items) + passages.of_item)
        own = np.append(own, passage_specific_caps(test.design, passages.ids))
        return cls(test.bank.ids + passages.ids, drawn_as, True, test.forced, own)

    @property
    def item_count(self) -> int:
        return len(self.drawn_as)

    @property
    def has_passages(self) -> bool:
        return len(self.ids) > self.item_count

    @property
    def has_item_caps(self) -> bool:
        return not np.isnan(self.own_caps).all()

    def caps(self, cap: float) -> FloatArray:
        """By unit, if `max_exposure` is `cap`. A passage with none has its items' highest."""
        caps = np.nan_to_num(self.own_caps, nan=self.lifted_from or cap)
        if self.has_passages:
            passages, highest = slice(self.item_count, None), np.zeros(len(caps))
            np.maximum.at(highest, self.drawn_as, caps[: self.item_count])
            caps[passages] = np.where(np.isnan(self.own_caps), highest, caps)[passages]
        return caps if self.lifted_from is None else np.maximum(caps, cap)

    def limits(self, cap: float) -> FloatArray:
        """`caps`, with infinity for 1, which no exposure can come too near to."""
        caps = self.caps(cap)
        return np.where(caps < 1, caps, np.inf)

    def lowest_cap(self, cap: float) -> float:
        """It sets how many examinees a round needs."""
        return float(self.caps(cap).min())

    def strictest(self, values: FloatArray, caps: FloatArray, pick: np.ufunc) -> FloatArray:
        """By unit: the pick of its own value and those of its items whose cap is below its own."""
        items = np.flatnonzero(caps[: self.item_count] < caps[self.drawn_as])
        picked = values.copy()
        pick.at(picked, self.drawn_as[items], values[items])
        return picked

    def kind(self, unit: int) -> str:
        return "item" if unit < self.item_count else "passage"

    def k_of(self, k: FloatArray) -> FloatArray:
        """By unit."""
        spread = np.append(k, np.ones(len(self.ids) - self.item_count))
        spread[self.drawn_as] = k
        return spread

    def factors(self, k: FloatArray) -> FloatArray:
        """By unit: what turns a rate that was measured into an exposure that the cap covers."""
        if not self.uses_shadow_test:
            return k
        factors = np.ones(len(self.ids))
        factors[[each.variable for each in self.forced]] = 0
        return factors

    def controlled(self, k: FloatArray, below: float) -> BoolArray:
        """By unit: those with a draw of their own, and a k below this."""
        drawn = np.bincount(self.drawn_as, minlength=len(self.ids)) > 0
        return np.asarray(drawn & (self.k_of(k) < below))
