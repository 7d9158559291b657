"""A log's tests against a blueprint. One that was cut short can break only an upper bound."""

import numpy as np
from numpy.typing import NDArray

from itemcast.arrays import BoolArray, IndexArray
from itemcast.blueprint.check import Checker
from itemcast.blueprint.model import Blueprint, Constraint, Kind
from itemcast.monitoring.log.model import Log

_TESTS_AT_ONCE = 2_000
NOT_BROKEN = -1


class ConstraintCheck:
    def __init__(self, blueprint: Blueprint) -> None:
        self._checker = Checker(blueprint)
        self.constraints = self._checker.constraints
        self._high = np.array(
            [row.high if _only_grows(row) else np.inf for row in self.constraints]
        )

    def first_broken(self, log: Log, whole: BoolArray) -> IndexArray:
        """By sitting: a place in `constraints`, or NOT_BROKEN."""
        places = []
        for first in range(0, len(log), _TESTS_AT_ONCE):
            sittings = range(first, min(first + _TESTS_AT_ONCE, len(log)))
            broken = self._broken(log.padded(sittings), whole[first : sittings.stop])
            places.append(np.where(broken.any(axis=1), broken.argmax(axis=1), NOT_BROKEN))
        return np.concatenate(places)

    def breaking_row(self, log: Log, sitting: int, place: int) -> int:
        """The first row by which the test had broken it, or else its last."""
        (test,) = log.padded(range(sitting, sitting + 1))
        so_far = np.where(np.tri(len(test), dtype=bool), test, -1)
        return int(self._broken(so_far, np.arange(len(test)) == len(test) - 1)[:, place].argmax())

    def _broken(self, tests: NDArray[np.int32], whole: BoolArray) -> BoolArray:
        values = self._checker.values(tests)
        return np.asarray(values.broken & (whole[:, None] | (values.most > self._high)))


def _only_grows(row: Constraint) -> bool:
    if row.kind is Kind.SUM and row.values is not None:
        return bool((row.values >= 0).all())
    return row.kind not in (Kind.MEAN, Kind.ALL_OR_NONE)
