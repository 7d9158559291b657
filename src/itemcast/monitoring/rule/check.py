"""Judges a replayed log."""

from dataclasses import replace
from functools import cached_property, partial
from itertools import accumulate

import numpy as np
import pandas as pd

from itemcast.arrays import FloatArray, IntArray
from itemcast.cat.compiled import replay
from itemcast.cat.simulator import Simulator
from itemcast.design.fields import RANDOM_GROUPS
from itemcast.messages import counted
from itemcast.monitoring.log.model import Log
from itemcast.monitoring.rule import causes
from itemcast.monitoring.rule.causes import Cause, Kind
from itemcast.monitoring.rule.constraints import NOT_BROKEN, ConstraintCheck
from itemcast.monitoring.rule.draws import DrawTest, first_showing, onset_of_ignoring
from itemcast.monitoring.rule.endings import RISK_OF_ENDINGS, early_ends, is_most
from itemcast.monitoring.rule.findings import Break, RuleFindings
from itemcast.monitoring.rule.first_item import overused_opener
from itemcast.monitoring.rule.log_replay import LogReplay
from itemcast.monitoring.rule.outsiders import judge_retired, judge_unknown
from itemcast.monitoring.rule.replayer import Replayed, picks_can_be_checked
from itemcast.monitoring.sizes import RISK_A_QUESTION, Sizes

_SAMPLE = 500
_MOST_MISFITS = 0.01
_MOST_AT_ONE_LENGTH = 0.05
"""As shares of the tests. Past these, the log may hide a fault."""
_FEWEST_TESTS = 30
_BEYOND_CHANCE = "from there on, chance can't explain the draws"
_WHAT_BROKE = {
    replay.PASSED_OVER: "item {given} was given, though item {other}, with k = 1, outranked it",
    replay.RETURNED: "item {given} was given, though it must have been rejected earlier",
    replay.REPEATED: "item {given} was given a second time",
    replay.ENEMY_GIVEN: "item {given} was given after an enemy of it",
    replay.WRONG_AREA: "item {given} was given, though another content area was due",
    replay.OVERRAN: "item {given} was given, though the test should have ended",
}


def check_rule(simulator: Simulator, k: FloatArray, log: Log, sizes: Sizes) -> RuleFindings:
    found = RuleFindings(None, unchecked=("The log has no positions, so no test was replayed.",))
    if log.is_ordered:
        found = _Check(simulator, k, log, sizes).findings()
    return judge_retired(found, simulator.bank, log) or found


