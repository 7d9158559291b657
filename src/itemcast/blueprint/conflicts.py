"""Which of the user's rows leave no test."""

from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np

from itemcast.arrays import FloatArray
from itemcast.blueprint.assemble import assemble
from itemcast.blueprint.highs import (
    NO_CONSTRAINT,
    HighsModel,
    Undecided,
    all_rows,
    linear_program,
    solve,
)
from itemcast.blueprint.model import Blueprint, Constraint, Kind
from itemcast.errors import ItemcastError
from itemcast.messages import shorten

SECONDS_TO_DECIDE = 60.0
"""For one question that must be answered. Only equalities among sums take this long."""
_SECONDS_TO_SHORTEN = 5.0
"""For one question that can only shorten a list of rows, which stays true without the answer."""
_MOST_SHOWN = 30

Places = list[int]


class Infeasible(ItemcastError):
    """No test meets all of `constraints`, and some test does once any one of them is dropped."""

    def __init__(self, message: str, constraints: Sequence[Constraint] = ()) -> None:
        super().__init__(message)
        self.constraints = tuple(constraints)


def require_feasible(blueprint: Blueprint) -> None:
    if HighsModel(blueprint).any_test(SECONDS_TO_DECIDE) is not None:
        return
    rows = conflict(blueprint)
    lines = [f"  {row}{_supply(row)}" for row in rows[:_MOST_SHOWN]]
    lines += [f"  and {len(rows) - _MOST_SHOWN:,} more"] if len(rows) > _MOST_SHOWN else []
    which = "this constraint. Loosen it" if len(rows) == 1 else "all these constraints. Loosen one"
    raise Infeasible("\n".join([f"no test can meet {which}, or add items:", *lines]), rows)


def conflict(
    blueprint: Blueprint,
    upper: FloatArray | None = None,
    *,
    relaxed: bool = False,
    suspects: Sequence[Sequence[Constraint]] = (),
) -> tuple[Constraint, ...]:
    """An irreducible set of constraints that no test meets, given that all of them leave none.

    `upper` bounds the variables, whatever the constraints. If `relaxed`, fractions of items count
    as tests. Each set of `suspects` is tried first.
    """
    constraints = blueprint.constraints
    ceiling = np.ones(blueprint.variable_count) if upper is None else upper

    def keeping(places: Places) -> Blueprint:
        kept = [constraints[place] for place in sorted(places)]
        return assemble(kept, blueprint.item_ids, blueprint.passages, (1, blueprint.item_count))

    def leave_none(places: Places) -> bool:
        part = keeping(places)
        with suppress(Undecided):
            if _proof(part, ceiling) is not None:
                return True
            return not relaxed and HighsModel(part).any_test(_SECONDS_TO_SHORTEN, ceiling) is None
        return False

    def candidates() -> Places:
        for rows in suspects:
            if leave_none(places := [constraints.index(row) for row in rows]):
                return places
        proof = _proof(blueprint, ceiling)
        if proof is not None and leave_none(proof):
            return proof
        return [place for place, row in enumerate(constraints) if row.kind is not Kind.ORDER]

    needed = _needed([], candidates(), leave_none, kept_more=True)
    return tuple(constraints[place] for place in sorted(needed))


def _needed(
    kept: Places, untried: Places, leave_none: Callable[[Places], bool], kept_more: bool
) -> Places:
    """QuickXplain: a deletion filter that drops half of the untried rows at a time.

    Junker (2004), Proceedings of the 19th National Conference on Artificial Intelligence, 167–172.
    """
    if kept_more and leave_none(kept):
        return []
    if len(untried) <= 1:
        return untried
    early, late = untried[: len(untried) // 2], untried[len(untried) // 2 :]
    late = _needed(kept + early, late, leave_none, kept_more=True)
    return _needed(kept + late, early, leave_none, kept_more=bool(late)) + late


def _proof(blueprint: Blueprint, ceiling: FloatArray) -> Places | None:
    """If even fractions of items can't meet the blueprint, the constraints that may show it."""
    bounding = [
        place
        for place, row in enumerate(blueprint.constraints)
        if row.kind in (Kind.INCLUDE, Kind.EXCLUDE)
    ]
    upper = np.minimum(blueprint.upper, ceiling)
    if (blueprint.lower > upper).any():
        return bounding
    rows = all_rows(blueprint)
    highs = linear_program(rows, blueprint.lower, upper)
    # The ray comes from the simplex method, which presolve would forestall.
    highs.setOptionValue("presolve", "off")
    if solve(highs):
        return None
    ray = np.abs(highs.getDualRay()[2])  # type: ignore[attr-defined]
    used = rows.constraint[ray > 1e-9 * ray.max()]
    return sorted({*bounding, *used.tolist()} - {NO_CONSTRAINT})


def _supply(row: Constraint) -> str:
    if row.kind not in (Kind.COUNT, Kind.LENGTH) or not row.groups:
        return ""
    sizes = [len(group) for group in row.groups]
    if row.group_names:
        scarcest = shorten(row.group_names[int(np.argmin(sizes))]) or "a blank"
        return f"; there are {len(sizes)} values, and {scarcest} has the fewest, {min(sizes):,}"
    return f"; the bank has {sizes[0]:,}"
