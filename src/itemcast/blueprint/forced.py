"""What a blueprint alone says about exposure: what every test holds, and the least cap."""

from dataclasses import dataclass

import numpy as np

from itemcast.arrays import BoolArray, FloatArray, IndexArray
from itemcast.blueprint.conflicts import SECONDS_TO_DECIDE, conflict, require_feasible
from itemcast.blueprint.highs import HighsModel, all_rows, linear_program, solve
from itemcast.blueprint.model import Blueprint, Constraint, Kind

_JUST_BELOW = 1 - 1e-5


@dataclass(frozen=True)
class Forced:
    """An item or a passage that is in every test."""

    id: str
    is_passage: bool
    variable: int
    """An item's row in the bank. Passages follow the items."""
    because: tuple[Constraint, ...]
    """These force it, and no longer do once any one of them is dropped."""


@dataclass(frozen=True)
class LeastCap:
    """No mixture of tests keeps every item and passage below `cap`, unless it is exempt.

    It is a lower bound: an adaptive test may need a cap well above it.
    """

    cap: float
    because: tuple[Constraint, ...]
    """These alone give the same bound, and a lower one once any of them is dropped."""


def find_forced(blueprint: Blueprint) -> tuple[Forced, ...]:
    """The items in bank order, then the passages."""
    names = (*blueprint.item_ids, *blueprint.passages.ids)
    found: list[Forced] = []
    for variable in _in_every_test(blueprint).tolist():
        without = np.ones(blueprint.variable_count)
        without[variable] = 0
        is_passage = variable >= blueprint.item_count
        # Items are often forced together, by the same rows.
        earlier = list(dict.fromkeys(each.because for each in reversed(found)))[:3]
        because = _including(blueprint, variable) or conflict(blueprint, without, suspects=earlier)
        found.append(Forced(names[variable], is_passage, variable, because))
    return tuple(found)


def least_cap(blueprint: Blueprint, exempt: BoolArray) -> LeastCap:
    """Exposure rates are a mean of tests, so they meet every row that each test meets."""
    width = blueprint.variable_count
    highs = linear_program(all_rows(blueprint), blueprint.lower, blueprint.upper)
    highs.addCol(1, 0, 1, 0, np.zeros(0, np.int32), np.zeros(0))
    capped = np.flatnonzero(~exempt)
    pairs = np.column_stack([capped, np.full(len(capped), width)]).astype(np.int32)
    count = len(capped)
    highs.addRows(
        *(count, np.full(count, -np.inf), np.zeros(count), 2 * count),
        *(2 * np.arange(count, dtype=np.int32), pairs.ravel(), np.tile([1.0, -1.0], count)),
    )
    if not solve(highs):
        require_feasible(blueprint)
    cap = float(highs.getSolution().col_value[width])
    if cap < 1e-6:
        return LeastCap(0.0, ())
    ceiling = np.full(width, cap * _JUST_BELOW)
    ceiling[exempt] = 1
    return LeastCap(cap, conflict(blueprint, ceiling, relaxed=True))


def rows_against(
    blueprint: Blueprint, exempt: BoolArray, caps: FloatArray
) -> tuple[Constraint, ...]:
    """Any rows by which no mixture of tests keeps all but the exempt below their caps."""
    ceiling = np.where(caps < 1, caps * _JUST_BELOW, 1)
    ceiling[exempt] = 1
    upper = np.minimum(blueprint.upper, ceiling)
    if solve(linear_program(all_rows(blueprint), blueprint.lower, upper)):
        return ()
    return conflict(blueprint, ceiling, relaxed=True)


def _in_every_test(blueprint: Blueprint) -> IndexArray:
    """Each test that avoids some of the candidates clears them, until no test can."""
    model = HighsModel(blueprint)
    test = model.any_test(SECONDS_TO_DECIDE)
    if test is None:
        require_feasible(blueprint)
    candidates = np.ones(blueprint.variable_count, bool)
    while test is not None:
        candidates &= test
        held = np.flatnonzero(candidates).astype(np.int32)
        if not len(held):
            break
        model.highs.addRow(-np.inf, len(held) - 1, len(held), held, np.ones(len(held)))
        test = model.any_test(SECONDS_TO_DECIDE, leaning=-1.0 * candidates)
    return np.flatnonzero(candidates)


def _including(blueprint: Blueprint, variable: int) -> tuple[Constraint, ...]:
    for row in blueprint.constraints:
        first = blueprint.item_count if row.on_passages else 0
        if row.kind is Kind.INCLUDE and variable - first in row.groups[0]:
            return (row,)
    return ()
