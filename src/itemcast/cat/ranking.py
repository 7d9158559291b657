"""Builds the table of near-orders from which the compiled loop picks items."""

from math import ceil, floor, log
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from itemcast.bank.model import Bank, Floats, Model
from itemcast.cat.compiled.selection import (
    CEILING,
    LEAST_INFORMATION,
    RISE,
    SLACK,
    START,
    Indices,
    Ranking,
    tabulate_merit,
)
from itemcast.cat.items import parameter_table

_COARSEST = 4
_FINE = 64
_FINEST = 4096
"""Cells per unit of θ: where splitting starts, where it may stop, and where it must."""
_PARTS = 4
_CROWDED = 4
_USUAL_ENTRIES = 6_000_000
_MOST_ENTRIES = 60_000_000


class _Lists(NamedTuple):
    """One content area's candidates, by cell and slot. Unused slots hold the bank's size."""

    order: Indices
    lines: NDArray[np.float32]


def build_ranking(
    bank: Bank,
    nearest_b: bool,
    estimates: tuple[float, float],
    areas: NDArray[np.int64],
    depth: NDArray[np.int64],
) -> Ranking:
    """List, for each cell and area, every item that can be among its `depth` best in the cell.

    Cells are split in stages, each from the survivors of the last, so most of a large bank is
    evaluated at only a few dozen points.
    """
    nearest_b = nearest_b or _is_one_parameter(bank)
    splitter = _Splitter(bank, nearest_b, floor(estimates[0]) - 1.0)
    traits = pd.DataFrame(bank.b if nearest_b else splitter.parameters).assign(area=areas)
    twins = traits.groupby(list(traits.columns), sort=False)
    kinds = np.append(twins.ngroup(), len(bank)).astype(np.uint16)
    listed = twins.cumcount().to_numpy() < depth[areas]

    units = ceil(estimates[1]) + 1 - int(splitter.lowest)
    members = [np.flatnonzero(listed & (areas == area)) for area in range(len(depth))]
    orders = [np.tile(items.astype(np.uint16), (units, 1)) for items in members]
    cells_per_unit = _COARSEST
    while True:
        lists = [splitter.split(o, cells_per_unit, d) for o, d in zip(orders, depth, strict=True)]
        orders = [area.order for area in lists]
        if not _worth_splitting(lists, depth, kinds, cells_per_unit):
            break
        cells_per_unit *= _PARTS

    order = np.ascontiguousarray(np.concatenate(orders, axis=1))
    whole = depth >= np.bincount(areas, minlength=len(depth))
    return Ranking(
        nearest_b,
        splitter.lowest,
        float(cells_per_unit),
        order,
        lines=np.ascontiguousarray(np.concatenate([area.lines for area in lists], axis=1)),
        past_twins=_past_twins(kinds[order]),
        first_slot=np.cumsum([0, *(each.shape[1] for each in orders[:-1])]),
        depth=np.where(whole, len(bank) + 1, depth),
    )


def _is_one_parameter(bank: Bank) -> bool:
    """Then the nearest b is the most informative, and distance tells close items apart sooner."""
    plain = (bank.models == Model.LOGISTIC) & (bank.c == 0) & (bank.d == 1)
    return bool(plain.all() and (bank.a == bank.a[0]).all())


def _worth_splitting(
    lists: list[_Lists], depth: NDArray[np.int64], kinds: Indices, cells_per_unit: int
) -> bool:
    """Finer cells shorten lists towards `depth` and thin out close contests, but take memory."""
    cells = _PARTS * len(lists[0].order)
    widths = np.array([area.order.shape[1] for area in lists])
    if cells_per_unit >= _FINEST or cells * widths.sum() > _MOST_ENTRIES:
        return False
    if cells * np.minimum(widths, 1.5 * depth).sum() > _USUAL_ENTRIES:
        return False
    return cells_per_unit < _FINE or max(_crowding(area, kinds) for area in lists) >= _CROWDED


def _crowding(lists: _Lists, kinds: Indices) -> float:
    """How many rivals contest the first place, in the more crowded cells."""
    leader = lists.lines[:, :1]
    least = leader[..., START] + np.minimum(leader[..., RISE], 0) - leader[..., SLACK]
    kind = kinds[lists.order]
    contests = (lists.lines[:, 1:, CEILING] >= least) & (kind[:, 1:] != kind[:, :-1])
    return float(np.quantile(contests.sum(axis=1), 0.9))


