"""Logged tests, retraced through the engine's own steps, with the items that the log gives.

An available item that outranked the one given must have been rejected. One that only may have is
unsure, until it is given or surely outranks another.
"""

from math import inf
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from itemcast.arrays import FloatArray, IntArray
from itemcast.cat.compiled.estimation import standard_error
from itemcast.cat.compiled.jit import Index, entry_point, inlined
from itemcast.cat.compiled.outranking import (
    LANE,
    Allowance,
    Probes,
    clear_leader,
    estimate_error,
    gap_range,
    list_rivals,
    place_probes,
)
from itemcast.cat.compiled.scan import RANKED
from itemcast.cat.compiled.state import AVAILABLE, BY_LENGTH, ENEMY, GIVEN, REJECTED, Scratch, State
from itemcast.cat.compiled.steps import Tables, ending_of, record, remove_enemies, start, take_out

WHOLE, SHORT, PASSED_OVER, RETURNED, REPEATED, ENEMY_GIVEN, WRONG_AREA, OVERRAN = range(8)
"""How a test's replay ended. From PASSED_OVER on, it broke the rule."""
ACCEPTED, SURELY_REJECTED, PERHAPS_REJECTED = range(3)
LEADER_MISSED, FIRST_TWIN = range(2)
OBSERVED, EXPECTED = range(2)

_FRESH, _UNSURE, _BLOCKED = range(3)
_SITTINGS_BLOCKED = 10
_NO_ITEM = -1


class Logged(NamedTuple):
    """Tests in a log. Sittings are numbered from its first, inside the window or not."""

    first_row: IntArray
    items: NDArray[np.int32]
    previous: IntArray
    before_window: int
    scores: NDArray[np.int16]
    """From the window's first row."""
    starts: FloatArray
    """By sitting of the window, with no columns if all start alike."""


class Traits(NamedTuple):
    area: IntArray
    identical: IntArray
    bend: FloatArray
    """By item: the ranking's area, a number that identical items share, and its most curvature."""
    ends: FloatArray
    steepest: float
    checks_picks: bool
    checks_stops: bool
    lets_return: bool
    """For the engine that lets rejected items return."""


class Findings(NamedTuple):
    outcome: NDArray[np.uint8]
    row: IntArray
    other: IntArray
    """By test replayed: how it ended, at which of its rows, and any item passed over there."""
    draws: IntArray
    """By kind of draw, and item."""
    events: FloatArray
    """By LEADER_MISSED or FIRST_TWIN, then OBSERVED or EXPECTED."""
    latest: IntArray
    """By item, then by event: the last row of a test at which it was counted."""
    leads: FloatArray
    """By test replayed: its own part of `events[LEADER_MISSED]`."""
    trail: FloatArray
    """By test replayed and row, if it has room for rows: the estimate and its SE after it."""
    marks: NDArray[np.uint8]
    marked: IntArray
    """Working space: what is unsure of each item, and which items have a mark."""