class _Check:
    def __init__(self, simulator: Simulator, k: FloatArray, log: Log, sizes: Sizes) -> None:
        self.simulator, self.k, self.log = simulator, k, log
        self.bank, self.design = simulator.bank, simulator.design
        self.tests = LogReplay(self.bank, self.design, k, log, sizes.estimate)
        self.replayed, self.draw_test = self.tests.replayed, DrawTest(k, sizes.exposure)
        self.checks_picks = picks_can_be_checked(self.design, log)
        self.counts_draws = self.checks_picks and self.design.selection not in RANDOM_GROUPS
        self.is_short = np.where(
            self.tests.is_cut,
            self.tests.spans < self.design.shortest_length,
            self.replayed.outcome == replay.SHORT,
        )

    def findings(self) -> RuleFindings:
        replayed, size = self.replayed, len(self.bank)
        draws = pd.DataFrame()
        if self.counts_draws:
            draws = pd.DataFrame(
                replayed.draws.T, columns=["accepted", "rejected", "perhaps_rejected"]
            )
            draws["fits_k"] = self.excess[:size] <= 1
        unchecked, is_complete = self._unchecked()
        found = RuleFindings(
            follows=True if is_complete else None,
            checked=self._checked(),
            unchecked=unchecked,
            misfits=len(self.tests.misfits),
            blanks_are_wrong=self.tests.blanks_are_wrong,
            is_whole=self.tests.is_whole | (self.log.lengths >= self.design.length),
            ended_early=int(self.is_short.sum()),
            picks_checked=int(replayed.row.sum()) * self.checks_picks,
            is_inexact=self.tests.level > 0,
            draws=draws,
        )
        for judge in (
            self._judge_constraints,
            self._judge_picks,
            partial(judge_unknown, tests=self.tests),
            self._judge_draws,
            self._judge_opening,
            self._judge_lengths,
        ):
            if broken := judge(found):
                return replace(broken, follows=False)
        return found

    @cached_property
    def excess(self) -> FloatArray:
        if not self.counts_draws:
            return np.zeros(len(self.bank) + 2)
        return self.draw_test.excess(self.replayed)

    def _judge_constraints(self, found: RuleFindings) -> RuleFindings | None:
        if self.simulator.test.shadow is None:
            return None
        log, check = self.log, ConstraintCheck(self.simulator.test.shadow.blueprint)
        whole = self.tests.is_whole & (log.intact == log.lengths)
        placed = log.positions[log.first_row[:-1]] >= 0
        places = check.first_broken(log, whole | (log.lengths >= self.design.length))
        if not len(broken := np.flatnonzero((places != NOT_BROKEN) & placed)):
            return None
        sitting, place = int(broken[0]), int(places[broken[0]])
        row, what = check.breaking_row(log, sitting, place), f"it broke {check.constraints[place]}"
        return self._with_breaks(found, causes.CONSTRAINTS, len(broken), sitting, row, what)

    @cached_property
    def openings(self) -> Replayed:
        return self.tests.run(self.tests.everyone, np.minimum(self.tests.limits, 1))

    @cached_property
    def fixed_first_item(self) -> Cause | None:
        misfit = self.counts_draws and self.draw_test.excess(self.openings).max() > 1
        at_fault = misfit or self.openings.broken.mean() > 0.5
        return causes.fixed_first_item(self.bank, self.log) if at_fault else None

    def _rival(self, broken: IntArray) -> Cause | None:
        tests, is_late = self.tests, 2 * (self.replayed.row[broken] > 0).sum() > len(broken)
        if not self.checks_picks or not (len(broken) or tests.level):
            return None
        sample = np.union1d(broken[:_SAMPLE], tests.everyone[:_SAMPLE])
        tried = tests.allowances[: 2 if len(broken) else 1]
        known = tests.replayer, self.bank, self.k, self.log, sample, tests.limits
        return causes.rival_that_fits(*known, tried, is_broken=is_late)

    def _judge_picks(self, found: RuleFindings) -> RuleFindings | None:
        tests, replayed, broken = self.tests, self.replayed, np.flatnonzero(self.replayed.broken)
        cause = self._rival(broken)
        if not len(broken):
            if cause is None:
                return None
            # The picks differ by less than the allowance, but another design fits them exactly.
            replayed = tests.replayer.run(tests.allowances[0], tests.everyone, tests.limits)
            broken = np.flatnonzero(replayed.broken)
        if cause is None or cause.kind in (Kind.RETURNING, Kind.SELECTION, Kind.START):
            cause = self.fixed_first_item or cause
        sitting, row = int(broken[0]), int(replayed.row[broken[0]])
        what = _WHAT_BROKE[replayed.outcome[sitting]].format(
            given=self.bank.ids[self.log.items[self.log.first_row[sitting] + row]],
            other=self.bank.ids[replayed.other[sitting]],
        )
        cause = cause or causes.by_signature(replayed)
        return self._with_breaks(found, cause, len(broken), sitting, row, what)

    def _judge_draws(self, found: RuleFindings) -> RuleFindings | None:
        lately = self._judge_late_draws(found)
        if self.excess.max() <= 1 or (lately and lately.cause is causes.K_IGNORED):
            return lately
        size, replayed, limits = len(self.bank), self.replayed, self.tests.limits
        later = replace(replayed, events=replayed.events - self.openings.events)
        missed, due = replayed.events[replay.LEADER_MISSED]
        if self.excess[size + replay.LEADER_MISSED] > 1 and missed < 0.05 * due:
            cause = causes.K_IGNORED
        elif self.draw_test.excess(later)[size + replay.FIRST_TWIN] > 1:
            cause = causes.BANK_ORDER
        elif self.fixed_first_item:
            cause, replayed, limits = self.fixed_first_item, self.openings, np.minimum(limits, 1)
        else:
            cause = (
                causes.BANK_ORDER if self.excess[size + replay.FIRST_TWIN] > 1 else causes.OTHER_K
            )
        excess = self.draw_test.excess(replayed)
        subject = int(excess[:size].argmax() if excess[:size].max() > 1 else excess.argmax())
        if cause is causes.BANK_ORDER and self.excess[size + replay.FIRST_TWIN] > 1:
            subject = size + replay.FIRST_TWIN
        run = partial(self.tests.run, limits=limits)
        shown = first_showing(self.draw_test, subject, run, 0, len(self.log))
        return replace(
            found,
            cause=cause,
            evidence=self.draw_test.evidence(replayed, subject, self.bank.ids),
            first_break=self._break_at(*shown, _BEYOND_CHANCE),
        )

    def _judge_late_draws(self, found: RuleFindings) -> RuleFindings | None:
        """A fault that began lately, which a long log would dilute."""
        log, size, firsts = self.log, len(self.bank), self.log.late_stretches
        if not self.counts_draws or not firsts:
            return None
        test = replace(self.draw_test, risk=RISK_A_QUESTION / 10 / len(firsts))
        run = partial(self.tests.run, limits=self.tests.limits)
        parts = map(run, np.split(self.tests.everyone, firsts)[:0:-1])
        stretches = zip(firsts[::-1], accumulate(parts, Replayed.with_counts_of), strict=True)
        first, replayed = max(stretches, key=lambda each: test.excess(each[1]).max())
        if (excess := test.excess(replayed)).max() <= 1 or (
            onset := onset_of_ignoring(self.replayed)
        ) == 0:
            return None
        if onset is None:
            subject = int(excess.argmax())
            cause = causes.BANK_ORDER if subject == size + replay.FIRST_TWIN else causes.OTHER_K
            shown = first_showing(test, subject, run, first, len(log))
            first_break = self._break_at(*shown, _BEYOND_CHANCE)
        else:
            first, replayed = onset, run(self.tests.everyone[onset:])
            cause, subject = causes.K_IGNORED, size + replay.LEADER_MISSED
            first_break = self._break_at(onset, 0, "from about there on, no item is rejected")
        since = f", from about {log.day(first)}" * bool(log.day(first))
        evidence = f"That shows in the latest {counted(len(log) - first, 'test')}{since}. "
        evidence += test.evidence(replayed, subject, self.bank.ids)
        return replace(
            found, cause=cause, evidence=evidence, first_break=first_break, since=log.day(first)
        )

    def _judge_opening(self, found: RuleFindings) -> RuleFindings | None:
        opener = overused_opener(self.simulator, self.k, self.log, self.draw_test.size)
        if opener is None:
            return None
        return replace(
            found,
            cause=causes.fixed_first_item(self.bank, self.log) or causes.OPENING,
            evidence=f"Item {self.bank.ids[opener.item]} opens {opener.share:.0%} of the tests, "
            f"where {opener.due:.0%} are due.",
            first_break=self._break_at(opener.sitting, 0, _BEYOND_CHANCE),
        )

    def _judge_lengths(self, found: RuleFindings) -> RuleFindings | None:
        if not (count := found.ended_early):
            return None
        first, pattern = early_ends(self.tests) if self.tests.replayer.checks_stops else (0, "")
        if not pattern and not is_most(count, len(self.log), RISK_OF_ENDINGS):
            return None
        sitting = first + int(self.is_short[first:].argmax())
        row, what = int(self.log.lengths[sitting]) - 1, "the test ended before the rule says"
        found = self._with_breaks(found, causes.STOPPING, count, sitting, row, what)
        lately = f" That shows in the latest {counted(len(self.log) - first, 'test')}." * bool(
            first
        )
        return replace(found, evidence=f"{found.evidence} {pattern}".rstrip() + lately)

    def _with_breaks(
        self, found: RuleFindings, cause: Cause, count: int, sitting: int, row: int, what: str
    ) -> RuleFindings:
        return replace(
            found,
            cause=cause,
            evidence=f"{count:,} of {counted(len(self.log), 'test')} break{'s' * (count == 1)} it.",
            first_break=self._break_at(sitting, row, what),
            tests_broken=count,
        )

    def _break_at(self, sitting: int, row: int, what: str) -> Break:
        log = self.log
        position = log.positions[log.first_row[sitting] + min(row, log.lengths[sitting] - 1)]
        return Break(log.examinees[sitting], log.labels[sitting], int(position), what)

    def _checked(self) -> tuple[str, ...]:
        design = self.design
        parts = {
            "picks": self.checks_picks,
            "acceptances against k": self.counts_draws,
            "content areas": design.content is not None,
            "constraints": design.constraints is not None,
            "enemies": bool(design.enemies),
            "repeats": True,
            "lengths": not self.is_short.any(),
        }
        return tuple(part for part, is_checked in parts.items() if is_checked)

    def _unchecked(self) -> tuple[tuple[str, ...], bool]:
        """Sentences on what wasn't checked, and whether what was is enough for a verdict."""
        design, log = self.design, self.log
        unreplayed = int((log.lengths - self.tests.limits).sum())
        misfits, ends = len(self.tests.misfits), np.bincount(log.lengths[self.is_short], None, 1)
        if design.constraints is not None:
            gap = "A shadow test's picks rest on draws that no log shows, so none was replayed."
        elif design.has_examinee_priors and not log.starts:
            gap = "The log lacks the examinees' own starts, so no pick was replayed."
        elif not self.counts_draws:
            gap = f"Selection {design.selection} is random, so the log shows no rejections."
        elif not log.has_responses:
            gap = "The log has no responses, so only first items were replayed."
        elif misfits > _MOST_MISFITS * len(log) or 2 * unreplayed > len(log.items):
            gap = "Too little of the log could be replayed."
        elif len(log) < _FEWEST_TESTS or not self.draw_test.could_show_k_ignored(self.replayed):
            gap = "The log has too few clear draws to show whether k is applied."
        elif ends.max() > max(ends.sum() / 2, _MOST_AT_ONE_LENGTH * len(log), _FEWEST_TESTS / 3):
            gap = f"Most early ends come at item {ends.argmax()}, which is unlike abandonment."
        else:
            gap = ""
        partly = (
            f"The replay of {counted(int(self.tests.is_cut.sum()), 'test')} stopped at an unknown "
            "id, a missing row or a blank response."
        ) + f" Past that, the rule doesn't fit {misfits:,} of them." * bool(misfits)
        early = (
            f"{counted(ends.sum(), 'test')} ({ends.sum() / len(log):.1%}) ended early. That may be "
            "abandonment or another stopping rule, so lengths are not confirmed."
        )
        notes = (gap, partly * bool(unreplayed and log.has_responses), early * bool(ends.any()))
        return tuple(filter(None, notes)), not gap
