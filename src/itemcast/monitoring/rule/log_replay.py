"""A whole log's replay: how far each test can be trusted, and what allowance its engine needs."""

from functools import cached_property

import numpy as np

from itemcast.arrays import FloatArray, IntArray
from itemcast.bank.model import Bank
from itemcast.cat.compiled import replay
from itemcast.design.model import Design
from itemcast.monitoring.log.model import UNANSWERED, Log
from itemcast.monitoring.rule.replayer import Replayed, Replayer, allowances, picks_show_estimates

_PILOT = 1_000
_FEWEST_TO_TELL = 10
_MOST_EXCUSED = 0.005
"""The share of tests that may need a wider allowance than the one under which draws are counted."""


class LogReplay:
    def __init__(
        self, bank: Bank, design: Design, k: FloatArray, log: Log, tolerance: float
    ) -> None:
        self.design, self.log, self.everyone = design, log, np.arange(len(log))
        self.replayer = Replayer(bank, design, k, log)
        self.allowances = allowances(tolerance, log.rounding)
        self._pilot = self.everyone[:: -(-len(log) // _PILOT)]
        trusted = self._trusted_rows()
        exactly = self.replayer.run(self.allowances[0], self._pilot, trusted)
        self._overruns_stand = self._only_overruns(exactly)
        self.level = 0 if self._overruns_stand else self._tightest_level(exactly, trusted)
        """A place in `allowances`."""
        doubted = np.flatnonzero((trusted < log.lengths) & log.has_responses)
        tried = self._excusing(doubted, log.lengths)
        self.limits = trusted.copy()
        """By sitting: the trusted rows, or all if the test fits the rule as far as it goes.

        That takes unknown ids as unscored, and blanks as scores of 0.
        """
        lost_no_row = self._unknown_rows() + log.lengths >= self.spans
        is_short = (tried.outcome == replay.SHORT) & lost_no_row[doubted]
        fitting = doubted[(tried.outcome == replay.WHOLE) | is_short]
        self.limits[fitting] = log.lengths[fitting]
        self.misfits = doubted[tried.broken & (tried.row >= trusted[doubted])]
        """The sittings that break the rule only past their trusted rows."""
        self.replayed = self._excusing(self.everyone, self.limits)
        self.is_cut = self.limits < log.lengths
        self.is_whole = (self.replayed.outcome == replay.WHOLE) & ~self.is_cut

    def run(self, sittings: IntArray, limits: IntArray, with_trail: bool = False) -> Replayed:
        """Under the allowance that the log needs."""
        return self.replayer.run(self.allowances[self.level], sittings, limits, with_trail)

    @property
    def blanks_are_wrong(self) -> bool | None:
        """Whether the picks that follow blanks are those due after a score of 0."""
        log = self.log
        blank = log.scores == UNANSWERED
        blank[log.first_row[1:] - 1] = False
        sittings = np.unique(log.sitting_of_row[blank])
        can_tell = log.has_responses and picks_show_estimates(self.design, log)
        if len(sittings) < _FEWEST_TO_TELL or not can_tell:
            return None
        is_broken = self.replayed.broken
        misfit = (np.isin(sittings, self.misfits) | is_broken[sittings]).mean()
        return True if misfit < 0.05 else False if misfit > 0.5 > 10 * is_broken.mean() else None

    @cached_property
    def spans(self) -> IntArray:
        """By sitting: the positions from its first row to its last, with any that the log lacks."""
        positions, first_row = self.log.positions, self.log.first_row
        spans = positions[first_row[1:] - 1] - positions[first_row[:-1]].astype(np.int64) + 1
        return np.maximum(spans, self.log.lengths)

    def _unknown_rows(self) -> IntArray:
        sittings = self.log.strays["sitting"].to_numpy(np.int64)
        return np.bincount(sittings[sittings >= 0], minlength=len(self.log))

    def _trusted_rows(self) -> IntArray:
        """By sitting: the rows that the engine surely saw as the log has them.

        In a test of full length, any unknown ids were extra, and so unscored.
        """
        log, firsts = self.log, self.log.first_row[:-1]
        trusted = np.where(log.lengths >= self.design.length, log.lengths, log.intact)
        blank = np.flatnonzero(log.scores == UNANSWERED)
        sittings = log.sitting_of_row[blank]
        np.minimum.at(trusted, sittings, blank - firsts[sittings] + 1)
        return np.where(log.positions[firsts] < 0, 0, trusted)

    def _only_overruns(self, exactly: Replayed) -> bool:
        """Whether many tests run on, though their picks show that the estimates are ours."""
        overruns = int((exactly.outcome == replay.OVERRAN).sum())
        others = int(exactly.broken.sum()) - overruns
        is_exact = picks_show_estimates(self.design, self.log) and others <= self._most_excused
        return is_exact and overruns >= _FEWEST_TO_TELL * (1 + others)

    @property
    def _most_excused(self) -> float:
        return _MOST_EXCUSED * len(self._pilot)

    def _tightest_level(self, exactly: Replayed, limits: IntArray) -> int:
        """The least allowance that explains about as many tests as the widest does."""
        breaks = [exactly.broken.sum()]
        if breaks[0] > self._most_excused:
            breaks += [
                self.replayer.run(a, self._pilot, limits).broken.sum() for a in self.allowances[1:]
            ]
        return int((np.array(breaks) <= breaks[-1] + self._most_excused).argmax())

    def _excusing(self, sittings: IntArray, limits: IntArray) -> Replayed:
        """A break stands only if a wider allowance doesn't explain it."""
        replayed = self.run(sittings, limits)
        stands = (replayed.outcome == replay.OVERRAN) & self._overruns_stand
        broken = np.flatnonzero(replayed.broken & ~stands)
        if self.level < len(self.allowances) - 1:
            wider = self.allowances[min(self.level + 2, len(self.allowances) - 1)]
            again = self.replayer.run(wider, sittings[broken], limits)
            for name in ("outcome", "row", "other"):
                getattr(replayed, name)[broken] = getattr(again, name)
        return replayed
