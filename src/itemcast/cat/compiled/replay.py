"""Replays logged tests through the engine's own steps, giving the items that the log gives.

An available item that outranked the one given must have been rejected by exposure control. One that
tied with it may have been, and counts as unsure until it is given or surely outranks another.
"""

from math import inf
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from itemcast.arrays import BoolArray, FloatArray, IntArray
from itemcast.cat.compiled.estimation import standard_error
from itemcast.cat.compiled.jit import Index, entry_point, inlined
from itemcast.cat.compiled.outranking import (
    LANE,
    Allowance,
    Probes,
    clear_leader,
    estimate_error,
    gap_range,
    list_competitors,
    place_probes,
)
from itemcast.cat.compiled.scan import RANKED
from itemcast.cat.compiled.state import AVAILABLE, BY_LENGTH, ENEMY, GIVEN, REJECTED, Scratch, State
from itemcast.cat.compiled.steps import Tables, ending_of, record, remove_enemies, start, take_out

FOLLOWED, ENDED_EARLY, PASSED_OVER, RETURNED, REPEATED, ENEMY_GIVEN, WRONG_AREA, OVERRAN = range(8)
"""How a test's replay ended. From PASSED_OVER on, it broke the rule."""
ACCEPTED, SURELY_REJECTED, PERHAPS_REJECTED = range(3)
LEADER_MISSED, FIRST_OF_TIE = range(2)
OBSERVED, EXPECTED = range(2)

_FRESH, _UNSURE, _BLOCKED, _IN_THIS_TEST = range(4)
SITTINGS_BLOCKED = 10
_NO_ITEM = -1


class LoggedTests(NamedTuple):
    """The tests of a log. Sittings are numbered from its first, inside the date window or not."""

    first_row: IntArray
    items: NDArray[np.int32]
    previous: IntArray
    before_window: int
    scores: NDArray[np.int16]
    """From the window's first row."""
    priors: FloatArray
    """By sitting of the window: its examinee-specific prior. It has no columns if there is none."""


class ReplaySettings(NamedTuple):
    area: IntArray
    identical: IntArray
    """By item: its area in the ranking, and a number that identical items share."""
    curvature: FloatArray
    """By item: the greatest curvature of its log likelihood."""
    theta_range: FloatArray
    max_slope: float
    checks_picks: bool
    checks_stops: bool
    rejected_return: bool
    """Whether to replay a faulty engine, in which rejected items return at later positions."""
    certain: BoolArray
    """By item: whether exposure control never rejects it."""
    unseen: int
    """How many items may be blocked by earlier sittings that the log lacks."""


class Replayed(NamedTuple):
    """What the replay finds. The caller allocates it."""

    outcome: NDArray[np.uint8]
    row: IntArray
    other: IntArray
    """By test replayed: how it ended, at which of its rows, and any item passed over there."""
    draws: IntArray
    """By ACCEPTED, SURELY_REJECTED or PERHAPS_REJECTED, and then by item."""
    events: FloatArray
    """By LEADER_MISSED or FIRST_OF_TIE, and then by OBSERVED or EXPECTED."""
    latest: IntArray
    """By item, then by event: the last row of a test at which it was counted."""
    leader_events: FloatArray
    """By test replayed: its part of `events[LEADER_MISSED]`."""
    estimates: FloatArray
    """By test replayed and row, if it has room for rows: the estimate and its SE after that row."""
    marks: NDArray[np.uint8]
    marked: IntArray
    """Working space: what is unsure of each item, and which items have a mark."""

    @property
    def broken(self) -> BoolArray:
        return self.outcome >= PASSED_OVER

    def with_counts_of(self, other: "Replayed") -> "Replayed":
        return self._replace(draws=self.draws + other.draws, events=self.events + other.events)


