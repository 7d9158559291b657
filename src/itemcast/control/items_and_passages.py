"""What a cap applies to: each item and, under a blueprint, each passage."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from itemcast.arrays import BoolArray, FloatArray, IndexArray
from itemcast.bank.ids import similar_id_hint
from itemcast.blueprint.model import STAND_ALONE
from itemcast.cat.adaptive_test import AdaptiveTest
from itemcast.design.caps import item_specific_caps, passage_specific_caps
from itemcast.errors import UnknownItemsError
from itemcast.messages import list_some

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
    """The items and passages that the blueprint puts in every test."""
    exempt: BoolArray
    """Those that no cap covers. Only an Include row or the setting `exempt` makes one so."""
    specific_caps: FloatArray
    """The item-specific and passage-specific caps, with NaN where there is none."""
    default_cap: float | None = None
    """If set, this stands for `max_exposure`, and the argument `cap` is a floor under all caps."""

    @classmethod
    def of(cls, test: AdaptiveTest) -> Self:
        items, caps = np.arange(len(test.bank)), item_specific_caps(test.bank, test.design)
        if test.shadow is None:
            return cls(test.bank.ids, items, False, (), _named(test, test.bank.ids), caps)
        passages = test.shadow.blueprint.passages
        controlled_as = np.where(
            passages.of_item == STAND_ALONE, items, len(items) + passages.of_item
        )
        caps = np.append(caps, passage_specific_caps(test.design, passages.ids))
        ids = test.bank.ids + passages.ids
        included = test.shadow.blueprint.included
        # An item can't be given without its passage.
        included[controlled_as[included[: len(items)]]] = True
        return cls(ids, controlled_as, True, test.forced, included | _named(test, ids), caps)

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
        caps[: self.item_count][self.exempt[: self.item_count]] = 1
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
        return np.where(self.exempt, 0.0, 1.0 if self.uses_shadow_test else k)

    def forced_over_cap(self, cap: float) -> "list[Forced]":
        """Whatever is in every test, though it has a cap and nobody asked to exempt it."""
        is_capped = (self.caps(cap) < 1) & ~self.exempt
        return [each for each in self.forced if is_capped[each.variable]]

    def controlled(self, k: FloatArray, below: float) -> BoolArray:
        """Which passages, and which items outside passages, have a k below this value."""
        drawn = np.bincount(self.controlled_as, minlength=len(self.ids)) > 0
        return np.asarray(drawn & (self.k_of(k) < below))


def _named(test: AdaptiveTest, ids: tuple[str, ...]) -> BoolArray:
    """Those that the design exempts. One that a k file names may have left the bank since."""
    bank, design, named = test.bank, test.design, set(test.design.exempt or ())
    unknown = sorted(named.difference(ids, bank.retired))
    if unknown and "exempt" in design.model_fields_set and not bank.is_part_of_master:
        raise UnknownItemsError(
            f"{bank.source} has no item or passage {list_some(unknown)}, which `exempt` names. "
            f"Check the ids.{similar_id_hint(unknown, ids)}",
            items=unknown,
        )
    return np.array([name in named for name in ids] if named else np.zeros(len(ids), bool))
