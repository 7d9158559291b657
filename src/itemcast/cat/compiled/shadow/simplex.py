"""The dual simplex method on the working columns.

Every column and row has two finite bounds. So whatever has changed, any basis is dual feasible
once the other variables move to the right bound, and its objective bounds every test from above.
"""

from math import inf

import numpy as np

from itemcast.arrays import FloatArray
from itemcast.cat.compiled.jit import Index, inlined, signed, upto
from itemcast.cat.compiled.jit.linking import separate
from itemcast.cat.compiled.shadow.basis import (
    ZERO,
    add_scaled,
    add_to_spike,
    clear_basis,
    exchange,
    find_duals,
    follow_basic,
    squared_length,
)
from itemcast.cat.compiled.shadow.data import (
    ALLOWANCE_ROW,
    FEASIBILITY,
    FOUND,
    GAVE_UP,
    NO_TEST,
    NONE,
    OPTIMALITY,
    Program,
    Work,
)

_LEAST_PIVOT = 1e-9
"""Anything smaller is rounding."""
_SAFE_PIVOT = 1e-7
"""A smaller one would cost the inverse too many digits."""


@inlined
def move(program: Program, work: Work, place: Index, to: float) -> None:
    """Set a working column's x, and keep the objective and every row's activity in step."""
    working, entries = work.working, program.by_column
    step, column = to - working.x[place], working.column[place]
    if step != 0:
        working.x[place] = to
        work.counts[0]["objective"] += step * work.columns.value[column]
        working.activity[ALLOWANCE_ROW] += step * work.columns.ineligible[column]
        for entry in range(entries.start[column], entries.start[column + np.uint32(1)]):
            working.activity[entries.other[entry]] += step * entries.value[entry]


@inlined
def settle(program: Program, work: Work) -> None:
    """Move the basic columns so that each tight row is at its bound."""
    basis, working, size = work.basis, work.working, work.counts[0]["basis"]
    for slot in upto(size):
        basis.spike[slot] = 0.0
    for tight in range(size):
        row = basis.tight[tight]
        bound = working.row_bounds[np.uintp(basis.side[tight] < 0), row]
        add_to_spike(work, tight, bound - working.activity[row])
    for slot in upto(size):
        if abs(basis.spike[slot]) > ZERO:
            place = working.place[basis.basic[slot]]
            move(program, work, place, working.x[place] + basis.spike[slot])


@inlined
def _pack(program: Program, work: Work, row: Index) -> None:
    """Copy a dense row's entries for the working columns, when they are first needed."""
    working, count = work.working, np.uint32(work.counts[0]["working"])
    if working.packed_count[row] == count:
        return
    if row == ALLOWANCE_ROW:
        for place in range(working.packed_count[row], count):
            working.packed[row, place] = work.columns.ineligible[working.column[place]]
    else:
        for place in range(working.packed_count[row], count):
            pattern = program.pattern[working.column[place]]
            working.packed[row, place] = program.patterns[row, pattern]
    working.packed_count[row] = count


@inlined
def _add_row(program: Program, work: Work, row: Index, factor: float, out: FloatArray) -> None:
    working, entries = work.working, program.by_row
    if row < program.dense_rows:
        _pack(program, work, row)
        add_scaled(out, factor, working.packed[row], work.counts[0]["working"])
    else:
        for entry in range(entries.start[row], entries.start[row + np.uint32(1)]):
            out[working.place[entries.other[entry]]] += factor * entries.value[entry]


@inlined
def _find_reduced(program: Program, work: Work) -> bool:
    """Compute duals and reduced values afresh. False if rounding has spoilt the inverse."""
    basis, working = work.basis, work.working
    priced = work.counts[0]["priced"]
    if not priced:
        find_duals(work)
    for place in upto(work.counts[0]["working"]):
        column = working.column[place]
        price = basis.prices[program.pattern[column]] if priced else 0.0
        working.reduced[place] = work.columns.value[column] - price
    for tight in upto(work.counts[0]["basis"]):
        row, dual = basis.tight[tight], basis.dual[tight]
        if abs(dual) > ZERO and not (priced and ALLOWANCE_ROW < row < program.dense_rows):
            _add_row(program, work, row, -dual, working.reduced)
    error = 0.0
    for slot in upto(work.counts[0]["basis"]):
        error += abs(working.reduced[working.place[basis.basic[slot]]])
    return error < OPTIMALITY


