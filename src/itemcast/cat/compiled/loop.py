"""The adaptive test itself, for one block of examinees."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from itemcast.bank.model import Floats
from itemcast.cat.compiled.estimation import (
    POSTERIOR_MEAN,
    Estimator,
    Singles,
    standard_error,
    update_mean,
    update_mode,
)
from itemcast.cat.compiled.items import draw_score
from itemcast.cat.compiled.jit import entry_point, inlined
from itemcast.cat.compiled.selection import Indices, Ranking, best_available

Counts = NDArray[np.int64]

LANES = 16
"""Examinees who sit the test in step, so that one's arithmetic fills another's waits."""

FINISHED, RANKING_TOO_SHALLOW, RAN_OUT = range(3)


class Rules(NamedTuple):
    first_estimate: float
    min_length: int
    stop_variance: float
    area_at: Counts
    """The content area of each position."""
    group_at: Counts
    """How many of the best items each position draws among."""


class Workspace(NamedTuple):
    gone: Indices
    """By lane and item: the current stamp if the item is gone, so nothing needs clearing."""
    drawn: Counts
    """By lane and content area."""
    totals: Singles
    factor: Floats
    item: NDArray[np.uint32]
    row: NDArray[np.uint32]
    live: NDArray[np.uint32]
    group: Indices
    curves: Floats
    slopes: Singles


class Outcome(NamedTuple):
    selected: Counts
    given: Counts
    estimates: Floats
    lengths: Counts
    steps: Floats
    """By traced examinee and position: item, score, estimate and standard error."""
    rejected_at: Indices
    """By traced examinee and item: the position, from 1, at which it was drawn but not given."""


@inlined
def _uniform(state: np.uint64) -> tuple[float, np.uint64]:
    """A draw from (0, 1] by SplitMix64 (Steele, Lea & Flood, 2014), and the next state."""
    state += np.uint64(0x9E3779B97F4A7C15)
    bits = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    bits ^= bits >> np.uint64(31)
    return float(np.int64(bits >> np.uint64(11)) + 1) * 2.0**-53, state


@inlined
def _choose(
    parameters: Floats,
    ranking: Ranking,
    rules: Rules,
    k: Floats,
    work: Workspace,
    outcome: Outcome,
    examinee: np.uintp,
    position: int,
    state: np.uint64,
) -> tuple[int, np.uint64]:
    """Draw items until one passes its Sympson–Hetter test, and leave it in `work.item`."""
    lane, stamp = examinee % np.uintp(LANES), np.uint16(examinee // np.uintp(LANES) + 1)
    area, group_size = np.uintp(rules.area_at[position]), rules.group_at[position]
    gone, group = work.gone[lane], work.group
    theta, slot = outcome.estimates[examinee], ranking.first_slot[area]
    held, drawn, status = 0, work.drawn[lane, area], RAN_OUT
    while True:
        while held < group_size:
            best, slot = best_available(parameters, ranking, theta, slot, gone, stamp, work.curves)
            if best == len(parameters):
                break
            gone[np.uintp(best)] = stamp
            group[np.uintp(held)] = best
            held += 1
        if held == 0:
            break
        held -= 1
        item = group[np.uintp(held)]
        if held:
            uniform, state = _uniform(state)
            pick = np.uintp(int((1.0 - uniform) * (held + 1)))
            item, group[pick] = group[pick], item
        drawn += 1
        outcome.selected[item] += 1
        uniform, state = _uniform(state)
        if uniform <= k[item]:
            outcome.given[item] += 1
            work.item[lane] = item
            status = FINISHED
            break
        if examinee < len(outcome.rejected_at):
            outcome.rejected_at[examinee, item] = position + 1
    for index in range(held):
        gone[group[index]] = 0
    work.drawn[lane, area] = drawn
    return (RANKING_TOO_SHALLOW if drawn + held >= ranking.depth[area] else status), state


@entry_point
def run_block(
    parameters: Floats,
    ranking: Ranking,
    estimator: Estimator,
    rules: Rules,
    k: Floats,
    abilities: Floats,
    scripted: Counts,
    state: np.uint64,
    work: Workspace,
    outcome: Outcome,
) -> tuple[int, int]:
    """Test each examinee. Returns a status and, on failure, the position at which it arose.

    Scores are drawn at the examinee's ability, unless `scripted` has a row of them for each.
    """
    for first in range(0, len(abilities), LANES):
        live = min(LANES, len(abilities) - first)
        for lane in range(live):
            work.live[lane], work.factor[lane] = lane, 1.0
            outcome.estimates[first + lane] = rules.first_estimate
            for area in range(work.drawn.shape[1]):
                work.drawn[lane, area] = 0
            for index in range(len(estimator.start)):
                work.totals[lane, index] = estimator.start[index]

        for position in range(len(rules.area_at)):
            lanes = work.live[:live]
            for lane in lanes:
                examinee = np.uintp(first + lane)
                status, state = _choose(
                    parameters, ranking, rules, k, work, outcome, examinee, position, state
                )
                if status != FINISHED:
                    return status, position

            for lane in lanes:
                examinee, item = np.uintp(first + lane), work.item[lane]
                uniform, state = _uniform(state)
                score = draw_score(parameters[item], abilities[examinee], uniform, work.curves)
                if len(scripted):
                    score = scripted[examinee, position]
                work.row[lane] = estimator.first_row[item] + score

            live = 0
            for lane in lanes:
                examinee, row = np.uintp(first + lane), work.row[lane]
                if estimator.kind == POSTERIOR_MEAN:
                    previous = outcome.estimates[examinee]
                    estimate, variance, work.factor[lane] = update_mean(
                        estimator, work.totals[lane], row, previous, work.factor[lane]
                    )
                else:
                    estimate, variance = update_mode(estimator, work.totals[lane], row, work.slopes)
                outcome.estimates[examinee], outcome.lengths[examinee] = estimate, position + 1
                if examinee < len(outcome.steps):
                    step, item = outcome.steps[examinee, position], work.item[lane]
                    step[0], step[1] = item, row - estimator.first_row[item]
                    step[2], step[3] = estimate, standard_error(variance)
                work.live[np.uintp(live)] = lane
                live += 1
                if position + 1 >= rules.min_length and variance <= rules.stop_variance:
                    live -= 1
    return FINISHED, 0
