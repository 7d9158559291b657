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
    """The pool that is under control: the items in bank order, then the passages.

    An array "for the pool" has one value for each of `ids`. An array of k is for the items alone.
    """

    ids: tuple[str, ...]
    controlled_as: IndexArray
    """For each item, the index whose k it takes: that of its passage, or else its own."""
    uses_shadow_test: bool
    """A shadow test sometimes needs an ineligible item, so its exposure is not k · P(S)."""
    forced: "tuple[Forced, ...]"
    """The items and passages that the blueprint puts in every test, which are exempt from caps."""
    specific_caps: FloatArray
    """The item-specific and passage-specific caps, with NaN where there is none."""
    default_cap: float | None = None
    """If set, this stands for `max_exposure`, and the argument `cap` is a floor under all caps."""

    @classmethod
    def of(cls, test: AdaptiveTest) -> Self:
        items, caps = np.arange(len(test.bank)), item_specific_caps(test.bank, test.design)
        if test.shadow is None:
            return cls(test.bank.ids, items, uses_shadow_test=False, forced=(), specific_caps=caps)
        passages = test.shadow.blueprint.passages
        controlled_as = np.where(
            passages.of_item == STAND_ALONE, items, len(items) + passages.of_item
        )
        caps = np.append(caps, passage_specific_caps(test.design, passages.ids))
        return cls(test.bank.ids + passages.ids, controlled_as, True, test.forced, caps)

    @property
    def item_count(self) -> int:
        return len(self.controlled_as)

    @property
    def has_passages(self) -> bool:
        return len(self.ids) > self.item_count

    @property
    def has_item_caps(self) -> bool:
        return not np.isnan(self.specific_caps).all()

    def caps(self, cap: float) -> FloatArray:
        """The pool's caps, if `max_exposure` is `cap`. A passage defaults to its items' highest."""
        caps = np.nan_to_num(self.specific_caps, nan=self.default_cap or cap)
        if self.has_passages:
            passages, highest = slice(self.item_count, None), np.zeros(len(caps))
            np.maximum.at(highest, self.controlled_as, caps[: self.item_count])
            caps[passages] = np.where(np.isnan(self.specific_caps), highest, caps)[passages]
        return caps if self.default_cap is None else np.maximum(caps, cap)

    def limits(self, cap: float) -> FloatArray:
        """The same as `caps`, but with infinity for a cap of 1, which can never be broken."""
        caps = self.caps(cap)
        return np.where(caps < 1, caps, np.inf)

    def lowest_cap(self, cap: float) -> float:
        return float(self.caps(cap).min())

    def strictest(self, values: FloatArray, caps: FloatArray, pick: np.ufunc) -> FloatArray:
        """Combine each passage's value, by `pick`, with those of its items that have lower caps."""
        items = np.flatnonzero(caps[: self.item_count] < caps[self.controlled_as])
        picked = values.copy()
        pick.at(picked, self.controlled_as[items], values[items])
        return picked

    def kind(self, index: int) -> str:
        return "item" if index < self.item_count else "passage"

    def k_of(self, k: FloatArray) -> FloatArray:
        """Extend the items' k to the pool."""
        spread = np.append(k, np.ones(len(self.ids) - self.item_count))
        spread[self.controlled_as] = k
        return spread

    def exposure_factors(self, k: FloatArray) -> FloatArray:
        """What to multiply the pool's measured rates by to get exposure, or 0 where it is exempt.

        That is k for a selection rate, and 1 under a shadow test, where exposure is counted.
        """
        if not self.uses_shadow_test:
            return k
        factors = np.ones(len(self.ids))
        factors[[each.variable for each in self.forced]] = 0
        return factors

    def controlled(self, k: FloatArray, below: float) -> BoolArray:
        """Which passages, and which items outside passages, have a k below this value."""
        drawn = np.bincount(self.controlled_as, minlength=len(self.ids)) > 0
        return np.asarray(drawn & (self.k_of(k) < below))