@inlined
def _make_dual_feasible(program: Program, work: Work) -> None:
    basis, working = work.basis, work.working
    while not _find_reduced(program, work) and work.counts[0]["basis"]:
        clear_basis(work)
    for place in upto(work.counts[0]["working"]):
        working.side[place] = 0.0
        if working.slot[place] == NONE:
            low, high = working.low[place], working.high[place]
            up = working.reduced[place] + ZERO * (2 * working.x[place] - 1) > 0
            working.side[place] = low - high if up else high - low
            move(program, work, place, high if up else low)
    for tight in upto(work.counts[0]["basis"]):
        row = basis.tight[tight]
        low, high = working.row_bounds[0, row], working.row_bounds[1, row]
        up = basis.dual[tight] > 0
        if abs(basis.dual[tight]) < ZERO:
            up = 2 * working.activity[row] > low + high
        basis.side[tight] = 0.0 if low == high else (-1.0 if up else 1.0)


@inlined
def _follow_row(program: Program, work: Work, row: Index) -> None:
    """Set rho for a slack row."""
    basis, working, entries, size = (
        work.basis,
        work.working,
        program.by_row,
        work.counts[0]["basis"],
    )
    for tight in upto(size):
        basis.rho[tight] = 0.0
    if row < program.dense_rows:
        _pack(program, work, row)
        for slot in range(size):
            _add_to_rho(work, slot, working.packed[row, working.place[basis.basic[slot]]])
    else:
        for entry in range(entries.start[row], entries.start[row + np.uint32(1)]):
            place = working.place[entries.other[entry]]
            if place < work.counts[0]["working"] and working.slot[place] != NONE:
                _add_to_rho(work, working.slot[place], entries.value[entry])


@inlined
def _add_to_rho(work: Work, slot: int, factor: float) -> None:
    if factor != 0:
        basis = work.basis
        add_scaled(basis.rho, factor, basis.inverse[np.uintp(slot)], work.counts[0]["basis"])


@inlined
def _shortfall(value: float, low: float, high: float) -> float:
    return min(max(value, low), high) - value


@inlined
def find_broken_rows(program: Program, work: Work) -> int:
    """List them in the tree's candidates, and how far each must move in its ratios."""
    found = np.uintp(0)
    for row in upto(program.dense_rows):
        found += _list_if_broken(work, row, found)
    for index in upto(work.counts[0]["watched"]):
        found += _list_if_broken(work, np.uintp(work.working.watched[index]), found)
    return signed(found)


@inlined
def _list_if_broken(work: Work, row: Index, found: Index) -> np.uintp:
    bounds = work.working.row_bounds
    short = _shortfall(work.working.activity[row], bounds[0, row], bounds[1, row])
    work.tree.candidates[found], work.tree.ratios[found] = row, short
    return np.uintp(not abs(short) <= FEASIBILITY)


@inlined
def _steepest_edge(program: Program, work: Work) -> tuple[int, int, float]:
    """The basic column's slot or the row that is to leave, and how far it must move: 0 if none."""
    basis, working, counts = work.basis, work.working, work.counts[0]
    size, best_slot, distance, steepest = counts["basis"], NONE, 0.0, 0.0
    for slot in upto(size):
        place = working.place[basis.basic[slot]]
        short = _shortfall(working.x[place], working.low[place], working.high[place])
        if abs(short) > FEASIBILITY:
            steepness = short * short / squared_length(basis.inverse[slot], size)
            if steepness > steepest:
                best_slot, distance, steepest = signed(slot), short, steepness

    # A row's edge takes long to work out, so only the most promising, by its last length, is.
    first, short, promise = NONE, 0.0, steepest
    for index in upto(find_broken_rows(program, work)):
        row, by = work.tree.candidates[index], work.tree.ratios[index]
        if by * by > promise * basis.weight[row] and basis.slot_of_row[row] == NONE:
            first, short, promise = signed(row), by, by * by / basis.weight[row]
    if first != NONE:
        _follow_row(program, work, np.uint32(first))
        basis.weight[first] = 1.0 + squared_length(basis.rho, size)
        if short * short > steepest * basis.weight[first]:
            return NONE, first, short
    return best_slot, NONE, distance


@inlined
def find_gradient(program: Program, work: Work, slot: int, row: int) -> None:
    """Set the gradient for a basic column's slot, or else for a slack row whose rho is set."""
    gradient = work.working.gradient
    for place in upto(work.counts[0]["working"]):
        gradient[place] = 0.0
    if slot == NONE:
        _add_row(program, work, np.uint32(row), 1.0, gradient)
    else:
        follow_basic(work, slot)
    for tight in upto(work.counts[0]["basis"]):
        if abs(work.basis.rho[tight]) > ZERO:
            _add_row(program, work, work.basis.tight[tight], -work.basis.rho[tight], gradient)


