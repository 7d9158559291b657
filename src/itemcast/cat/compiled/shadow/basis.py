"""The inverse of the basis, which grows and shrinks as rows become tight and slack."""

import numpy as np

from itemcast.arrays import FloatArray
from itemcast.cat.compiled.jit import inlined, reordering, upto
from itemcast.cat.compiled.shadow.data import ALLOWANCE_ROW, NONE, Program, Work

ZERO = 1e-13
"""Anything smaller is rounding."""


@inlined
def add_scaled(out: FloatArray, factor: float, vector: FloatArray, count: int) -> None:
    for index in upto(count):
        out[index] += factor * vector[index]


@reordering
def squared_length(vector: FloatArray, count: int) -> float:
    total = 0.0
    for index in upto(count):
        total += vector[index] * vector[index]
    return total


@inlined
def find_duals(work: Work) -> None:
    basis, size = work.basis, work.counts[0]["basis"]
    for tight in upto(size):
        basis.dual[tight] = 0.0
    for slot in upto(size):
        add_scaled(basis.dual, work.columns.value[basis.basic[slot]], basis.inverse[slot], size)


@inlined
def follow_basic(work: Work, slot: int) -> None:
    """Set rho for a basic column."""
    for tight in upto(work.counts[0]["basis"]):
        work.basis.rho[tight] = work.basis.inverse[np.uintp(slot), tight]


@inlined
def find_spike(program: Program, work: Work, column: int, tight: int) -> None:
    """For an entering column, or if that is NONE, for a tight row that is about to go slack."""
    basis, size, entries = work.basis, work.counts[0]["basis"], program.by_column
    for slot in upto(size):
        basis.spike[slot] = 0.0
    if column == NONE:
        add_to_spike(work, tight, 1.0)
        return
    add_to_spike(work, basis.slot_of_row[ALLOWANCE_ROW], -work.columns.ineligible[column])
    for entry in range(entries.start[column], entries.start[column + 1]):
        add_to_spike(work, basis.slot_of_row[entries.other[entry]], -entries.value[entry])


@inlined
def add_to_spike(work: Work, tight: int, factor: float) -> None:
    if tight != NONE and abs(factor) > ZERO:
        for slot in upto(work.counts[0]["basis"]):
            work.basis.spike[slot] += factor * work.basis.inverse[slot, np.uintp(tight)]


@inlined
def exchange(
    program: Program, work: Work, slot: int, row: int, column: int, tight: int, pivot: float
) -> None:
    """A basic column's `slot`, or else a slack `row`, leaves. A `column` or a `tight` row enters.

    One of each pair is NONE, and rho is that of the one leaving.
    """
    basis, working, counts = work.basis, work.working, work.counts[0]
    inverse, rho, size = basis.inverse, basis.rho, counts["basis"]
    find_spike(program, work, column, tight)
    counts["priced"] = False
    width, last, scale = size, size - 1, 1.0 / pivot
    if slot == NONE:
        rho[size], basis.tight[size], basis.slot_of_row[row] = -1.0, row, size
        for each in upto(size):
            inverse[each, np.uintp(size)] = 0.0
        width += 1
    else:
        working.slot[working.place[basis.basic[slot]]] = NONE
    for each in upto(size):
        if abs(basis.spike[each]) > ZERO:
            add_scaled(inverse[each], -basis.spike[each] * scale, rho, width)

    if column != NONE:
        slot = size if slot == NONE else slot
        basis.basic[slot], working.slot[working.place[column]] = column, slot
        for other in upto(width):
            inverse[np.uintp(slot), other] = -scale * rho[other]
        counts["basis"] = width
        return
    if slot not in (NONE, last):
        basis.basic[slot], working.slot[working.place[basis.basic[last]]] = basis.basic[last], slot
        for other in upto(width):
            inverse[np.uintp(slot), other] = inverse[np.uintp(last), other]
    last = width - 1
    basis.slot_of_row[basis.tight[last]] = tight
    basis.slot_of_row[basis.tight[tight]] = NONE
    basis.tight[tight] = basis.tight[last]
    basis.dual[tight], basis.side[tight] = basis.dual[last], basis.side[last]
    for each in upto(last):
        inverse[each, np.uintp(tight)] = inverse[each, np.uintp(last)]
    counts["basis"] = last


@inlined
def clear_basis(work: Work) -> None:
    basis, working = work.basis, work.working
    for slot in upto(work.counts[0]["basis"]):
        basis.slot_of_row[basis.tight[slot]] = NONE
        working.slot[working.place[basis.basic[slot]]] = NONE
    work.counts[0]["basis"] = work.counts[0]["priced"] = 0


@inlined
def saved_size(work: Work) -> int:
    return int((work.counts[0]["basis"] + 1) ** 2)


@inlined
def save_basis(work: Work, out: FloatArray) -> None:
    """Its size, then for each slot its column, its row and its part of the inverse."""
    basis, size = work.basis, work.counts[0]["basis"]
    out[0] = size
    for slot in range(size):
        line = out[1 + slot * (size + 2) :]
        line[size], line[size + 1] = basis.basic[slot], basis.tight[slot]
        for tight in upto(size):
            line[tight] = basis.inverse[np.uintp(slot), tight]


@inlined
def restore_basis(work: Work, saved: FloatArray) -> None:
    clear_basis(work)
    basis, working, size = work.basis, work.working, int(saved[0])
    work.counts[0]["basis"] = size
    for slot in range(size):
        line = saved[1 + slot * (size + 2) :]
        basis.basic[slot], basis.tight[slot] = int(line[size]), int(line[size + 1])
        basis.slot_of_row[basis.tight[slot]] = slot
        working.slot[working.place[basis.basic[slot]]] = slot
        for tight in upto(size):
            basis.inverse[np.uintp(slot), tight] = line[tight]
