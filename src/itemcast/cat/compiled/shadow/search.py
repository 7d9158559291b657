"""The best test, exactly: the relaxation, and then branch and bound on the few columns left."""

from math import inf

import numpy as np

from itemcast.cat.compiled.jit import Index, inlined, signed, upto
from itemcast.cat.compiled.jit.linking import separate
from itemcast.cat.compiled.shadow.basis import restore_basis, save_basis, saved_size
from itemcast.cat.compiled.shadow.data import (
    FEASIBILITY,
    FOUND,
    GAVE_UP,
    NO_TEST,
    NONE,
    NONE_KNOWN,
    OPTIMALITY,
    Program,
    Work,
)
from itemcast.cat.compiled.shadow.pricing import admit, price
from itemcast.cat.compiled.shadow.simplex import (
    find_broken_rows,
    find_gradient,
    move,
    optimize,
    ratio_test,
)

# These only decide speed. The first two are shares of the bound for each item of the test, and
# _JOINING is how many columns join the working ones at a time, for each item of the test.
_FIRST_WIDTH = 0.1
_FIRST_REACH = 0.07
_WIDENING = 2.0
_JOINING = 2.0
_MOST_TRIED = 8


@separate
def solve(program: Program, work: Work) -> int:
    """Replace the chosen columns with the best test, if that is worth more than `best`."""
    counts = work.counts[0]
    outcome, bound = _relax(program, work)
    if outcome == FOUND and bound > counts["best"] + OPTIMALITY:
        outcome = _deepen(program, work, bound)
    if outcome == GAVE_UP:
        return GAVE_UP
    return NO_TEST if counts["best"] == NONE_KNOWN else FOUND


@inlined
def _relax(program: Program, work: Work) -> tuple[int, float]:
    """Solve the relaxation on more and more columns, until no other could improve it."""
    counts = work.counts[0]
    bound, afresh = price(program, work), True
    width = _FIRST_WIDTH * max(counts["best"] if counts["best"] > 0 else bound, 1e-3)
    width /= counts["length"]
    wanted = int(_JOINING * counts["length"]) + 16
    while bound - counts["best"] > OPTIMALITY:
        gap = bound - counts["best"]
        admitted = admit(program, work, min(width, gap), wanted, afresh)
        outcome, afresh = optimize(program, work, counts["best"] - 1e-6, True), False
        if outcome == GAVE_UP or (outcome == NO_TEST and admitted >= gap):
            return outcome, bound
        if outcome == NO_TEST:
            width, wanted = width * _WIDENING, 2 * wanted
            continue
        whole = _is_whole(work)
        if whole and not _choose(program, work):
            return GAVE_UP, bound
        if whole and bound - counts["best"] <= admitted + OPTIMALITY:
            return FOUND, counts["best"]
        bound = price(program, work)
        if admitted >= gap or bound <= counts["objective"] + 10 * OPTIMALITY:
            break
        width *= 1.2
    return FOUND, bound


@inlined
def _deepen(program: Program, work: Work, bound: float) -> int:
    """Look for a test just below the bound, then further down, so as not to search far from it."""
    counts, root = work.counts[0], saved_size(work)
    save_basis(work, work.tree.bases)
    reach, floor = _FIRST_REACH * max(bound, 1e-3) / counts["length"], inf
    while floor > counts["best"]:
        floor = counts["best"] if bound - counts["best"] < 2 * reach else bound - reach
        admit(program, work, bound - floor + OPTIMALITY, 0, True)
        if not _branch_and_bound(program, work, floor, root):
            return GAVE_UP
        restore_basis(work, work.tree.bases)
        reach *= _WIDENING
    return FOUND


@separate
def _branch_and_bound(program: Program, work: Work, floor: float, saved_end: int) -> bool:
    """Depth first, among the tests above the floor. False if it had to give up."""
    counts, working, tree = work.counts[0], work.working, work.tree
    depth, afresh, counts["trail"] = 0, True, 0
    while True:
        cutoff = max(floor, counts["best"] + OPTIMALITY)
        outcome = optimize(program, work, cutoff, afresh)
        if outcome == GAVE_UP:
            return False
        value, near, objective = 0.0, inf, counts["objective"]
        place = 0
        if outcome == FOUND and _is_whole(work):
            if not _choose(program, work):
                return False
        elif outcome == FOUND:
            _fix_dear_columns(work, objective - cutoff)
            place, value, near, far = _best_branch(program, work, objective - cutoff)
            if far < inf:
                branch, begin = tree.branches[depth], saved_end
                if depth:
                    begin = tree.branches[depth - 1]["basis_end"]
                branch["place"], branch["value"], branch["bound"] = (
                    place,
                    1 - value,
                    objective - far,
                )
                branch["trail"], branch["basis"], branch["basis_end"] = counts["trail"], NONE, begin
                if begin + saved_size(work) <= len(tree.bases):
                    save_basis(work, tree.bases[begin:])
                    branch["basis"], branch["basis_end"] = begin, begin + saved_size(work)
                depth += 1

        afresh = near == inf
        if afresh:
            while depth and tree.branches[depth - 1]["bound"] < counts["best"] + OPTIMALITY:
                depth -= 1
            if depth == 0:
                return True
            depth -= 1
            branch = tree.branches[depth]
            for each in tree.trail[branch["trail"] : counts["trail"]]:
                working.low[each], working.high[each] = 0.0, 1.0
            counts["trail"], place, value = branch["trail"], branch["place"], branch["value"]
            if branch["basis"] != NONE:
                restore_basis(work, tree.bases[branch["basis"] :])
        _fix_with_followers(program, work, np.uint32(place), value)


