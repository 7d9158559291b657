"""Which columns are worth working on.

Any duals give a bound on every test, and for each column a loss: no test that holds the column
comes nearer to the bound than that. Most columns of a bank lose too much to matter.
"""

import numpy as np

from itemcast.arrays import FloatArray
from itemcast.cat.compiled.jit import Index, inlined, reordering, signed, upto
from itemcast.cat.compiled.jit.linking import separate
from itemcast.cat.compiled.shadow.basis import ZERO, add_scaled, exchange, find_duals, follow_basic
from itemcast.cat.compiled.shadow.data import (
    ALLOWANCE_ROW,
    HELD,
    NONE,
    NONE_KNOWN,
    SHUT,
    Program,
    Work,
)

_BY_FIXED, _BY_FREE = 1, 2
_HALVINGS = 8


@separate
def price(program: Program, work: Work) -> float:
    """Set each column's loss under the basis's duals, and return the bound."""
    basis, columns, entries = work.basis, work.columns, program.by_row
    loss, prices, patterns = columns.loss, basis.prices, program.patterns
    find_duals(work)
    for pattern in upto(patterns.shape[1]):
        prices[pattern] = 0.0
    for tight in upto(work.counts[0]["basis"]):
        row, dual = basis.tight[tight], basis.dual[tight]
        if row < program.dense_rows:
            add_scaled(prices, dual, patterns[row], patterns.shape[1])
    work.counts[0]["priced"] = True
    for column in upto(len(loss)):
        loss[column] = prices[program.pattern[column]] - columns.value[column]

    bound = 0.0
    for tight in upto(work.counts[0]["basis"]):
        row, dual = basis.tight[tight], basis.dual[tight]
        if row < program.shared_rows:
            bound += dual * work.working.row_bounds[np.uintp(dual > 0), row]
        if row == ALLOWANCE_ROW:
            for column in upto(len(loss)):
                loss[column] += dual * columns.ineligible[column]
        elif program.dense_rows <= row < program.shared_rows:
            for entry in range(entries.start[row], entries.start[row + np.uint32(1)]):
                loss[entries.other[entry]] += dual * entries.value[entry]
    for column in columns.held[: work.counts[0]["held"]]:
        bound -= loss[column]
    for column in upto(len(loss)):
        loss[column] += columns.shut[column]
    bound += _gains(loss[: program.passage_start[0]])
    for passage in range(len(work.held_in)):
        bound += _price_passage(program, work, passage)
    return bound


@reordering
def _gains(losses: FloatArray) -> float:
    total = 0.0
    for index in upto(len(losses)):
        total += -losses[index] if losses[index] < 0 else 0.0
    return total


@inlined
def _price_passage(program: Program, work: Work, passage: int) -> float:
    """A passage's own rows need no duals: its best choice of items is found by sorting them."""
    loss, best, own = work.columns.loss, work.tree.ratios, len(program.passage_of) + passage
    first, end = program.passage_start[passage], program.passage_start[passage + 1]
    need = program.passage_sizes[0, passage] - work.held_in[passage]
    room = program.passage_sizes[1, passage] - work.held_in[passage]
    begun = work.columns.standing[own] == HELD
    if not begun and loss[own] > SHUT / 2:
        return 0.0
    for rank in upto(max(room, need)):
        best[rank] = SHUT
    for column in range(first, end):
        carried = loss[column]
        for rank in upto(room):
            best[rank], carried = min(best[rank], carried), max(best[rank], carried)
    total, taken = (0.0 if begun else loss[own]), 0
    while taken < need or (taken < room and best[taken] < 0):
        total += best[taken]
        taken += 1

    # An item that is not among those taken displaces the worst of them, unless there is room.
    displaced = best[taken - 1] if taken else (0.0 if room > 0 else -SHUT)
    if taken < room:
        displaced = max(displaced, 0.0)
    entry = 0.0 if begun else max(total, 0.0)
    for column in range(first, end):
        loss[column] = entry + max(loss[column] - displaced, 0.0)
    if not begun:
        loss[own] = entry
    return entry - total


