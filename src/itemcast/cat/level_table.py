"""Decisions at cut scores, counted over examinees. A level is the number of cuts reached."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import nan
from typing import Self

import numpy as np

from itemcast.arrays import FloatArray, IntArray
from itemcast.cat.decisions import levels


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

    @property
    def shares(self) -> FloatArray:
        return np.asarray(self.counts / self.counts.sum())

    @property
    def agreement(self) -> float:
        return float(np.trace(self.counts) / self.counts.sum())

    @property
    def second_higher(self) -> float:
        return float(np.triu(self.counts, 1).sum() / self.counts.sum())

    @property
    def second_lower(self) -> float:
        return float(np.tril(self.counts, -1).sum() / self.counts.sum())

    @property
    def reaching_a_cut(self) -> tuple[float, float]:
        """By the first level, and by the second."""
        total = self.counts.sum()
        return float(self.counts[1:].sum() / total), float(self.counts[:, 1:].sum() / total)

    @property
    def kappa(self) -> float:
        """Cohen's: agreement beyond what chance gives. NaN if everyone has one level."""
        chance = float(self.shares.sum(axis=0) @ self.shares.sum(axis=1))
        return (self.agreement - chance) / (1 - chance) if chance < 1 else nan
