"""Decisions at cut scores, for each examinee or counted over examinees.

Cuts are in θ, from lowest to highest, and a score's level is the number of cuts that it reaches.
Each rate is the share of an event, which compares two levels of one examinee: the true level and
the one given, or those of two sittings.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from math import nan
from typing import Self

import numpy as np

from itemcast.arrays import BoolArray, FloatArray, IndexArray, IntArray
from itemcast.cat.outcomes import Outcomes

Event = Callable[[IndexArray, IndexArray], BoolArray]

AGREE: Event = np.equal
SECOND_HIGHER: Event = np.less
SECOND_LOWER: Event = np.greater


def first_passes(first: IndexArray, second: IndexArray) -> BoolArray:
    return first > 0


def second_passes(first: IndexArray, second: IndexArray) -> BoolArray:
    return second > 0


def levels(scores: FloatArray, cuts: Sequence[float]) -> IndexArray:
    """How many cuts each score reaches. One that is on a cut reaches it."""
    return np.searchsorted(cuts, scores, side="right")


def by_examinee(event: Event, outcomes: Outcomes, cuts: Sequence[float]) -> BoolArray:
    """Whether the event holds of each examinee's true level and the level given."""
    return event(levels(outcomes.abilities, cuts), levels(outcomes.estimates, cuts))


passed = partial(by_examinee, second_passes)
accurate = partial(by_examinee, AGREE)
falsely_passed = partial(by_examinee, SECOND_HIGHER)
falsely_failed = partial(by_examinee, SECOND_LOWER)


def consistent(first: Outcomes, second: Outcomes, cuts: Sequence[float]) -> BoolArray:
    """Whether two sittings give each examinee the same level."""
    return AGREE(levels(first.estimates, cuts), levels(second.estimates, cuts))


@dataclass(frozen=True, eq=False)
class LevelTable:
    """Examinees by two levels of theirs, such as the true one and the one given."""

    counts: IntArray

    @classmethod
    def of(cls, first: FloatArray, second: FloatArray, cuts: Sequence[float]) -> Self:
        size = len(cuts) + 1
        cells = levels(first, cuts) * size + levels(second, cuts)
        return cls(np.bincount(cells, minlength=size * size).reshape(size, size))

    def __add__(self, other: Self) -> Self:
        return type(self)(self.counts + other.counts)

    def at_cut(self, cut: int) -> Self:
        """Only whether each reaches the cut with this index."""
        sides = [0, cut + 1]
        return type(self)(np.add.reduceat(np.add.reduceat(self.counts, sides), sides, axis=1))

    def share(self, event: Event) -> float:
        """The share of examinees of whom the event holds."""
        return float(self.counts[event(*np.indices(self.counts.shape))].sum() / self.counts.sum())

    @property
    def shares(self) -> FloatArray:
        return np.asarray(self.counts / self.counts.sum())

    @property
    def agreement(self) -> float:
        return self.share(AGREE)

    @property
    def second_higher(self) -> float:
        return self.share(SECOND_HIGHER)

    @property
    def second_lower(self) -> float:
        return self.share(SECOND_LOWER)

    @property
    def reaching_a_cut(self) -> tuple[float, float]:
        """By the first level, and by the second."""
        return self.share(first_passes), self.share(second_passes)

    @property
    def kappa(self) -> float:
        """Cohen's: agreement beyond what chance gives. NaN if everyone has one level."""
        chance = float(self.shares.sum(axis=0) @ self.shares.sum(axis=1))
        return (self.agreement - chance) / (1 - chance) if chance < 1 else nan
