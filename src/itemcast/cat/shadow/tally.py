"""What a blueprint adds to a tally."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from itemcast.arrays import IntArray
from itemcast.cat.compiled.block import NO_ITEM, Outcome

if TYPE_CHECKING:
    from itemcast.blueprint.model import Blueprint


@dataclass(frozen=True, eq=False)
class ShadowTally:
    passages_given: IntArray
    """By passage: the tests that held any of its items."""
    given_ineligible: IntArray
    """By item: the tests that needed it, though it was drawn ineligible."""
    tests_with_ineligible: int
    handed_over: int
    """The solves that HiGHS took over."""

    @classmethod
    def of(cls, blueprint: "Blueprint", outcome: Outcome) -> Self:
        examinees, positions = np.nonzero(outcome.tests != NO_ITEM)
        passages = blueprint.passages.of_item[outcome.tests[examinees, positions]]
        seen = np.zeros((len(outcome.tests), len(blueprint.passages) + 1), bool)
        seen[examinees, passages] = True
        needed = outcome.tests[outcome.ineligible]
        return cls(
            passages_given=seen[:, :-1].sum(axis=0),
            given_ineligible=np.bincount(needed, minlength=blueprint.item_count),
            tests_with_ineligible=int(outcome.ineligible.any(axis=1).sum()),
            handed_over=int(outcome.handed_over[0]),
        )

    def __add__(self, other: Self) -> Self:
        return type(self)(*[mine + getattr(other, name) for name, mine in vars(self).items()])


NO_SHADOW = ShadowTally(np.zeros(0, np.int64), np.zeros(0, np.int64), 0, 0)