def _past_twins(kind: Indices) -> Indices:
    """For each slot, the distance to the next one that holds another kind of item."""
    slots = np.arange(kind.shape[1], dtype=np.int32)
    ends_run = np.pad(kind[:, :-1] != kind[:, 1:], ((0, 0), (0, 1)), constant_values=True)
    last = np.minimum.accumulate(np.where(ends_run, slots, len(slots))[:, ::-1], axis=1)[:, ::-1]
    return np.ascontiguousarray(last - slots + 1, np.uint16)


class _Splitter:
    def __init__(self, bank: Bank, nearest_b: bool, lowest: float) -> None:
        self.parameters = parameter_table(bank)
        self.no_item = len(bank)
        self.nearest_b = nearest_b
        self.lowest = lowest
        self.scratch = np.empty((2, bank.steps.shape[1] + 1))
        self.location = np.append(bank.b, np.inf)
        self.bend = np.append(_log_information_bend(bank), 0)

    def split(self, parents: Indices, cells_per_unit: int, depth: int) -> _Lists:
        """Cut each cell into parts, and keep those of its candidates that matter in each part."""
        parents = np.pad(parents, ((0, 0), (0, 1)), constant_values=self.no_item)
        steps = _PARTS * np.arange(len(parents))[:, None] + np.arange(_PARTS + 1)
        edges = self.lowest + steps / cells_per_unit
        size = max(1, 10_000 // parents.shape[1])
        pieces = [
            self._split_some(parents[first : first + size], edges[first : first + size], depth)
            for first in range(0, len(parents), size)
        ]
        shape = (_PARTS * len(parents), max(piece.order.shape[1] for piece in pieces) + 1)
        order = np.full(shape, self.no_item, np.uint16)
        lines = np.full((*shape, 4), -np.inf, np.float32)
        for index, piece in enumerate(pieces):
            cells, slots = piece.order.shape
            first = index * size * _PARTS
            order[first : first + cells, :slots] = piece.order
            lines[first : first + cells, :slots] = piece.lines
        return _Lists(order, lines)

    @np.errstate(invalid="ignore")
    def _split_some(self, parents: Indices, edges: Floats, depth: int) -> _Lists:
        parents = parents[:, : (parents < self.no_item).sum(axis=1).max() + 1].copy()
        merit = np.empty((len(parents), _PARTS + 1, parents.shape[1]))
        tabulate_merit(self.parameters, self.nearest_b, parents, edges, self.scratch, merit)
        items = np.repeat(parents, _PARTS, axis=0)
        left, right = merit[:, :-1].reshape(items.shape), merit[:, 1:].reshape(items.shape)
        slack = self._slack(items, edges, left, right)

        # Measured from the cell's leader, close merits keep their differences in float32.
        leader = left.max(axis=1, keepdims=True, initial=-1e6)
        left, right = left - leader, right - leader
        rounding = 5e-7 * (np.abs(left) + np.abs(right)) + 1e-11
        slack = np.where(items < self.no_item, slack + rounding, 0)
        ceiling, least = np.maximum(left, right) + slack, np.minimum(left, right) - slack

        rank = min(depth, items.shape[1])
        cut = np.partition(least, -rank, axis=1)[:, -rank, None]
        kept = ((ceiling >= cut) & (items < self.no_item)).sum(axis=1).max()
        # Twins stay in bank order, since the sort is stable.
        slots = np.argsort(-ceiling, axis=1, kind="stable")[:, :kept]
        slots += items.shape[1] * np.arange(len(items))[:, None]
        columns = [column.take(slots) for column in (ceiling, left, right - left, slack)]
        return _Lists(items.take(slots), np.stack(columns, axis=-1, dtype=np.float32))

    def _slack(self, items: Indices, edges: Floats, left: Floats, right: Floats) -> Floats:
        """How far an item's merit can be from the line between its values at a cell's edges."""
        width = edges[0, 1] - edges[0, 0]
        if self.nearest_b:
            middles = edges[:, :-1].reshape(-1, 1) + width / 2
            return np.where(np.abs(self.location[items] - middles) < width / 2, width / 2, 0)
        vanishes = np.minimum(left, right) <= log(LEAST_INFORMATION)
        return self.bend[items] * width**2 / 8 + np.where(vanishes, np.abs(right - left), 0)


def _log_information_bend(bank: Bank) -> Floats:
    """A bound on |(log I)″| over all θ, for slope a and top score m.

    Logistic: log I is linear in θ less four softplus terms, each bending by at most a²/4.
    Graded: I sums positive terms whose logs have slopes within ±2a and bend by at most a².
    Partial credit: (log I)″ = a²(V − 3W), where V and W are variances of a score from 0 to m.
    """
    factor = np.select(
        [bank.models == Model.LOGISTIC, bank.models == Model.GRADED],
        [1.0, 4.0],
        0.75 * bank.top_score**2,
    )
    return factor * bank.slope**2
