"""A blueprint as a mixed-integer program in HiGHS, solved to the exact optimum."""

import highspy
import numpy as np
from scipy.sparse import csr_array, vstack

from itemcast.arrays import BoolArray, FloatArray
from itemcast.blueprint.assemble import Row, stack
from itemcast.blueprint.model import STAND_ALONE, TOLERANCE, Blueprint, Kind, Rows
from itemcast.errors import ItemcastError

NO_CONSTRAINT = -1
"""The `constraint` of a row that holds whatever the user wrote."""

_OPTIONS = {
    "output_flag": False,
    "threads": 1,
    "mip_rel_gap": 0.0,
    "mip_abs_gap": 0.0,
    "mip_feasibility_tolerance": TOLERANCE,
    "primal_feasibility_tolerance": TOLERANCE,
    "dual_feasibility_tolerance": TOLERANCE,
}
_Status = highspy.HighsModelStatus


class Undecided(ItemcastError):
    """HiGHS stopped with neither a test nor a proof that there is none."""


class HighsModel:
    """One blueprint, for any number of solves. Each thread needs its own."""

    def __init__(self, blueprint: Blueprint) -> None:
        self.blueprint = blueprint
        self.rows = all_rows(blueprint)
        self.highs = linear_program(self.rows, blueprint.lower, blueprint.upper)
        self._variables = np.arange(blueprint.variable_count, dtype=np.int32)
        whole = np.ones(blueprint.variable_count, np.uint8)
        self.highs.changeColsIntegrality(len(whole), self._variables, whole)

    def best_test(
        self,
        objective: FloatArray,
        lower: FloatArray | None = None,
        upper: FloatArray | None = None,
        lengths: tuple[int, int] | None = None,
    ) -> BoolArray | None:
        """The variables of the test with the largest objective, or None if there is no test.

        Each array covers the items, or all the variables. `lower` and `upper` tighten the
        blueprint's bounds, and `lengths` replaces its own, for this solve only.
        """
        blueprint, highs, count = self.blueprint, self.highs, len(self._variables)
        lower = np.maximum(blueprint.lower, self._padded(lower, 0))
        upper = np.minimum(blueprint.upper, self._padded(upper, 1))
        if (lower > upper).any():
            return None
        # With no start from the last solve, the answer depends on the arguments alone.
        highs.clearSolver()
        highs.changeColsCost(count, self._variables, -self._padded(objective, 0))
        highs.changeColsBounds(count, self._variables, lower, upper)
        highs.changeRowBounds(0, *(lengths or (blueprint.min_length, blueprint.max_length)))
        return np.array(highs.getSolution().col_value) > 0.5 if solve(highs) else None

    def any_test(
        self, seconds: float, upper: FloatArray | None = None, leaning: FloatArray | None = None
    ) -> BoolArray | None:
        """The first test that the search for a large `leaning` comes to, or None if none exists."""
        self.highs.setOptionValue("mip_max_improving_sols", 1)
        self.highs.setOptionValue("time_limit", seconds)
        try:
            return self.best_test(self._padded(leaning, 0), upper=upper)
        finally:
            self.highs.setOptionValue("mip_max_improving_sols", highspy.kHighsIInf)
            self.highs.setOptionValue("time_limit", np.inf)

    def _padded(self, values: FloatArray | None, otherwise: float) -> FloatArray:
        padded = np.full(len(self._variables), otherwise, float)
        if values is not None:
            padded[: len(values)] = values
        return padded


def solve(highs: highspy.Highs) -> bool:
    """Whether the program has a solution, which `highs` then holds."""
    # A thread's first solve fixes its count of workers, and HiGHS refuses any solve with another.
    # So the caller's own solves and ours each start afresh. Other threads are not affected.
    highs.resetGlobalScheduler(True)
    try:
        outcome = highs.run()
    finally:
        highs.resetGlobalScheduler(True)
    status = highs.getModelStatus()
    if outcome == highspy.HighsStatus.kError:
        raise ItemcastError(
            f"the solver, HiGHS {highs.version()}, failed on this blueprint "
            f"({highs.modelStatusToString(status).lower()}). Check its sums and means for extreme "
            "values, or install the version of highspy that itemcast's constraints.txt names."
        )
    if status in (_Status.kInfeasible, _Status.kUnboundedOrInfeasible):
        return False
    if status not in (_Status.kOptimal, _Status.kSolutionLimit):
        raise Undecided(
            "the solver could neither find a test that meets the blueprint nor rule one out "
            f"({highs.modelStatusToString(status).lower()}). Widen the tightest sums and means."
        )
    return True


def linear_program(rows: Rows, lower: FloatArray, upper: FloatArray) -> highspy.Highs:
    """Continuous variables within these rows and bounds, with no objective yet."""
    highs = highspy.Highs()
    for option, value in _OPTIONS.items():
        highs.setOptionValue(option, value)
    highs.addVars(len(lower), lower, upper)
    matrix = rows.matrix
    starts, variables = matrix.indptr[:-1].astype(np.int32), matrix.indices.astype(np.int32)
    highs.addRows(len(rows), rows.lower, rows.upper, matrix.nnz, starts, variables, matrix.data)
    return highs


def all_rows(blueprint: Blueprint) -> Rows:
    """The length, then the general rows, the enemies, and what ties items to their passages."""
    items, width = blueprint.item_count, blueprint.variable_count
    length_from, size_from = NO_CONSTRAINT, np.full(len(blueprint.passages), NO_CONSTRAINT)
    for place, each in enumerate(blueprint.constraints):
        if each.kind is Kind.LENGTH:
            length_from = place
        elif each.kind is Kind.PER_PASSAGE:
            size_from[each.groups[0]] = place
    length = Row(np.arange(items), np.ones(items), blueprint.min_length, blueprint.max_length)
    sizes = []
    for passage, place in enumerate(size_from):
        members = np.flatnonzero(blueprint.passages.of_item == passage)
        variables, ones = np.append(members, items + passage), np.ones(len(members))
        fewest, most = blueprint.passage_min[passage], blueprint.passage_max[passage]
        sizes.append((place, Row(variables, np.append(ones, -fewest), 0, np.inf)))
        sizes.append((place, Row(variables, np.append(ones, -most), -np.inf, 0)))
    return join(
        stack([(length_from, length)], width),
        blueprint.rows,
        blueprint.enemies,
        stack(sizes, width),
        _items_within_passages(blueprint),
    )


def join(*parts: Rows) -> Rows:
    return Rows(
        vstack([part.matrix for part in parts], format="csr"),
        np.concatenate([part.lower for part in parts]),
        np.concatenate([part.upper for part in parts]),
        np.concatenate([part.constraint for part in parts]),
    )


def _items_within_passages(blueprint: Blueprint) -> Rows:
    """x_i ≤ z_s follows from the sizes for whole numbers, but makes the relaxation far tighter."""
    members = np.flatnonzero(blueprint.passages.of_item != STAND_ALONE)
    count = len(members)
    pairs = np.column_stack([members, blueprint.item_count + blueprint.passages.of_item[members]])
    matrix = csr_array(
        (np.tile([1.0, -1.0], count), pairs.ravel(), 2 * np.arange(count + 1)),
        shape=(count, blueprint.variable_count),
    )
    return Rows(matrix, np.full(count, -np.inf), np.zeros(count), np.full(count, NO_CONSTRAINT))
