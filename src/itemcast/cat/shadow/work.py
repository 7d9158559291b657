"""The solver's working space for one examinee at a time."""

import numpy as np

from itemcast.cat.compiled.shadow.data import (
    BRANCH,
    COUNTS,
    NONE,
    Basis,
    Columns,
    Program,
    Tree,
    Work,
    Working,
)

_LARGEST_BASIS = 1000
"""A solve that needs more tight rows goes to HiGHS."""
_SAVED_BASES = 8
"""Of the largest size. Branches further down start from the basis at hand."""


def new_work(program: Program, top_score: int) -> Work:
    columns, rows = len(program.pattern), program.row_bounds.shape[1]
    items, places = len(program.passage_of), columns + 1
    slots = (min(rows, columns, _LARGEST_BASIS) + 2) | 1

    def floats(*shape: int) -> np.ndarray:
        return np.zeros(shape)

    def listed(size: int) -> np.ndarray:
        return np.zeros(size, np.uint32)

    return Work(
        counts=np.zeros(1, COUNTS),
        columns=Columns(
            value=floats(columns),
            ineligible=floats(columns),
            standing=np.zeros(columns, np.uint8),
            shut=floats(columns),
            loss=floats(columns),
            held=listed(places),
            chosen=listed(places),
        ),
        working=Working(
            column=listed(places),
            place=np.full(columns, columns, np.uint32),
            low=floats(places),
            high=floats(places),
            x=floats(places),
            reduced=floats(places),
            side=floats(places),
            slot=np.full(places, NONE, np.int32),
            gradient=floats(places),
            packed=floats(program.dense_rows, places),
            packed_count=listed(program.dense_rows),
            watched=listed(rows + 1),
            touch=np.zeros(rows, np.uint8),
            row_bounds=program.row_bounds.copy(),
            activity=floats(rows),
        ),
        basis=Basis(
            basic=listed(slots),
            tight=listed(slots),
            inverse=floats(slots, slots),
            slot_of_row=np.full(rows, NONE, np.int32),
            dual=floats(slots),
            side=floats(slots),
            rho=floats(slots),
            spike=floats(slots),
            prices=floats(program.patterns.shape[1]),
            weight=floats(rows),
        ),
        tree=Tree(
            branches=np.empty(places, BRANCH),
            trail=listed(places),
            bases=np.empty(_SAVED_BASES * (slots + 1) ** 2),
            candidates=listed(2 * places + rows),
            ratios=floats(places + rows),
            rates=floats(places + rows),
        ),
        held_in=np.zeros(columns - items, np.int32),
        given=np.zeros(items, bool),
        tie_terms=floats(items),
        scratch=floats(2, top_score + 1),
    )
