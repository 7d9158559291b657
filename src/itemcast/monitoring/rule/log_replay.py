"""A whole log's replay: how far each test can be trusted, and what allowance its engine needs."""

import numpy as np

from itemcast.bank.model import Bank, Floats
from itemcast.cat.compiled import replay
from itemcast.cat.compiled.replay import Wholes
from itemcast.design.model import Design
from itemcast.monitoring.log.model import UNANSWERED, Log
from itemcast.monitoring.rule.replayer import Replayed, Replayer, allowances

_PILOT = 1_000
_MOST_EXCUSED = 0.005
"""The share of tests that may need a wider allowance than the one under which draws are counted."""


class LogReplay:
    def __init__(self, bank: Bank, design: Design, k: Floats, log: Log, tolerance: float) -> None:
        self.design, self.log, self.everyone = design, log, np.arange(len(log))
        self.replayer, self.allowances = Replayer(bank, design, k, log), allowances(tolerance)
        trusted = self._trusted_rows()
        self.level = self._tightest_level(trusted)
        """A place in `allowances`."""
        self.limits, self.unexplained = self._limits(trusted)
        """By sitting, the rows replayed; and how many tests don't fit the rule past those."""
        self.replayed = self._excusing(self.everyone, self.limits)
        self.is_cut = self.limits < log.lengths

    def run(self, sittings: Wholes, limits: Wholes) -> Replayed:
        """Under the allowance that the log needs."""
        return self.replayer.run(self.allowances[self.level], sittings, limits)

    def _trusted_rows(self) -> Wholes:
        """By sitting: the rows that the engine surely saw as the log has them.

        In a test of full length, any unknown ids were extra, and so unscored.
        """
        log, firsts = self.log, self.log.first_row[:-1]
        trusted = np.where(log.lengths >= self.design.length, log.lengths, log.intact)
        blank = np.flatnonzero(log.scores == UNANSWERED)
        sittings = log.sitting_of_row[blank]
        np.minimum.at(trusted, sittings, blank - firsts[sittings] + 1)
        return np.where(log.positions[firsts] < 0, 0, trusted)

    def _tightest_level(self, limits: Wholes) -> int:
        """The least allowance that explains about as many tests as the widest does."""
        pilot = self.everyone[:: -(-len(self.log) // _PILOT)]
        breaks = [self.replayer.run(self.allowances[0], pilot, limits).broken.sum()]
        if breaks[0] > _MOST_EXCUSED * len(pilot):
            breaks += [
                self.replayer.run(a, pilot, limits).broken.sum() for a in self.allowances[1:]
            ]
        return int((np.array(breaks) <= breaks[-1] + _MOST_EXCUSED * len(pilot)).argmax())

    def _limits(self, trusted: Wholes) -> tuple[Wholes, int]:
        """Rows past the trusted ones are replayed too if the whole test fits the rule.

        That takes unknown ids as unscored, and blanks as scores of 0.
        """
        lengths = self.log.lengths
        if not self.log.has_responses:
            return trusted, 0
        doubted = np.flatnonzero(trusted < lengths)
        tried, limits = self._excusing(doubted, lengths), trusted.copy()
        fitting = doubted[tried.outcome == replay.WHOLE]
        limits[fitting] = lengths[fitting]
        return limits, int((tried.broken & (tried.row >= trusted[doubted])).sum())

    def _excusing(self, sittings: Wholes, limits: Wholes) -> Replayed:
        """A break stands only if a wider allowance doesn't explain it."""
        replayed = self.run(sittings, limits)
        broken = np.flatnonzero(replayed.broken)
        if self.level < len(self.allowances) - 1:
            wider = self.allowances[min(self.level + 2, len(self.allowances) - 1)]
            again = self.replayer.run(wider, sittings[broken], limits)
            for name in ("outcome", "row", "other"):
                getattr(replayed, name)[broken] = getattr(again, name)
        return replayed
