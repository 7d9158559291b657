"""What happened at each ability of a grid, by importance sampling from one sample."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from itemcast.arrays import FloatArray, IndexArray
from itemcast.cat.compiled import weighting
from itemcast.cat.compiled.weighting import WeightedSums

_FEW = 10
"""Below about this effective sample size, an item's own variance is too rough to trust."""


def empty_sums(items: int, nodes: int) -> WeightedSums:
    selected = np.empty((items + 1, 2 * nodes), np.float32)
    selected[0] = 0
    return WeightedSums(
        moments=np.zeros((nodes, len(weighting.MOMENTS))),
        slot_of=np.zeros(items + 1, np.uint32),
        selected=selected,
        posterior=np.empty(nodes, np.float32),
        weights=np.empty(2 * nodes, np.float32),
    )


@dataclass(frozen=True, eq=False)
class WeightedTally:
    moments: FloatArray
    """By moment and ability."""
    totals: FloatArray
    """By ability, and Σ w or Σ w², over all tests. Rounded as `sums` is, so that 1 stays 1."""
    items: IndexArray
    """Those that were ever selected, in order. The others have no columns."""
    sums: FloatArray
    """By item, ability, and Σ w or Σ w², over the tests that selected the item."""

    @classmethod
    def of(cls, sums: WeightedSums, abilities: int) -> Self:
        items = np.flatnonzero(sums.slot_of[:-1])
        rows = sums.selected[np.append(0, sums.slot_of[items]), : 2 * abilities]
        pairs = rows.reshape(-1, abilities, 2).astype(float)
        return cls(sums.moments[:abilities].T, pairs[0], items, pairs[1:])

    def __add__(self, other: Self) -> Self:
        items = np.union1d(self.items, other.items)
        sums = np.zeros((len(items), *self.sums.shape[1:]))
        sums[items.searchsorted(self.items)] = self.sums
        sums[items.searchsorted(other.items)] += other.sums
        return type(self)(self.moments + other.moments, self.totals + other.totals, items, sums)

    def mean(self, moment: int) -> FloatArray:
        """By ability."""
        return np.asarray(self.moments[moment] / np.maximum(self.moments[weighting.WEIGHT], 1e-100))

    @property
    def effective_size(self) -> FloatArray:
        """By ability: Kish's effective sample size, (Σ w)² / Σ w²."""
        squares = np.maximum(self.totals[:, 1], 1e-300)
        return np.asarray(np.maximum(self._weight**2 / squares, 1e-3))

    @property
    def selection_rate(self) -> FloatArray:
        """P(S), by ability and item."""
        return np.asarray(np.minimum(self.sums[..., 0] / self._weight, 1).T)

    @property
    def effective_size_by_item(self) -> FloatArray:
        """The effective sample size that gives each rate's variance, Σ w²(S − P)² / (Σ w)²."""
        rate, size = self.selection_rate, self.effective_size[:, None]
        chosen = self.sums[..., 1].T
        others = np.maximum(self.totals[:, 1:] - chosen, 0)
        variance = (chosen * (1 - rate) ** 2 + others * rate**2) / self._weight[:, None] ** 2
        return np.asarray((rate * (1 - rate) + _FEW / size) / (variance + _FEW / size**2))

    @property
    def _weight(self) -> FloatArray:
        return np.asarray(np.maximum(self.totals[:, 0], 1e-100))