@entry_point
def replay(
    tables: Tables,
    state: State,
    scratch: Scratch,
    probes: Probes,
    log: LoggedTests,
    settings: ReplaySettings,
    allowance: Allowance,
    sittings: IntArray,
    limits: IntArray,
    out: Replayed,
) -> None:
    """Replay the first `limits` rows of each of these sittings of the window."""
    rules, sitting, tied_sets = tables.rules, state.sittings[LANE], tables.items.tied_sets
    for index, number in enumerate(sittings):
        prior, first = log.priors[number], log.first_row[log.before_window + number]
        start(tables, state, LANE, np.uint64(0), prior)
        _mark_earlier(log, log.before_window + number, out)
        unseen = settings.unseen
        if unseen:
            for item in log.items[first : first + limits[index]]:
                _mark(out, item, _IN_THIS_TEST)
        prior_sd = prior[2] if len(prior) else rules.prior_sd
        curvature, error, outcome, row = 1 / prior_sd**2, allowance.at_start, FOLLOWED, 0
        missed, expected = out.events[LEADER_MISSED, OBSERVED], out.events[LEADER_MISSED, EXPECTED]
        while row < limits[index]:
            item = log.items[first + row]
            is_full = row == len(rules.group_at)
            if is_full or (settings.checks_stops and _ends(tables, state, error)):
                outcome = OVERRAN
            else:
                outcome, out.other[index], left = _check_pick(
                    tables, state, scratch, probes, settings, allowance, error, item, unseen, out
                )
                # An item that is passed over for one of a group stays, and is met again.
                unseen = left if rules.group_at[row] == 1 else unseen
            if outcome != FOLLOWED:
                break
            take_out(tied_sets, state, LANE, item, GIVEN)
            sitting["item"] = item
            remove_enemies(tables.enemies, tied_sets, state, LANE)
            score = log.scores[first + row - log.first_row[log.before_window]]
            previous, earlier_error = sitting["estimate"], error
            record(tables, state, scratch, LANE, max(score, 0))
            curvature, row = curvature + settings.curvature[item], row + 1
            off_centre, se = sitting["estimate"] - rules.prior_mean, sitting["variance"] ** 0.5
            error = estimate_error(allowance, off_centre, se, prior_sd, curvature)
            if abs(sitting["estimate"] - previous) + error + earlier_error > rules.max_step:
                # An estimate that max_step limits is as uncertain as the one before it.
                error = max(error, earlier_error)
            if out.estimates.shape[1]:
                running = state.running[LANE, 0]
                out.estimates[index, row - 1, 0] = running["estimate"]
                out.estimates[index, row - 1, 1] = standard_error(running["variance"])
        if outcome == FOLLOWED and row < len(rules.group_at) and not _ends(tables, state, -error):
            outcome = ENDED_EARLY
        out.outcome[index], out.row[index] = outcome, row
        out.leader_events[index, OBSERVED] = out.events[LEADER_MISSED, OBSERVED] - missed
        out.leader_events[index, EXPECTED] = out.events[LEADER_MISSED, EXPECTED] - expected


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
def _mark(out: Replayed, item: Index, mark: int) -> None:
    if out.marks[item] == _FRESH:
        out.marked[0] += 1
        out.marks[item], out.marked[out.marked[0]] = mark, item


