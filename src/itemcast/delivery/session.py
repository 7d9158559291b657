"""One examinee's live test."""

from collections.abc import Callable
from numbers import Real
from typing import TypeVar

import numpy as np

from itemcast.cat.adaptive_test import AdaptiveTest
from itemcast.cat.compiled import live
from itemcast.cat.compiled.state import AVAILABLE, GIVEN, REJECTED, WITHHELD
from itemcast.cat.compiled.steps import Tables
from itemcast.cat.outcomes import ENDINGS
from itemcast.delivery.stored import Checksums, Start, StoredSession
from itemcast.errors import ItemcastError

T = TypeVar("T")


class Session:
    """A test in progress, from `Engine.start` or `Engine.resume`.

    Call `next_item` and `record` in turn until `done`. A call that raises changes nothing.
    """

    def __init__(
        self,
        test: AdaptiveTest,
        tables: Tables,
        checksums: Checksums,
        key: np.uint64,
        excluded: list[int],
        start: Start | None = None,
    ) -> None:
        self._ids, self._top_score = test.bank.ids, test.top_score
        self._test, self._tables, self._checksums, self._key = test, tables, checksums, key
        self._state, self._scratch = test.new_state(lanes=1)
        self._given: list[int] = []
        self._scores: list[int] = []
        self._done, self._start, self._scale = False, start, test.design.reporting
        own = np.array(start or (), dtype=float)
        self._estimate, self._se = live.start(tables, self._state, key, own)
        for item in excluded:
            self._remove(item, WITHHELD)
        if not self._shadow_step(live.first_shadow_test, np.array(excluded, np.intp)):
            raise ItemcastError(
                f"{test.bank.source}: no test meets the blueprint without the {len(excluded)} "
                "items excluded for this examinee. Exclude fewer."
            )

    @property
    def done(self) -> bool:
        return self._done

    @property
    def estimate(self) -> float:
        """Of ability, from the scores so far, on any reporting scale. Once `done`, the score."""
        return self._scale.score(self._estimate)

    @property
    def se(self) -> float:
        """Before any score, the prior's SD, or infinity if the estimator has no prior."""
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
        return tuple(self._scores)

    def next_item(self) -> str:
        """The id of the item to give: the same one until its score is recorded."""
        if self._done:
            raise ItemcastError("the test is over, so there is no next item. Check session.done.")
        if len(self._given) == len(self._scores):
            self._given.append(self._step(live.next_item))
        return self._ids[self._given[-1]]

    def record(self, score: int) -> None:
        """Score the item that `next_item` gave: 0 or 1, or up to a polytomous item's top score."""
        if self._done:
            raise ItemcastError("the test is over, and takes no more scores. Check session.done.")
        if len(self._given) == len(self._scores):
            raise ItemcastError("no item is waiting for a score. Call next_item() first.")
        item = self._given[-1]
        top = self._top_score[item]
        if not isinstance(score, _NUMBERS) or score not in range(top + 1):
            raise ItemcastError(
                f"the score is {score!r}, but item {self._ids[item]} takes a whole number "
                f"from 0 to {top}"
            )
        self._estimate, self._se, self._done = self._step(live.record, int(score))
        self._scores.append(int(score))

    def to_json(self) -> str:
        """Text for `Engine.resume`. It reveals the draws to come, so keep it on the server."""
        status = self._state.status[0]

        def ids_with(wanted: int) -> list[str]:
            return sorted(self._ids[item] for item in np.flatnonzero(status == wanted))

        return StoredSession(
            format_version=1,
            checksums=self._checksums,
            key=f"{self._key:016x}",
            start=self._start,
            excluded=ids_with(WITHHELD),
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
            self._remove(item, REJECTED)
        for position, item in enumerate(given):
            if self._done:
                raise ItemcastError("it has items after the test's end")
            available = self._state.status[0, item] == AVAILABLE
            if not available or not self._shadow_step(live.give_stored, item):
                raise ItemcastError("its items don't meet the blueprint")
            self._remove(item, GIVEN)
            self._given.append(item)
            if position < len(scores):
                self.record(scores[position])

    def _remove(self, item: int, status: int) -> None:
        live.remove(self._tables, self._state, item, status)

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