@entry_point
def replay(
    tables: Tables,
    state: State,
    scratch: Scratch,
    probes: Probes,
    log: Logged,
    traits: Traits,
    allowance: Allowance,
    sittings: IntArray,
    limits: IntArray,
    out: Findings,
) -> None:
    """Replay the first `limits` rows of each of these sittings of the window."""
    rules, sitting, twins = tables.rules, state.sittings[LANE], tables.items.twins
    for index, number in enumerate(sittings):
        own, first = log.starts[number], log.first_row[log.before_window + number]
        start(tables, state, LANE, np.uint64(0), own)
        _mark_earlier(log, log.before_window + number, out)
        prior_sd = own[2] if len(own) else rules.prior_sd
        bend, error, outcome, row = 1 / prior_sd**2, allowance.at_start, WHOLE, 0
        missed, due = out.events[LEADER_MISSED, OBSERVED], out.events[LEADER_MISSED, EXPECTED]
        while row < limits[index]:
            item = log.items[first + row]
            if row == len(rules.group_at) or (traits.checks_stops and _ends(tables, state, error)):
                outcome = OVERRAN
            else:
                outcome, out.other[index] = _check_pick(
                    tables, state, scratch, probes, traits, allowance, error, item, out
                )
            if outcome != WHOLE:
                break
            take_out(twins, state, LANE, item, GIVEN)
            sitting["item"] = item
            remove_enemies(tables.enemies, twins, state, LANE)
            score = log.scores[first + row - log.first_row[log.before_window]]
            previous, earlier_error = sitting["estimate"], error
            record(tables, state, scratch, LANE, max(score, 0))
            bend, row = bend + traits.bend[item], row + 1
            off_centre, se = sitting["estimate"] - rules.prior_mean, sitting["variance"] ** 0.5
            error = estimate_error(allowance, off_centre, se, prior_sd, bend)
            if abs(sitting["estimate"] - previous) + error + earlier_error > rules.max_step:
                # An estimate that the step holds back is as unsure as the one that it left.
                error = max(error, earlier_error)
            if out.trail.shape[1]:
                running = state.running[LANE, 0]
                out.trail[index, row - 1, 0] = running["estimate"]
                out.trail[index, row - 1, 1] = standard_error(running["variance"])
        if outcome == WHOLE and row < len(rules.group_at) and not _ends(tables, state, -error):
            outcome = SHORT
        out.outcome[index], out.row[index] = outcome, row
        out.leads[index, OBSERVED] = out.events[LEADER_MISSED, OBSERVED] - missed
        out.leads[index, EXPECTED] = out.events[LEADER_MISSED, EXPECTED] - due


@inlined
def _ends(tables: Tables, state: State, error: float) -> bool:
    """Whether the stopping rule is surely met or, for a negative error, whether it may be."""
    rules, sitting, running = tables.rules, state.sittings[LANE], state.running[LANE, 0]
    if sitting["length"] < rules.min_length:
        return False
    variance = max(standard_error(running["variance"]) + 2 * error, 0.0) ** 2
    below = ending_of(rules, running["estimate"] - error, variance) != BY_LENGTH
    above = ending_of(rules, running["estimate"] + error, variance) != BY_LENGTH
    return (below and above) if error > 0 else (below or above)


@inlined
def _mark(out: Findings, item: Index, mark: int) -> None:
    if out.marks[item] == _FRESH:
        out.marked[0] += 1
        out.marks[item], out.marked[out.marked[0]] = mark, item


@inlined
def _mark_earlier(log: Logged, number: int, out: Findings) -> None:
    """Clear all marks. An engine may keep the items of earlier sittings from a retaker."""
    for item in out.marked[1 : out.marked[0] + 1]:
        out.marks[item] = _FRESH
    out.marked[0] = 0
    for _ in range(_SITTINGS_BLOCKED):
        number = log.previous[number]
        if number < 0:
            break
        for item in log.items[log.first_row[number] : log.first_row[number + 1]]:
            _mark(out, item, _BLOCKED)