@inlined
def ratio_test(work: Work, distance: float, room: float) -> tuple[int, float]:
    """Move the leaving variable this far, by the cheapest others first.

    Returns how many of the candidates swing to their other bound, with the entering one next in
    the list, and the fall in the objective. That is infinite if it would be more than `room`.
    A candidate is a working column's place, or a tight row's slot after all of those.
    """
    basis, working, counts = work.basis, work.working, work.counts[0]
    candidates, ratios, rates = work.tree.candidates, work.tree.ratios, work.tree.rates
    sign, left = (1.0 if distance > 0 else -1.0), abs(distance)
    columns, found = np.uintp(counts["working"]), np.uintp(0)
    for place in range(columns):
        candidates[found] = place
        found += np.uintp(sign * working.side[place] * working.gradient[place] > _LEAST_PIVOT)
    for index in range(found):
        place = candidates[index]
        rates[index] = abs(working.gradient[place])
        ratios[index] = abs(working.reduced[place]) / rates[index]
    for tight in upto(counts["basis"]):
        rate, row = sign * basis.side[tight] * basis.rho[tight], basis.tight[tight]
        if rate > _LEAST_PIVOT:
            candidates[found], ratios[found] = columns + tight, abs(basis.dual[tight]) / rate
            rates[found] = rate * (working.row_bounds[1, row] - working.row_bounds[0, row])
            found += np.uintp(1)

    spent = 0.0
    for swung in range(found):
        cheapest, ratio = swung, ratios[swung]
        for index in range(swung, found):
            cheaper = ratios[index] < ratio
            cheapest, ratio = (index if cheaper else cheapest), min(ratio, ratios[index])
        rate, fall = rates[cheapest], spent + left * ratio
        candidates[swung], candidates[cheapest] = candidates[cheapest], candidates[swung]
        ratios[cheapest], rates[cheapest] = ratios[swung], rates[swung]
        if fall > room:
            break
        if rate >= left - FEASIBILITY:
            return signed(swung), fall
        spent, left = spent + rate * ratio, left - rate
    return 0, inf


@inlined
def _pivot(program: Program, work: Work, slot: int, row: int, distance: float, swung: int) -> bool:
    basis, working, counts = work.basis, work.working, work.counts[0]
    columns, size = counts["working"], counts["basis"]
    for each in work.tree.candidates[:swung]:
        if each < columns:
            move(program, work, each, 1.0 if working.side[each] > 0 else 0.0)
            working.side[each] *= -1
        else:
            basis.side[each - columns] *= -1

    entering = work.tree.candidates[swung]
    if entering < columns:
        column, tight, pivot = signed(working.column[entering]), NONE, working.gradient[entering]
        step, working.side[entering] = working.reduced[entering] / pivot, 0.0
    else:
        column, tight, pivot = NONE, entering - columns, basis.rho[entering - columns]
        step = basis.dual[tight] / pivot
    add_scaled(working.reduced, -step, working.gradient, columns)
    add_scaled(basis.dual, -step, basis.rho, size)

    side = 1.0 if distance > 0 else -1.0
    if slot == NONE:
        fixed = working.row_bounds[0, row] == working.row_bounds[1, row]
        basis.dual[size], basis.side[size] = step, 0.0 if fixed else side
    else:
        place = working.place[basis.basic[slot]]
        low, high = working.low[place], working.high[place]
        working.reduced[place], working.side[place] = step, side * (high - low)
        move(program, work, place, low if distance > 0 else high)
    exchange(program, work, slot, row, column, tight, pivot)
    return bool(abs(pivot) >= _SAFE_PIVOT)


@separate
def optimize(program: Program, work: Work, cutoff: float, afresh: bool) -> int:
    """Solve the relaxation, or stop with NO_TEST once it is known to be below the cutoff.

    `afresh` is needed unless the only change since the last call is that columns were fixed.
    """
    counts = work.counts[0]
    if afresh:
        _make_dual_feasible(program, work)
    while True:
        settle(program, work)
        if counts["objective"] < cutoff:
            return NO_TEST
        slot, row, distance = _steepest_edge(program, work)
        if distance == 0:
            return FOUND
        counts["pivots_left"] -= 1
        if counts["pivots_left"] < 0 or counts["basis"] + 1 == len(work.basis.basic):
            return GAVE_UP
        find_gradient(program, work, slot, row)
        swung, fall = ratio_test(work, distance, counts["objective"] - cutoff)
        if fall == inf:
            return NO_TEST
        if not _pivot(program, work, slot, row, distance, swung):
            return GAVE_UP
