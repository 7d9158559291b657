"""The three steps as a session calls them from Python, on its one lane."""

import numpy as np

from itemcast.arrays import BoolArray, FloatArray
from itemcast.cat.compiled import steps
from itemcast.cat.compiled.draws import subkey
from itemcast.cat.compiled.estimation import standard_error
from itemcast.cat.compiled.jit import brief_entry_point, entry_point
from itemcast.cat.compiled.shadow import rule
from itemcast.cat.compiled.shadow.data import BARRED, Work
from itemcast.cat.compiled.state import GIVEN, ItemLists, Scratch, State
from itemcast.cat.compiled.steps import Tables

_LANE = np.uintp(0)


@brief_entry_point
def examinee_key(cohort_key: np.uint64, examinee: int) -> np.uint64:
    return subkey(cohort_key, examinee)


@brief_entry_point
def start(
    tables: Tables, state: State, key: np.uint64, prior: FloatArray, blocked: ItemLists
) -> tuple[float, float, bool]:
    """The first estimate, its standard error, and whether the items could be blocked."""
    steps.start(tables, state, _LANE, key, prior)
    sitting, allowed = state.sittings[_LANE], steps.block_items(tables, state, _LANE, blocked)
    return sitting["estimate"], standard_error(sitting["variance"]), allowed


@brief_entry_point
def next_item(tables: Tables, state: State, scratch: Scratch) -> int:
    """The engine has made sure that an item is left."""
    steps.next_item(tables, state, scratch, _LANE)
    return int(state.sittings[_LANE]["item"])


@brief_entry_point
def record(tables: Tables, state: State, scratch: Scratch, score: int) -> tuple[float, float, bool]:
    """The estimate, its standard error, and whether the test is over."""
    steps.record(tables, state, scratch, _LANE, score)
    sitting = state.sittings[_LANE]
    return sitting["estimate"], standard_error(sitting["variance"]), sitting["done"]


@brief_entry_point
def remove(tables: Tables, state: State, item: int, status: int) -> None:
    """Make an item unavailable without a search, because a stored session selected it."""
    steps.take_out(tables.items.tied_sets, state, _LANE, item, status)
    state.sittings[_LANE]["item"] = item
    if status == GIVEN:
        steps.remove_enemies(tables.enemies, tables.items.tied_sets, state, _LANE)


@brief_entry_point
def find_accepted(tables: Tables, key: np.uint64, out: BoolArray) -> None:
    """Which items k would accept, if they were selected for this examinee."""
    for item in range(len(out)):
        out[item] = steps.accepts(tables, key, item)


@entry_point
def first_shadow_test(
    shadow: rule.Shadow, work: Work, tables: Tables, state: State, scratch: Scratch
) -> bool:
    """Plan the test. False if the blocked items leave none."""
    return steps.plan_next(shadow, work, tables, state, scratch, _LANE)


@entry_point
def give_stored(
    shadow: rule.Shadow, work: Work, tables: Tables, state: State, scratch: Scratch, item: int
) -> bool:
    """Give an item that a stored session gave. False if no test could have."""
    column, counts = shadow.column[item], work.counts[0]
    if not steps.plan_next(shadow, work, tables, state, scratch, _LANE):
        return False
    if rule.best_free(shadow, work) != column:
        if work.columns.standing[column] == BARRED:
            return False
        rule.commit(shadow, work, column)
        counts["planned"] = counts["to_give"] = 0
        if not rule.plan(shadow, work, state.sittings[_LANE]["length"]):
            return False
    rule.give(shadow, work, column)
    return True