@inlined
def _check_pick(
    tables: Tables,
    state: State,
    scratch: Scratch,
    probes: Probes,
    traits: Traits,
    allowance: Allowance,
    error: float,
    given: Index,
    out: Findings,
) -> tuple[int, int]:
    """WHOLE or a break, and any item passed over."""
    row, status = state.sittings[LANE]["length"], state.status[LANE, given]
    if status != AVAILABLE:
        broken = REPEATED if status == GIVEN else ENEMY_GIVEN if status == ENEMY else RETURNED
        return broken, _NO_ITEM
    areas, tier = tables.rules.areas_at[row], 0
    while areas[tier] != traits.area[given]:
        tier += 1
        if tier == len(areas):
            return WRONG_AREA, _NO_ITEM
    if not traits.checks_picks:
        return WHOLE, _NO_ITEM

    count, slack = place_probes(tables, state, probes, error, traits.ends), allowance.in_criterion
    if tables.scan.rule != RANKED:
        count, slack = 1, slack + traits.steepest * error
    margin, room = 2 * tables.ranking.tolerance + slack, int(tables.rules.group_at[row])
    for each in range(tier + 1):
        # To borrow from a stratum, every item of those before it must have been rejected.
        reach = margin if each == tier else inf
        listed = list_rivals(tables, state, scratch, probes, count, areas[each], given, reach)
        if tier == 0:
            _count_leader(tables, state, probes, count, listed, margin, given, out)
            _count_first_twin(tables, state, given, out)
        for place in range(listed + (each == tier)):
            head, least, most = tables.items.twins.head[given], 0.0, 0.0
            if place < listed:
                head = probes.heads[place]
                least, most = gap_range(probes, count, place)
            tied = place == listed or traits.identical[head] == traits.identical[given]
            tied |= slack == 0 and max(most, -least) <= tables.ranking.tolerance / 2
            in_order = tied and not tables.items.random_ties
            for member in _members(tables, head):
                item = tables.items.twins.members[member]
                if state.status[LANE, item] != AVAILABLE or item == given:
                    continue
                if each < tier or least > margin or (in_order and item < given):
                    room -= tables.k[item] == 1 and out.marks[item] != _BLOCKED
                    if room == 0:
                        return PASSED_OVER, int(item)
                    if tables.rules.group_at[row] == 1 and not traits.lets_return:
                        _reject(tables, state, item, out)
                elif not in_order and tables.k[item] < 1 and out.marks[item] != _UNSURE:
                    _suspect(item, out)
    out.draws[PERHAPS_REJECTED, given] -= out.marks[given] == _UNSURE
    out.draws[ACCEPTED, given] += 1
    out.latest[given] = row
    return WHOLE, _NO_ITEM


@inlined
def _members(tables: Tables, head: Index) -> range:
    twins = tables.items.twins
    return range(twins.start[head], twins.start[head] + twins.size[head])


@inlined
def _suspect(item: Index, out: Findings) -> None:
    out.draws[PERHAPS_REJECTED, item] += 1
    _mark(out, item, _UNSURE)


@inlined
def _reject(tables: Tables, state: State, item: Index, out: Findings) -> None:
    out.draws[PERHAPS_REJECTED, item] -= out.marks[item] == _UNSURE
    out.draws[PERHAPS_REJECTED if out.marks[item] == _BLOCKED else SURELY_REJECTED, item] += 1
    out.latest[item] = state.sittings[LANE]["length"]
    take_out(tables.items.twins, state, LANE, item, REJECTED)


@inlined
def _count_leader(
    tables: Tables,
    state: State,
    probes: Probes,
    count: int,
    listed: int,
    margin: float,
    given: Index,
    out: Findings,
) -> None:
    """A set of twins that clearly leads is missed with chance Π (1 − k) at least.

    That holds whatever went unseen before, so it shows an ignored k even where all items tie.
    """
    leader = clear_leader(probes, count, listed, margin)
    if leader < 0:
        return
    head = probes.heads[leader] if leader < listed else tables.items.twins.head[given]
    chance = 1.0
    for member in _members(tables, head):
        item = tables.items.twins.members[member]
        if state.status[LANE, item] == AVAILABLE:
            chance *= 1 - tables.k[item]
    _count_event(state, LEADER_MISSED, leader < listed, chance, out)


@inlined
def _count_first_twin(tables: Tables, state: State, given: Index, out: Findings) -> None:
    """Under random ties, fresh twins of one k are equally likely to be the one given."""
    head = tables.items.twins.head[given]
    size = state.twins_left[LANE, head]
    if not tables.items.random_ties or size < 2:
        return
    is_first = True
    for member in _members(tables, head):
        item = tables.items.twins.members[member]
        if state.status[LANE, item] == AVAILABLE:
            if out.marks[item] != _FRESH or tables.k[item] != tables.k[given]:
                return
            is_first &= item >= given
    _count_event(state, FIRST_TWIN, is_first, 1 / size, out)


@inlined
def _count_event(state: State, event: int, happened: bool, chance: float, out: Findings) -> None:
    if chance:
        out.events[event, OBSERVED] += happened
        out.events[event, EXPECTED] += chance
        out.latest[len(out.marks) + event] = state.sittings[LANE]["length"]
