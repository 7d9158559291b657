"""One examinee's live test."""

from collections.abc import Callable
from numbers import Real
from typing import TypeVar

import numpy as np

from itemcast.cat.adaptive_test import AdaptiveTest
from itemcast.cat.compiled import live
from itemcast.cat.compiled.state import AVAILABLE, BLOCKED, GIVEN, REJECTED
from itemcast.cat.compiled.steps import Tables
from itemcast.cat.outcomes import ENDINGS
from itemcast.delivery.stored import Checksums, StoredPrior, StoredSession
from itemcast.errors import ItemcastError
from itemcast.messages import counted, shorten

T = TypeVar("T")


class Session:
    """A test in progress, from `Engine.start` or `Engine.resume`.

    Call `next_item` and `record` in turn until `done`. A call that raises changes nothing.

    Examples:
        >>> engine = itemcast.Engine("examples/bank.csv", scale=1.7, length=3, max_exposure=1)
        >>> session = engine.start()
        >>> while not session.done:
        ...     item = session.next_item()
        ...     session.record(1)
        >>> len(session.items), session.scores, session.stopped_by
        (3, (1, 1, 1), 'length')
    """

    def __init__(
        self,
        test: AdaptiveTest,
        tables: Tables,
        checksums: Checksums,
        key: np.uint64,
        excluded: list[int],
        start: StoredPrior | None = None,
        sitting: int = 1,
    ) -> None:
        self.sitting = sitting
        self._ids, self._top_score = test.bank.ids, test.top_score
        self._test, self._tables, self._checksums, self._key = test, tables, checksums, key
        self._state, self._scratch = test.new_state(lanes=1)
        self._given: list[int] = []
        self._scores: list[int] = []
        self._done, self._start, self._scale = False, start, test.design.reporting
        prior, blocked = np.array(start or (), float), np.array(excluded, np.int32)
        self._estimate, self._se, allowed = live.start(tables, self._state, key, prior, blocked)
        if not allowed or not self._shadow_step(live.first_shadow_test):
            raise ItemcastError(
                f"{test.bank.source}: no test meets the blueprint without the "
                f"{counted(len(excluded), 'item')} in `exclude`. Exclude fewer.",
                items=[self._ids[item] for item in sorted(excluded)],
            )

    @property
    def done(self) -> bool:
        """Whether the test has ended."""
        return self._done

    @property
    def estimate(self) -> float:
        """The ability estimate so far, on any reporting scale. Once `done`, it is the score."""
        return self._scale.score(self._estimate)

    @property
    def se(self) -> float:
        """The standard error. Before any score it is the prior's SD, or infinity without one."""
        return self._scale.distance(self._se)

    @property
    def cuts_passed(self) -> int:
        """How many of the design's cuts the estimate reaches."""
        return sum(self._estimate >= cut for cut in self._test.design.cut or ())

    @property
    def stopped_by(self) -> str | None:
        """Once `done`: "length", "se", "confidence" or "blueprint"."""
        return ENDINGS[self._state.sittings[0]["ending"]] if self._done else None

    @property
    def items(self) -> tuple[str, ...]:
        """The ids given so far, in order, with any that awaits its score."""
        return tuple(self._ids[item] for item in self._given)

    @property
    def scores(self) -> tuple[int, ...]:
        """The scores recorded so far, in order."""
        return tuple(self._scores)

    def next_item(self) -> str:
        """Choose the item to give.

        Returns:
            Its id, which stays the same until its score is recorded.

        Raises:
            ItemcastError: The test is over.
        """
        if self._done:
            raise ItemcastError("the test is over, so there is no next item. Check session.done.")
        if len(self._given) == len(self._scores):
            self._given.append(self._step(live.next_item))
        return self._ids[self._given[-1]]

    def record(self, score: int) -> None:
        """Score the item that `next_item` gave, update the estimate, and decide whether to stop.

        Args:
            score: 0 or 1, or a whole number up to a polytomous item's top score.

        Raises:
            ItemcastError: The test is over, no item awaits a score, or the item has no such score.
        """
        if self._done:
            raise ItemcastError("the test is over, and takes no more scores. Check session.done.")
        if len(self._given) == len(self._scores):
            raise ItemcastError("no item is waiting for a score. Call next_item() first.")
        item = self._given[-1]
        top = self._top_score[item]
        if not isinstance(score, _NUMBERS) or score not in range(top + 1):
            raise ItemcastError(
                f"the score is {shorten(repr(score))}, but item {shorten(self._ids[item])} takes "
                f"a whole number from 0 to {top}",
                items=[self._ids[item]],
            )
        self._estimate, self._se, self._done = self._step(live.record, int(score))
        self._scores.append(int(score))

    def to_json(self) -> str:
        """Store the session, at any point of the test.

        Returns:
            Text for `Engine.resume`. It reveals the draws to come, so keep it on the server.

        Examples:
            >>> engine = itemcast.Engine("examples/bank.csv", scale=1.7, max_exposure=1)
            >>> session = engine.start()
            >>> item = session.next_item()
            >>> engine.resume(session.to_json()).next_item() == item
            True
        """
        status = self._state.status[0]

        def ids_with(wanted: int) -> list[str]:
            return sorted(self._ids[item] for item in np.flatnonzero(status == wanted))

        return StoredSession(
            format_version=1,
            checksums=self._checksums,
            key=f"{self._key:016x}",
            start=self._start,
            sitting=self.sitting if self.sitting > 1 else None,
            excluded=ids_with(BLOCKED),
            rejected=ids_with(REJECTED),
            given=list(self.items),
            scores=self._scores,
        ).model_dump_json(exclude_none=True)

    def __repr__(self) -> str:
        progress = "done" if self._done else "in progress"
        return f"<Session {progress}: {len(self._scores)} answered, estimate {self.estimate:.3f}>"

    def _retrace(self, rejected: list[int], given: list[int], scores: list[int]) -> None:
        """Take up a stored test. Its picks are facts by now, so they are not made again."""
        for item in rejected:
            live.remove(self._tables, self._state, item, REJECTED)
        for position, item in enumerate(given):
            if self._done:
                raise ItemcastError("it has items after the test's end")
            available = self._state.status[0, item] == AVAILABLE
            if not available or not self._shadow_step(live.give_stored, item):
                raise ItemcastError("its items don't meet the blueprint")
            live.remove(self._tables, self._state, item, GIVEN)
            self._given.append(item)
            if position < len(scores):
                self.record(scores[position])

    def _step(self, step: Callable[..., T], *more: int) -> T:
        if self._state.work is None:
            return step(self._tables, self._state, self._scratch, *more)
        with self._test.solving(self._state):
            return step(self._tables, self._state, self._scratch, *more)

    def _shadow_step(self, step: Callable[..., bool], *more: object) -> bool:
        """Whether a step that only a shadow test takes succeeds, or else isn't needed."""
        if self._state.work is None:
            return True
        with self._test.solving(self._state):
            tables, state = self._tables, self._state
            return step(tables.shadow, state.work, tables, state, self._scratch, *more)


_NUMBERS = (int, np.bool_, Real)
