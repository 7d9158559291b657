"""Repeat sittings: who takes the test again, and with which items blocked."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from itemcast.arrays import FloatArray, IntArray
from itemcast.cat.compiled.state import ItemLists, Scores
from itemcast.design.model import Design


class Examinees(NamedTuple):
    """Those who are about to sit the test, with one row each."""

    numbers: IntArray
    """Their places in their cohort, from 0, which key their random draws."""
    abilities: FloatArray
    priors: FloatArray
    blocked: ItemLists
    known: ItemLists
    responses: Scores

    @classmethod
    def joined(cls, parts: Sequence[Self], numbers: range) -> Self:
        """The first so many of these, under new numbers."""
        _, *columns = (np.concatenate(each)[: len(numbers)] for each in zip(*parts, strict=True))
        return cls(np.array(numbers, np.int64), *columns)

    def returning(self, design: Design, estimates: FloatArray, given: ItemLists) -> Self:
        """Those who come back after these tests, with the ability that they have by then."""
        later = self._replace(
            abilities=self.abilities + design.growth, blocked=np.hstack([self.blocked, given])
        )
        if design.retake == "all":
            return later
        return type(self)(*(column[failed(design, estimates)] for column in later))


def failed(design: Design, estimates: FloatArray) -> np.ndarray:
    """To pass is to reach the lowest cut."""
    assert design.cut is not None
    return estimates < design.cut[0]


class Reach(NamedTuple):
    """How many people come to a sitting."""

    share: float = 1.0
    """Of all who take the test."""
    least_able: float = 1.0
    """They are all among this least able share of the population, so no others need be drawn."""


@dataclass(frozen=True, eq=False)
class Sittings:
    """The sittings that share the k being simulated, and what came before them."""

    numbers: range = range(1, 2)
    earlier_k: tuple[FloatArray, ...] = ()
    reach: tuple[Reach, ...] = (Reach(),)
    """For each sitting from the first to the last of `numbers`."""

    @property
    def are_retakes(self) -> bool:
        return self.numbers.start > 1

    def __str__(self) -> str:
        first, last = self.numbers[0], self.numbers[-1]
        if not self.are_retakes:
            return "first sittings"
        return f"sitting {first}" if first == last else f"each of sittings {first} to {last}"