@inlined
def _admit(program: Program, work: Work, column: Index, low: float, high: float) -> None:
    working, counts, entries = work.working, work.counts[0], program.by_column
    place = working.place[column]
    if place >= counts["working"]:
        place = working.place[column] = np.uint32(counts["working"])
        working.column[place], working.slot[place], working.x[place] = column, NONE, 0.0
        counts["working"] += 1
    working.low[place], working.high[place] = low, high
    entry = entries.start[column + np.uint32(1)]
    while entry > entries.start[column] and entries.other[entry - 1] >= program.dense_rows:
        entry -= np.uint32(1)
        row = entries.other[entry]
        working.watched[np.uintp(counts["watched"])] = row
        counts["watched"] += working.touch[row] == 0
        working.touch[row] |= _BY_FREE if low < high else _BY_FIXED


@inlined
def _start_afresh(program: Program, work: Work) -> None:
    """Leave only the basic columns, fixed at 0, and those that every test holds."""
    working, counts, basis = work.working, work.counts[0], work.basis
    for column in working.column[: counts["working"]]:
        working.place[column] = len(working.place)
    for row in working.watched[: counts["watched"]]:
        working.activity[row], working.touch[row] = 0.0, 0
    for row in upto(program.dense_rows):
        working.activity[row], working.packed_count[row] = 0.0, 0
    counts["working"] = counts["watched"] = counts["objective"] = 0
    for slot in upto(counts["basis"]):
        _admit(program, work, basis.basic[slot], 0.0, 0.0)
        working.slot[slot] = slot
    for column in work.columns.held[: counts["held"]]:
        _admit(program, work, column, 1.0, 1.0)


@inlined
def _drop_idle_rows(program: Program, work: Work) -> None:
    """A tight row that no free column touches only makes the inverse larger."""
    basis, working = work.basis, work.working
    for tight in range(work.counts[0]["basis"] - 1, -1, -1):
        if working.touch[basis.tight[tight]] == _BY_FIXED:
            leaving, largest = NONE, ZERO
            for slot in range(work.counts[0]["basis"]):
                place, size = working.place[basis.basic[slot]], abs(basis.inverse[slot, tight])
                if size > largest and working.low[place] == working.high[place]:
                    leaving, largest = slot, size
            if leaving != NONE:
                follow_basic(work, leaving)
                exchange(program, work, leaving, NONE, NONE, tight, basis.rho[tight])


@inlined
def _thin_out(work: Work, found: int, most_loss: float, wanted: int) -> float:
    """A loss that about this many of the candidates, and at least one, don't exceed."""
    losses, low, high = work.tree.ratios, most_loss, most_loss
    for index in upto(found):
        losses[index] = work.columns.loss[work.tree.candidates[index]]
        low = min(low, losses[index])
    for _ in range(_HALVINGS):
        middle, within = (low + high) / 2, 0
        for index in upto(found):
            within += losses[index] <= middle
        low, high = (low, middle) if within >= wanted else (middle, high)
    return high


@separate
def admit(program: Program, work: Work, most_loss: float, wanted: int, afresh: bool) -> float:
    """Work on the columns that lose no more than this, or than the lower loss that is returned.

    If a number is `wanted`, about that many join, and the best test, which keeps them feasible.
    """
    columns, working, candidates = work.columns, work.working, work.tree.candidates
    if afresh:
        _start_afresh(program, work)
    found = np.uintp(0)
    for column in upto(len(columns.loss)):
        candidates[found] = column
        found += np.uintp(columns.loss[column] <= most_loss)
    new = np.uintp(0)
    for column in candidates[:found]:
        candidates[new] = column
        new += np.uintp(working.high[working.place[column]] == 0)
    if wanted and new > 1.5 * wanted:
        most_loss = _thin_out(work, signed(new), most_loss, wanted)
    for column in candidates[:new]:
        if columns.loss[column] <= most_loss:
            _admit(program, work, column, 0.0, 1.0)
    if wanted and work.counts[0]["best"] != NONE_KNOWN:
        for column in columns.chosen[: work.counts[0]["chosen"]]:
            if columns.shut[column] == 0:
                _admit(program, work, column, 0.0, 1.0)
    if afresh:
        _drop_idle_rows(program, work)
    return most_loss
