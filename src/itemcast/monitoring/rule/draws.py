"""Whether the engine's draws fit k and the tie rule.

Each selection of an item is a fresh draw, so its acceptances are binomial. Rejections among ties
are unseen, so the number of its draws is known only to lie between two counts.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import bdtr, bdtrc, pdtr, pdtrc, xlogy

from itemcast.arrays import FloatArray, IntArray
from itemcast.cat.compiled.replay import FIRST_TWIN, LEADER_MISSED
from itemcast.monitoring.rule.replayer import Replayed
from itemcast.monitoring.sizes import RISK_A_QUESTION

_EVENTS = 2
_ONSET_EVIDENCE = 4.0
"""In log likelihood: how much better than the first test a later onset must fit."""
_FEWEST_DUE = 20


@dataclass(frozen=True, eq=False)
class DrawTest:
    """Half of the risk goes to the items, and half to the events that pool them."""

    k: FloatArray
    size: float
    risk: float = 0.6 * RISK_A_QUESTION
    """Late stretches, first items, lengths and unknown ids get a tenth of the question's each."""

    def excess(self, replayed: Replayed) -> FloatArray:
        """By item, then by event: its risk over its p-value. Above 1, it is shown to depart."""
        accepted, rejected, unsure = replayed.draws
        high, low = np.minimum(self.k * (1 + self.size), 1), self.k * max(1 - self.size, 0)
        too_many = np.where(
            accepted > 0, bdtrc(accepted - 1, accepted + rejected + unsure, high), 1
        )
        too_few = bdtr(accepted, accepted + rejected, low)
        (missed, misses_due), (first, firsts_due) = replayed.events[[LEADER_MISSED, FIRST_TWIN]]
        pooled = [
            pdtr(missed, misses_due * max(1 - self.size, 0)),
            pdtrc(first - 1, firsts_due * (1 + self.size)) if first else 1,
        ]
        tests = 2 * max(int((self.k < 1).sum()), 1)
        chances = np.append(np.minimum(too_many, too_few) * tests, np.multiply(pooled, _EVENTS))
        return np.asarray(self.risk / 2 / np.maximum(chances, 1e-300))

    def evidence(self, replayed: Replayed, subject: int, ids: tuple[str, ...]) -> str:
        if subject >= len(ids):
            observed, due = replayed.events[subject - len(ids)]
            what = "The best item was passed over"
            if subject - len(ids) == FIRST_TWIN:
                what = "Of items that tie, the first in the bank was given"
            return f"{what} {observed:,.0f} times, where {due:,.0f} were due."
        misfits = int((self.excess(replayed)[: len(ids)] > 1).sum())
        accepted, rejected, _ = replayed.draws[:, subject]
        others = f" In all, {misfits:,} items don't fit their k." * (misfits > 1)
        return (
            f"Item {ids[subject]}, with k = {self.k[subject]:.2f}, was accepted in {accepted:,} of "
            f"the {accepted + rejected:,} draws seen.{others}"
        )

    def could_show_k_ignored(self, replayed: Replayed) -> bool:
        """Whether the log would have shown it, had no item ever been rejected."""
        events = replayed.events.copy()
        events[:, 0] = 0
        draws = replayed.draws * np.array([1, 0, 1])[:, None]
        lenient = replace(replayed, draws=draws, events=events)
        return bool((self.k[replayed.draws[0] > 0] == 1).all() or self.excess(lenient).max() > 1)


def onset_of_ignoring(replayed: Replayed) -> int | None:
    """The likeliest test from which the best item is too seldom missed, if it then hardly is."""
    missed, due = replayed.leads[::-1].cumsum(axis=0)[::-1].T
    evidence = (xlogy(missed, missed / np.maximum(due, 1e-9)) + due - missed) * (missed < due)
    onset = int(evidence.argmax())
    if evidence[onset] < evidence[0] + _ONSET_EVIDENCE:
        onset = 0
    return onset if missed[onset] < 0.05 * due[onset] and due[onset] > _FEWEST_DUE else None


def first_showing(
    test: DrawTest, subject: int, run: Callable[[IntArray], Replayed], first: int, count: int
) -> tuple[int, int]:
    """The sitting and row by which a subject's departure was shown, as `first` to `count` show."""
    before, done, step, growing = run(np.arange(0)), first, 1, True
    while step:
        more = before.with_counts_of(run(np.arange(done, min(done + step, count))))
        if done + step < count and test.excess(more)[subject] <= 1:
            before, done = more, done + step
        else:
            growing = False
        step = 2 * step if growing else step // 2
    return done, int(run(np.array([done])).latest[subject])
