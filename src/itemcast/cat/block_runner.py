"""One block of simulated examinees: its arrays, the compiled loop, and its tally."""

from concurrent.futures import CancelledError
from threading import local
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from itemcast.arrays import FloatArray
from itemcast.blueprint.model import STAND_ALONE
from itemcast.cat.ability_grid import NO_WEIGHTING, AbilityGrid
from itemcast.cat.adaptive_test import AdaptiveTest
from itemcast.cat.cohort import Cohort, Purpose, cohort_key
from itemcast.cat.compiled.block import FINISHED, LANES, NO_ITEM, Block, Outcome, run_block
from itemcast.cat.level_table import LevelTable
from itemcast.cat.outcomes import ENDINGS, Outcomes
from itemcast.cat.shadow.tally import NO_SHADOW, ShadowTally
from itemcast.cat.tally import INTERVAL_Z, Tally
from itemcast.cat.weighted_tally import WeightedTally, empty_sums
from itemcast.errors import ItemcastError

if TYPE_CHECKING:
    from itemcast.blueprint.check import Checker

_CHECKED_FOR_ENEMIES = 10_000


class RanOutError(ItemcastError):
    """k rejected every item that an examinee had left."""


class BlockRunner:
    """Tests under one k. Each thread keeps its lanes from block to block."""

    def __init__(
        self, test: AdaptiveTest, k: ArrayLike | None, checker: "Checker | None" = None
    ) -> None:
        self._test, self._tables, self._checker = test, test.tables(k), checker
        self._passage_of, self._passages = np.zeros(len(test.bank), np.uintp), 0
        if test.shadow:
            passages = test.shadow.blueprint.passages
            inside = passages.of_item != STAND_ALONE
            self._passage_of[inside] = len(test.bank) + passages.of_item[inside]
            self._passages = len(passages)
        self._thread = local()
        self.called_off = np.zeros(1, bool)

    def tally(self, cohort: Cohort, examinees: range) -> Tally:
        abilities, outcome = self.test(cohort, examinees)
        if self.called_off[0]:
            # The arrays of a block that ended early hold whatever was in memory.
            raise CancelledError
        compliance = None
        if self._checker:
            compliance = self._checker.compliance(outcome.tests[: self._checked(cohort, examinees)])
        design, shadow = self._test.design, self._test.shadow
        errors, ses = outcome.estimates - abilities, outcome.standard_errors
        by_ability = None
        if isinstance(cohort.population, AbilityGrid):
            by_ability = WeightedTally.of(outcome.weighted, len(cohort.population.abilities))
        return Tally(
            examinees=len(errors),
            selected=outcome.selected,
            given=outcome.given,
            error_sum=float(errors.sum()),
            squared_error_sum=float((errors * errors).sum()),
            met_tie=int(outcome.met_tie.sum()),
            shadow=ShadowTally.of(shadow.blueprint, outcome) if shadow else NO_SHADOW,
            ability_sum=float(abilities.sum()),
            squared_ability_sum=float((abilities * abilities).sum()),
            ability_error_sum=float((abilities * errors).sum()),
            se_sum=float(ses.sum()),
            squared_se_sum=float((ses * ses).sum()),
            covered=int(np.count_nonzero(np.abs(errors) <= INTERVAL_Z * ses)),
            lengths=np.bincount(outcome.lengths, minlength=design.length + 1),
            endings=np.bincount(outcome.endings, minlength=len(ENDINGS)),
            decisions=LevelTable.of(abilities, outcome.estimates, design.cut)
            if design.cut
            else None,
            by_ability=by_ability,
            compliance=compliance,
        )

    def outcomes(self, cohort: Cohort, examinees: range) -> Outcomes:
        abilities, out = self.test(cohort, examinees)
        return Outcomes(abilities, out.estimates, out.standard_errors, out.lengths, out.endings)

    def draw(self, cohort: Cohort, examinees: range) -> tuple[FloatArray, FloatArray]:
        """Abilities, and one row of priors an examinee, which is empty if they share one."""
        design, within = self._test.design, self._test.prior_range
        abilities, priors = cohort.draw(design.seed, examinees)
        if priors is None:
            return abilities, np.empty((len(examinees), 0))
        assert within is not None
        return abilities, within.holding(design, priors)

    def _checked(self, cohort: Cohort, examinees: range) -> int:
        """How many of these tests to check. With enemies alone, checking is slower than testing."""
        if not self._test.enemies:
            return len(examinees)
        judged = np.ravel(cohort.stream)[0] in (Purpose.SIMULATE, Purpose.CHECK)
        return max(0, _CHECKED_FOR_ENEMIES - examinees.start) if judged else 0

    def test(
        self, cohort: Cohort, examinees: range, traced: bool = False
    ) -> tuple[FloatArray, Outcome]:
        if not hasattr(self._thread, "lanes"):
            self._thread.lanes = self._test.new_state(LANES)
        key = cohort_key(self._test.design.seed, cohort.stream)
        abilities, starts = self.draw(cohort, examinees)
        weighting = getattr(cohort.population, "weighting", NO_WEIGHTING)
        sitting_lanes, scores = np.empty((2, LANES), np.uintp)
        answers = np.empty((LANES, self._test.design.length), np.uintp)
        block = Block(
            ~key if cohort.retake else key,
            examinees.start,
            abilities,
            starts,
            weighting,
            sitting_lanes,
            scores,
            answers,
            np.empty(2 * len(self._passage_of), np.uintp),
            self._passage_of,
            self.called_off,
        )
        traces = len(examinees) if traced else 0
        outcome = self._empty_outcome(len(examinees), traces, len(weighting.abilities))
        state, scratch = self._thread.lanes
        with self._test.solving(state):
            position = run_block(self._tables, state, scratch, block, outcome)
        if position != FINISHED:
            raise self._ran_out(position)
        return abilities, outcome

    def _empty_outcome(self, examinees: int, traced: int, nodes: int) -> Outcome:
        items = len(self._test.bank)
        listed = (
            examinees if self._test.blueprint or self._checker else 0,
            self._test.design.length,
        )
        return Outcome(
            selected=np.zeros(items, np.int64),
            given=np.zeros(items, np.int64),
            estimates=np.empty(examinees),
            standard_errors=np.empty(examinees),
            lengths=np.empty(examinees, np.int64),
            endings=np.empty(examinees, np.uint8),
            met_tie=np.empty(examinees, bool),
            steps=np.empty((traced, self._test.design.length, 4)),
            rejected_at=np.zeros((traced, items), np.uint16),
            tests=np.full(listed, NO_ITEM, np.int32),
            ineligible=np.zeros(listed, bool),
            handed_over=np.zeros(1, np.int64),
            weighted=empty_sums(items + self._passages, nodes),
        )

    def _ran_out(self, position: int) -> RanOutError:
        content = self._test.content
        area = content.at_position[position]
        certain = int((self._tables.k[content.of_item == area] == 1).sum())
        enemies = ", after those that enemies remove" if self._test.enemies else ""
        return RanOutError(
            f"{self._test.bank.source}: an examinee ran out of items at position {position + 1}, "
            f"because k had rejected all that were left. In {content.describe(area)}, {certain} of "
            f"{content.sizes[area]} items have k = 1, and a test may need "
            f"{content.quotas[area]}{enemies}. Set that many k to 1, or run `itemcast calibrate`."
        )