@inlined
def _mark_earlier(log: LoggedTests, number: int, out: Replayed) -> None:
    """Clear all marks. An engine may keep the items of earlier sittings from a retaker."""
    for item in out.marked[1 : out.marked[0] + 1]:
        out.marks[item] = _FRESH
    out.marked[0] = 0
    for _ in range(SITTINGS_BLOCKED):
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
    settings: ReplaySettings,
    allowance: Allowance,
    error: float,
    given: Index,
    unseen: int,
    out: Replayed,
) -> tuple[int, int, int]:
    """Return FOLLOWED or how the pick broke the rule, any item passed over, and `unseen` left."""
    row, status = state.sittings[LANE]["length"], state.status[LANE, given]
    if status != AVAILABLE:
        broken = REPEATED if status == GIVEN else ENEMY_GIVEN if status == ENEMY else RETURNED
        return broken, _NO_ITEM, unseen
    areas, tier = tables.rules.areas_at[row], 0
    while areas[tier] != settings.area[given]:
        tier += 1
        if tier == len(areas):
            return WRONG_AREA, _NO_ITEM, unseen
    if not settings.checks_picks:
        return FOLLOWED, _NO_ITEM, unseen

    count = place_probes(tables, state, probes, error, settings.theta_range)
    slack = allowance.in_criterion
    if tables.scan.rule != RANKED:
        count, slack = 1, slack + settings.max_slope * error
    margin, room = 2 * tables.ranking.tolerance + slack, int(tables.rules.group_at[row])
    for each in range(tier + 1):
        # To borrow from a stratum, every item of those before it must have been rejected.
        reach = margin if each == tier else inf
        listed = list_competitors(tables, state, scratch, probes, count, areas[each], given, reach)
        if tier == 0:
            _count_leader(tables, state, probes, count, listed, margin, given, out)
            _count_first_of_tie(tables, state, given, out)
        for place in range(listed + (each == tier)):
            head, least, most = tables.items.tied_sets.head[given], 0.0, 0.0
            if place < listed:
                head = probes.heads[place]
                least, most = gap_range(probes, count, place)
            tied = place == listed or settings.identical[head] == settings.identical[given]
            tied |= slack == 0 and max(most, -least) <= tables.ranking.tolerance / 2
            in_order = tied and not tables.items.random_ties
            for member in _members(tables, head):
                item = tables.items.tied_sets.members[member]
                if state.status[LANE, item] != AVAILABLE or item == given:
                    continue
                if each < tier or least > margin or (in_order and item < given):
                    if settings.certain[item] and out.marks[item] != _BLOCKED:
                        if unseen and out.marks[item] != _IN_THIS_TEST:
                            unseen -= 1
                        else:
                            room -= 1
                    if room == 0:
                        return PASSED_OVER, int(item), unseen
                    if tables.rules.group_at[row] == 1 and not settings.rejected_return:
                        _reject(tables, state, item, out)
                elif not in_order and tables.k[item] < 1 and out.marks[item] != _UNSURE:
                    _mark_unsure(item, out)
    out.draws[PERHAPS_REJECTED, given] -= out.marks[given] == _UNSURE
    out.draws[ACCEPTED, given] += 1
    out.latest[given] = row
    return FOLLOWED, _NO_ITEM, unseen


@inlined
def _members(tables: Tables, head: Index) -> range:
    tied_sets = tables.items.tied_sets
    return range(tied_sets.start[head], tied_sets.start[head] + tied_sets.size[head])


@inlined
def _mark_unsure(item: Index, out: Replayed) -> None:
    out.draws[PERHAPS_REJECTED, item] += 1
    _mark(out, item, _UNSURE)


@inlined
def _reject(tables: Tables, state: State, item: Index, out: Replayed) -> None:
    out.draws[PERHAPS_REJECTED, item] -= out.marks[item] == _UNSURE
    out.draws[PERHAPS_REJECTED if out.marks[item] == _BLOCKED else SURELY_REJECTED, item] += 1
    out.latest[item] = state.sittings[LANE]["length"]
    take_out(tables.items.tied_sets, state, LANE, item, REJECTED)


@inlined
def _count_leader(
    tables: Tables,
    state: State,
    probes: Probes,
    count: int,
    listed: int,
    margin: float,
    given: Index,
    out: Replayed,
) -> None:
    """A set of identical items that clearly leads is missed with probability Π (1 − k) or more.

    That holds whatever went unseen before, so it shows an ignored k even where all items tie.
    """
    leader = clear_leader(probes, count, listed, margin)
    if leader < 0:
        return
    head = probes.heads[leader] if leader < listed else tables.items.tied_sets.head[given]
    chance = 1.0
    for member in _members(tables, head):
        item = tables.items.tied_sets.members[member]
        if state.status[LANE, item] == AVAILABLE:
            if out.marks[item] == _BLOCKED:
                return
            chance *= 1 - tables.k[item]
    _count_event(state, LEADER_MISSED, leader < listed, chance, out)


@inlined
def _count_first_of_tie(tables: Tables, state: State, given: Index, out: Replayed) -> None:
    """Under random ties, untried identical items of one k are equally likely to be given."""
    head = tables.items.tied_sets.head[given]
    size = state.left_in_set[LANE, head]
    if not tables.items.random_ties or size < 2:
        return
    is_first = True
    for member in _members(tables, head):
        item = tables.items.tied_sets.members[member]
        if state.status[LANE, item] == AVAILABLE:
            if out.marks[item] != _FRESH or tables.k[item] != tables.k[given]:
                return
            is_first &= item >= given
    _count_event(state, FIRST_OF_TIE, is_first, 1 / size, out)


@inlined
def _count_event(state: State, event: int, happened: bool, chance: float, out: Replayed) -> None:
    if chance:
        out.events[event, OBSERVED] += happened
        out.events[event, EXPECTED] += chance
        out.latest[len(out.marks) + event] = state.sittings[LANE]["length"]