@inlined
def _is_whole(work: Work) -> bool:
    for column in work.basis.basic[: work.counts[0]["basis"]]:
        if _fraction(work, work.working.place[column]) > FEASIBILITY:
            return False
    return True


@inlined
def _fraction(work: Work, place: Index) -> float:
    return float(min(work.working.x[place], 1.0 - work.working.x[place]))


@separate
def _choose(program: Program, work: Work) -> bool:
    """Take the working columns' x as the best test. False if rounding it spoils it."""
    counts, working, relaxed = work.counts[0], work.working, work.counts[0]["objective"]
    for column in work.basis.basic[: counts["basis"]]:
        place = working.place[column]
        move(program, work, place, 1.0 if working.x[place] > 0.5 else 0.0)
    if find_broken_rows(program, work):
        return False
    found = np.uintp(0)
    for place in upto(counts["working"]):
        work.columns.chosen[found] = working.column[place]
        found += np.uintp(working.x[place] > 0.5)
    counts["chosen"], counts["best"] = found, counts["objective"]
    return bool(abs(relaxed - counts["best"]) < 10 * OPTIMALITY)


@inlined
def _fix(work: Work, place: Index, value: float) -> None:
    working, counts = work.working, work.counts[0]
    working.low[place] = working.high[place] = value
    working.side[place], work.tree.trail[counts["trail"]] = 0.0, place
    counts["trail"] += 1


@inlined
def _fix_dear_columns(work: Work, room: float) -> None:
    working = work.working
    for place in upto(work.counts[0]["working"]):
        if -working.side[place] * working.reduced[place] > room:
            _fix(work, place, working.x[place])


@inlined
def _fix_with_followers(program: Program, work: Work, place: Index, value: float) -> None:
    """A passage left out takes its items along, and no best test skips a peer for a worse one."""
    working, columns, column = work.working, work.columns, work.working.column[place]
    items, sign = len(program.passage_of), 2 * value - 1
    for each in upto(work.counts[0]["working"]):
        other = working.column[each]
        if program.peers[other] == program.peers[column]:
            follows = other == column or (
                columns.ineligible[other] == columns.ineligible[column]
                and sign * (columns.value[other] - columns.value[column]) > 0
            )
        else:
            follows = (
                value == 0
                and other < items <= column
                and program.passage_of[other] == column - items
            )
        if follows and working.low[each] < working.high[each]:
            _fix(work, each, value)
            if working.slot[each] == NONE:
                move(program, work, each, value)


@inlined
def _best_branch(program: Program, work: Work, room: float) -> tuple[int, float, float, float]:
    """A fractional column's place, its more promising value, and the least fall either way.

    Passages go before items. Among those tried, the one whose first pivots cost most is best.
    """
    basis, working, size = work.basis, work.working, work.counts[0]["basis"]
    first, items = 0, len(program.passage_of)
    for column in basis.basic[:size]:
        if column >= items and _fraction(work, working.place[column]) > FEASIBILITY:
            first = items
    best, best_score, tried = (0, 0.0, inf, inf), -1.0, 0
    for slot in range(size):
        place = working.place[basis.basic[slot]]
        if basis.basic[slot] >= first and _fraction(work, place) > FEASIBILITY:
            find_gradient(program, work, slot, NONE)
            down = ratio_test(work, -working.x[place], room)[1]
            up = ratio_test(work, 1.0 - working.x[place], room)[1]
            score, tried = (down + 1e-3 * room) * (up + 1e-3 * room), tried + 1
            if score > best_score:
                best = (signed(place), 1.0 if up < down else 0.0, min(down, up), max(down, up))
                best_score = score
            if score == inf or tried == _MOST_TRIED:
                break
    return best
