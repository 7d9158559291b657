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
_MAX_ENTRIES = 6_000_000
_CROWDED = 4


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
    splitter = _Splitter(bank, nearest_b, floor(estimates[0]) - 1.0)
    twins = pd.DataFrame(bank.b if nearest_b else splitter.parameters).assign(area=areas)
    groups = twins.groupby(list(twins.columns), sort=False)
    listed = groups.cumcount().to_numpy() < depth[areas]

    units = ceil(estimates[1]) + 1 - int(splitter.lowest)
    members = [np.flatnonzero(listed & (areas == area)) for area in range(len(depth))]
    orders = [np.tile(items.astype(np.uint16), (units, 1)) for items in members]
    cells_per_unit = _COARSEST
    while True:
        lists = [splitter.split(o, cells_per_unit, d) for o, d in zip(orders, depth, strict=True)]
        orders = [area.order for area in lists]
        twin = groups.ngroup().to_numpy(np.uint16)
        too_large = _PARTS * sum(order.size for order in orders) > _MAX_ENTRIES
        fine = cells_per_unit >= _FINE and max(_crowding(a, twin) for a in lists) < _CROWDED
        if fine or too_large or cells_per_unit >= _FINEST:
            break
        cells_per_unit *= _PARTS

    widths = [order.shape[1] for order in orders]
    whole = depth >= np.bincount(areas, minlength=len(depth))
    return Ranking(
        nearest_b,
        splitter.lowest,
        float(cells_per_unit),
        order=np.ascontiguousarray(np.concatenate(orders, axis=1)),
        lines=np.ascontiguousarray(np.concatenate([area.lines for area in lists], axis=1)),
        first_slot=np.cumsum([0, *widths[:-1]]),
        depth=np.where(whole, len(bank) + 1, depth),
        twin=twin,
    )


def _crowding(lists: _Lists, twin: Indices) -> float:
    """How many rivals contest the first place, in the more crowded cells."""
    leader = lists.lines[:, :1]
    least = leader[..., START] + np.minimum(leader[..., RISE], 0) - leader[..., SLACK]
    kinds = twin.take(lists.order, mode="clip")
    contests = (lists.lines[:, 1:, CEILING] >= least) & (kinds[:, 1:] != kinds[:, :-1])
    return float(np.quantile(contests.sum(axis=1), 0.8))


class _Splitter:
    def __init__(self, bank: Bank, nearest_b: bool, lowest: float) -> None:
        self.parameters = parameter_table(bank)
        self.nearest_b = nearest_b
        self.lowest = lowest
        self.scratch = np.empty((2, bank.steps.shape[1] + 1))
        self.location = np.append(bank.b, np.inf)
        self.bend = np.append(_log_information_bend(bank), 0)

    def split(self, parents: Indices, cells_per_unit: int, depth: int) -> _Lists:
        """Cut each cell into parts, and keep those of its candidates that matter in each part."""
        no_item = len(self.parameters)
        parents = np.pad(parents, ((0, 0), (0, 1)), constant_values=no_item)
        steps = _PARTS * np.arange(len(parents))[:, None] + np.arange(_PARTS + 1)
        edges = self.lowest + steps / cells_per_unit
        size = max(1, 20_000 // parents.shape[1])
        pieces = [
            self._split_some(parents[first : first + size], edges[first : first + size], depth)
            for first in range(0, len(parents), size)
        ]
        shape = (_PARTS * len(parents), max(piece.order.shape[1] for piece in pieces) + 1)
        lists = _Lists(
            np.full(shape, no_item, np.uint16), np.full((*shape, 4), -np.inf, np.float32)
        )
        for index, piece in enumerate(pieces):
            cells, slots = piece.order.shape
            first = index * size * _PARTS
            lists.order[first : first + cells, :slots] = piece.order
            lists.lines[first : first + cells, :slots] = piece.lines
        return lists

    @np.errstate(invalid="ignore")
    def _split_some(self, parents: Indices, edges: Floats, depth: int) -> _Lists:
        merit = np.empty((len(parents), _PARTS + 1, parents.shape[1]))
        tabulate_merit(self.parameters, self.nearest_b, parents, edges, self.scratch, merit)
        items = np.repeat(parents, _PARTS, axis=0)
        left, right = merit[:, :-1].reshape(items.shape), merit[:, 1:].reshape(items.shape)
        slack = self._slack(
            items, edges[:, :-1].reshape(-1, 1), edges[0, 1] - edges[0, 0], left, right
        )
        ceiling, least = np.maximum(left, right) + slack, np.minimum(left, right) - slack

        rank = min(depth, items.shape[1])
        cut = np.partition(least, -rank, axis=1)[:, -rank, None]
        kept = ((ceiling >= cut) & (items < len(self.parameters))).sum(axis=1).max()
        # Twins stay in bank order, since the sort is stable.
        slots = np.argsort(-ceiling, axis=1, kind="stable")[:, :kept]
        slots += items.shape[1] * np.arange(len(items))[:, None]
        columns = [column.take(slots) for column in (ceiling, left, right - left, slack)]
        return _Lists(items.take(slots), np.stack(columns, axis=-1, dtype=np.float32))

    def _slack(
        self, items: Indices, starts: Floats, width: float, left: Floats, right: Floats
    ) -> Floats:
        """How far an item's merit can be from the line between its values at a cell's edges."""
        if self.nearest_b:
            inside = np.abs(self.location[items] - (starts + width / 2)) < width / 2
            slack = np.where(inside, width / 2, 0)
        else:
            slack = self.bend[items] * width**2 / 8
            vanishes = np.minimum(left, right) <= log(LEAST_INFORMATION)
            slack += np.where(vanishes, np.abs(right - left), 0)
        float32_rounding = 5e-7 * (np.abs(left) + np.abs(right)) + 1e-12
        return np.where(items < len(self.parameters), slack + float32_rounding, 0)


def _log_information_bend(bank: Bank) -> Floats:
    """A bound on |(log I)″| over all θ, for slope a and top score m.

    Logistic: log I is linear in θ less four softplus terms, each bending by at most a²/4.
    Graded: I sums positive terms whose logs have slopes within ±2a and bend by at most a².
    Partial credit: (log I)″ = a²(κ₄/κ₂ − κ₃²/κ₂²) in the score's cumulants, within 1.5m²a².
    """
    factor = np.select(
        [bank.models == Model.LOGISTIC, bank.models == Model.GRADED],
        [1.0, 4.0],
        1.5 * bank.top_score**2,
    )
    return factor * bank.slope**2
