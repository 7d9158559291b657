"""Finished tests against the user's rows. This shares nothing with a solver's linear rows."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array

from itemcast.arrays import BoolArray, FloatArray, IntArray
from itemcast.blueprint.model import STAND_ALONE, TOLERANCE, Blueprint, Constraint, Kind

Tests = NDArray[np.integer]
"""One row a test: the bank rows of its items as they were given, padded with −1."""

NO_REPEATS = Constraint("repeats", "no item is given twice", Kind.ENEMY, False, (), high=0)
TOGETHER = Constraint(
    "passages", "a passage's items are given together", Kind.ORDER, True, (), high=0
)

CELLS_AT_ONCE = 2_000_000
_NEAR = 0.1
"""A sum binds when it is this many SDs of its column from a bound, as it seldom lands on one."""


@dataclass(frozen=True, eq=False)
class Values:
    """Each is tests × constraints. A row that counts several things has a least and a most.

    ORDER's value is the number of steps backwards. A value is NaN if the test gives it no meaning,
    as for a mean over passages in a test without any.
    """

    least: FloatArray
    most: FloatArray
    broken: BoolArray
    binding: BoolArray


@dataclass(frozen=True, eq=False)
class Compliance:
    """Totals over any number of tests. Add those of several batches with +."""

    constraints: tuple[Constraint, ...]
    tests: int
    violations: int
    """How many tests broke any constraint."""
    least: FloatArray
    most: FloatArray
    broken: IntArray
    binding: IntArray

    def __add__(self, other: Self) -> "Compliance":
        return Compliance(
            self.constraints,
            self.tests + other.tests,
            self.violations + other.violations,
            np.fmin(self.least, other.least),
            np.fmax(self.most, other.most),
            self.broken + other.broken,
            self.binding + other.binding,
        )

    def table(self) -> pd.DataFrame:
        return pd.DataFrame(
            {
                "id": [each.id for each in self.constraints],
                "kind": [str(each.kind) for each in self.constraints],
                "text": [each.text for each in self.constraints],
                "least": self.least,
                "most": self.most,
                "violations": self.broken,
                "binding_rate": self.binding / max(self.tests, 1),
            }
        )


class Checker:
    """`constraints` are the blueprint's, then TOGETHER if there are passages, then NO_REPEATS."""

    def __init__(self, blueprint: Blueprint) -> None:
        self._items, self._passages = blueprint.item_count, blueprint.passages
        self._passage_of = np.append(self._passages.of_item, STAND_ALONE)
        together = (TOGETHER,) if len(self._passages) else ()
        rows = self.constraints = (*blueprint.constraints, *together, NO_REPEATS)
        self._low, self._high = np.array([(row.low, row.high) for row in rows]).T
        # A solver may use all of TOLERANCE, and sums in another order.
        self._allowed = np.array([10 * TOLERANCE * np.abs(_amounts(row)).max() for row in rows])
        self._near = np.array([_NEAR * _amounts(row).std() for row in rows]) + self._allowed
        kinds = np.array([row.kind for row in rows])
        self._means, self._all_or_none = kinds == Kind.MEAN, kinds == Kind.ALL_OR_NONE
        self._on_passages = np.array([row.on_passages for row in rows])
        self._can_bind = ~np.isin(kinds, [Kind.ORDER, Kind.ALL_OR_NONE])
        self._can_bind[-1] = False
        self._has_floor = (self._low > 0) | np.isin(kinds, [Kind.SUM, Kind.MEAN])

        self._totalled = [
            place
            for place, row in enumerate(rows)
            if row.groups and row.kind not in (Kind.ORDER, Kind.PER_PASSAGE)
        ]
        self._adds, self._first_group = self._what_each_adds()

    def compliance(self, tests: Tests) -> Compliance:
        width = len(self.constraints)
        unknown, none = np.full(width, np.nan), np.zeros(width, np.int64)
        total = Compliance(self.constraints, 0, 0, unknown, unknown, none, none)
        step = max(1, CELLS_AT_ONCE // (width + self._adds.shape[1] + len(self._passages)))
        for start in range(0, len(tests), step):
            found = self.values(tests[start : start + step])
            total += Compliance(
                self.constraints,
                len(found.broken),
                int(found.broken.any(axis=1).sum()),
                np.fmin.reduce(found.least),
                np.fmax.reduce(found.most),
                found.broken.sum(axis=0),
                found.binding.sum(axis=0),
            )
        return total

    def values(self, tests: Tests) -> Values:
        given, passage = tests >= 0, self._passage_of[tests]
        sizes = _tally(passage, len(self._passages)).toarray()
        seen = sizes > 0
        totals = (_tally(tests, self._items) @ self._adds[: self._items]).toarray()
        if seen.size:
            totals += (csr_array(seen) @ self._adds[self._items :]).toarray()

        least = np.full((len(tests), len(self.constraints)), np.nan)
        least[:, self._totalled] = totals[:, self._first_group[:-1]]
        most = least.copy()
        for place, (start, end) in zip(self._totalled, pairwise(self._first_group), strict=True):
            if end - start > 1:
                least[:, place] = totals[:, start:end].min(axis=1)
                most[:, place] = totals[:, start:end].max(axis=1)
        for place, row in enumerate(self.constraints):
            if row.kind is Kind.PER_PASSAGE:
                held = np.where(seen[:, row.groups[0]], sizes[:, row.groups[0]], np.nan)
                least[:, place] = np.fmin.reduce(held, axis=1, initial=np.nan)
                most[:, place] = np.fmax.reduce(held, axis=1, initial=np.nan)
            elif row.kind is Kind.ORDER:
                least[:, place] = most[:, place] = _steps_back(row, tests, passage, seen)
        in_order = np.sort(tests, axis=1)
        repeated = (in_order[:, 1:] == in_order[:, :-1]) & (in_order[:, 1:] >= 0)
        least[:, -1] = most[:, -1] = repeated.sum(axis=1)

        near = np.tile(self._near, (len(tests), 1)) if self._means.any() else self._near
        for place in np.flatnonzero(self._means).tolist():
            count = (seen if self._on_passages[place] else given).sum(axis=1)
            count = np.where(count > 0, count, np.nan)
            least[:, place] = most[:, place] = least[:, place] / count
            near[:, place] /= count
        above_low, below_high = least - self._low, self._high - most
        broken = (above_low < -self._allowed) | (below_high < -self._allowed)
        broken |= self._all_or_none & (above_low > 0) & (below_high > 0)
        binding = (self._has_floor & (above_low <= near)) | (below_high <= near)
        return Values(least, most, broken, binding & self._can_bind & ~broken)

    def _what_each_adds(self) -> tuple[csr_array, list[int]]:
        """Items then passages × groups, and where each constraint's groups start."""
        members, amounts, first_group = [np.zeros(0, np.intp)], [np.zeros(0)], [0]
        for row in (self.constraints[place] for place in self._totalled):
            for group in row.groups:
                members.append(group + (self._items if row.on_passages else 0))
                amounts.append(np.ones(len(group)) if row.values is None else row.values[group])
            first_group.append(first_group[-1] + len(row.groups))
        starts = np.cumsum([len(group) for group in members])
        shape = first_group[-1], self._items + len(self._passages)
        by_group = csr_array((np.concatenate(amounts), np.concatenate(members), starts), shape)
        return by_group.T.tocsr(), first_group


def _amounts(row: Constraint) -> FloatArray:
    if row.kind in (Kind.SUM, Kind.MEAN) and row.values is not None and len(row.groups[0]):
        return row.values[row.groups[0]]
    return np.zeros(1)


def _tally(places: Tests, width: int) -> csr_array:
    """How often each test holds each place. Negative places are none."""
    held = places >= 0
    starts = np.append(0, held.sum(axis=1).cumsum())
    return csr_array((np.ones(starts[-1]), places[held], starts), shape=(len(places), width))


def _steps_back(row: Constraint, tests: Tests, passage: Tests, seen: BoolArray) -> IntArray:
    in_passage = passage != STAND_ALONE
    continues = in_passage & (np.diff(passage, axis=1, prepend=STAND_ALONE) == 0)
    if row.values is None:
        return np.asarray((in_passage & ~continues).sum(axis=1) - seen.sum(axis=1))
    ranks = np.append(row.values, np.nan)
    if row.on_passages:
        return _falls(np.where(continues, np.nan, ranks[passage]))
    falls_within = continues & (np.diff(ranks[tests], axis=1, prepend=np.nan) < 0)
    return np.asarray(falls_within.sum(axis=1) + _falls(np.where(in_passage, np.nan, ranks[tests])))


def _falls(ranks: FloatArray) -> IntArray:
    """How many ranks are below an earlier one. NaN is skipped."""
    return np.asarray((ranks < np.fmax.accumulate(ranks, axis=1)).sum(axis=1))
