"""From the user's constraints to linear rows and bounds."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from itemcast.arrays import FloatArray, IndexArray
from itemcast.blueprint.model import Blueprint, Constraint, Kind, Passages, Rows


class Row(NamedTuple):
    variables: IndexArray
    weights: FloatArray
    lower: float
    upper: float


def assemble(
    constraints: Sequence[Constraint],
    item_ids: tuple[str, ...],
    passages: Passages,
    lengths: tuple[int, int],
) -> Blueprint:
    """`lengths` are the fewest and most items, unless a constraint states them."""
    items, width = len(item_ids), len(item_ids) + len(passages)
    for each in constraints:
        if each.kind is Kind.LENGTH:
            lengths = int(each.low), int(each.high)
    fixed_length = lengths[0] if lengths[0] == lengths[1] else None

    lower, upper = np.zeros(width), np.ones(width)
    fewest, most = np.ones(len(passages), np.intp), passages.sizes
    orders: dict[bool, FloatArray | None] = {}
    rows: list[tuple[int, Row]] = []
    enemies: list[tuple[int, Row]] = []
    for place, each in enumerate(constraints):
        first = items if each.on_passages else 0
        matched = each.groups[0] if each.groups else np.zeros(0, np.intp)
        if each.kind is Kind.INCLUDE:
            lower[first + matched] = 1
        elif each.kind is Kind.EXCLUDE:
            upper[first + matched] = 0
            if each.on_passages:
                upper[:items][np.isin(passages.of_item, matched)] = 0
        elif each.kind is Kind.PER_PASSAGE:
            fewest[matched] = np.maximum(fewest[matched], each.low)
            most[matched] = np.minimum(most[matched], each.high)
        elif each.kind is Kind.ORDER:
            orders[each.on_passages] = each.values
        elif _makes_enemies(each):
            groups = (first + group for group in each.groups if len(group) > 1)
            enemies += [(place, Row(group, np.ones(len(group)), -np.inf, 1)) for group in groups]
        else:
            rows += [(place, row) for row in _linear_rows(each, first, fixed_length)]
    return Blueprint(
        constraints=tuple(constraints),
        item_ids=item_ids,
        passages=passages,
        min_length=lengths[0],
        max_length=lengths[1],
        rows=stack(rows, width),
        enemies=stack(enemies, width),
        lower=lower,
        upper=upper,
        passage_min=fewest,
        passage_max=most,
        item_order=orders.get(False),
        passage_order=orders.get(True),
    )


def fewest_rows(each: Constraint) -> tuple[int, int]:
    """The linear rows and enemy groups that it comes to. A mean may take one row more."""
    if _makes_enemies(each):
        return 0, sum(len(group) > 1 for group in each.groups)
    if each.kind is Kind.COUNT:
        return len(each.groups), 0
    if each.kind is Kind.ALL_OR_NONE:
        return len(each.groups[0][1:]), 0
    return int(each.kind in (Kind.SUM, Kind.MEAN)), 0


def _makes_enemies(each: Constraint) -> bool:
    return each.kind in (Kind.ENEMY, Kind.COUNT) and each.low <= 0 and each.high == 1


def stack(placed: Sequence[tuple[int, Row]], width: int) -> Rows:
    """Rows, each given with its constraint's place, as one matrix."""
    rows = [row for _, row in placed]
    weights = np.concatenate([np.zeros(0), *(row.weights for row in rows)])
    variables = np.concatenate([np.zeros(0, np.intp), *(row.variables for row in rows)])
    starts = np.cumsum([0, *(len(row.variables) for row in rows)])
    return Rows(
        csr_array((weights, variables, starts), shape=(len(rows), width)),
        np.array([row.lower for row in rows], float),
        np.array([row.upper for row in rows], float),
        np.array([place for place, _ in placed], np.intp),
    )


def _linear_rows(each: Constraint, first: int, fixed_length: int | None) -> Iterator[Row]:
    if each.kind is Kind.COUNT:
        for group in each.groups:
            yield Row(first + group, np.ones(len(group)), each.low, each.high)
    elif each.kind is Kind.ALL_OR_NONE:
        group = first + each.groups[0]
        for other in group[1:]:
            yield Row(np.array([group[0], other]), np.array([1.0, -1.0]), 0, 0)
    elif each.values is None:
        return
    elif each.kind is Kind.SUM:
        yield _scaled(each.values, first, each.low, each.high)
    elif fixed_length and not each.on_passages:
        yield _scaled(each.values, first, each.low * fixed_length, each.high * fixed_length)
    else:
        # A mean is at least its bound just when the distances from that bound sum to 0 or more.
        if np.isfinite(each.low):
            yield _scaled(each.values - each.low, first, 0, np.inf)
        if np.isfinite(each.high):
            yield _scaled(each.values - each.high, first, -np.inf, 0)


def _scaled(weights: FloatArray, first: int, lower: float, upper: float) -> Row:
    """One tolerance then suits every row, whatever its unit."""
    used = np.flatnonzero(weights)
    unit = np.abs(weights).max(initial=0) or 1.0
    return Row(first + used, weights[used] / unit, lower / unit, upper / unit)
