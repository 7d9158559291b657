"""Runs the compiled replay on a log's tests, under one design."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from itemcast.analysis.simulation import without_blueprint
from itemcast.arrays import BoolArray, FloatArray, IntArray
from itemcast.bank.model import Bank
from itemcast.bank.options import PRIOR_ROLES
from itemcast.cat.adaptive_test import AdaptiveTest
from itemcast.cat.compiled.outranking import MOST_PROBES, Allowance, Probes
from itemcast.cat.compiled.replay import PASSED_OVER, Findings, Logged, Traits, replay
from itemcast.cat.compiled.steps import EnemyLists, Rules
from itemcast.cat.quadrature import PriorRange, greatest_bend
from itemcast.design.fields import RANDOM_GROUPS
from itemcast.design.model import Design
from itemcast.monitoring.log.model import Log
from itemcast.population.priors import completed_priors

EXACT = Allowance(at_start=0.0, in_estimate=2e-4, spacing=0.0, in_criterion=0.0)
_SITTINGS_AT_ONCE = 10_000
"""So that Ctrl-C is heard."""


def allowances(widest: float, rounding: dict[str, float]) -> list[Allowance]:
    """From our own arithmetic to that of 33, 21 and 15 nodes between ±4.

    Each also allows for the `rounding` of the log's starts.
    """
    shares = ((0.3, 0.25), (0.6, 0.4), (1.0, 0.6))
    errors = [(max(share * widest, EXACT.in_estimate), spacing) for share, spacing in shares]
    levels = [EXACT, *(Allowance(error, error, spacing, 0.4 * error) for error, spacing in errors)]
    first, mean, sd = (rounding.get(role, 0.0) for role in PRIOR_ROLES)
    return [
        each._replace(at_start=each.at_start + max(first, mean), in_prior=1.5 * mean + 6 * sd)
        for each in levels
    ]


@dataclass(frozen=True, eq=False)
class Replayed:
    """See `Findings`."""

    outcome: NDArray[np.uint8]
    row: IntArray
    other: IntArray
    draws: IntArray
    events: FloatArray
    latest: IntArray
    leads: FloatArray
    trail: FloatArray

    @property
    def broken(self) -> BoolArray:
        return self.outcome >= PASSED_OVER

    def with_counts_of(self, other: Self) -> Self:
        return replace(self, draws=self.draws + other.draws, events=self.events + other.events)


def logged_starts(design: Design, log: Log) -> FloatArray | None:
    """By sitting: its first estimate, prior mean and prior SD."""
    if not log.starts:
        return None
    own = [log.starts.get(role, np.full(len(log), np.nan)) for role in PRIOR_ROLES]
    return completed_priors(design.default_prior, np.column_stack(own))


def picks_can_be_checked(design: Design, log: Log) -> bool:
    return (
        design.constraints is None
        and design.selection != "progressive"
        and _has_starts(design, log)
    )


def picks_show_estimates(design: Design, log: Log) -> bool:
    """Whether an engine with other estimates would soon give other items."""
    return picks_can_be_checked(design, log) and design.selection not in ("cut", *RANDOM_GROUPS)


def _has_starts(design: Design, log: Log) -> bool:
    return bool(log.starts) or not design.has_examinee_priors


class Replayer:
    def __init__(
        self, bank: Bank, design: Design, k: FloatArray, log: Log, lets_return: bool = False
    ) -> None:
        plain = design if design.constraints is None else without_blueprint(design)
        starts, covered = logged_starts(design, log), None
        if starts is not None:
            covered = PriorRange.covering(design, starts)
            starts = covered.holding(design, starts)
        self.design = design
        self.checks_stops = design.constraints is None and _has_starts(design, log)
        self._test = test = AdaptiveTest(bank, plain.replace(final_estimator=None), covered)
        self._tables = test.tables(k)
        if self._tables.enemies is None:
            # So that one compiled replay serves every design.
            none = EnemyLists(np.zeros(len(bank) + 1, np.uint32), np.empty(0, np.uint16))
            self._tables = self._tables._replace(enemies=none)
        self._state, self._scratch = test.new_state(1)
        self._probes = Probes(
            thetas=np.empty(MOST_PROBES),
            floors=np.empty(MOST_PROBES),
            heads=np.empty(len(bank), np.uint16),
            gaps=np.empty((len(bank) + 1, MOST_PROBES)),
        )
        own = np.empty((len(log), 0)) if starts is None else starts
        self._log = Logged(*log.history, log.scores, own)
        self._traits = Traits(
            area=test.ranked_in,
            identical=test.identical,
            bend=greatest_bend(bank),
            ends=np.array(test.aims, float),
            steepest=float(bank.slope.max()),
            checks_picks=picks_can_be_checked(design, log),
            lets_return=lets_return,
            checks_stops=self.checks_stops,
        )

    @property
    def rules(self) -> Rules:
        return self._tables.rules

    def start_all_at(self, start: FloatArray) -> None:
        """In place of the log's own starts, and within their range."""
        self._log.starts[:] = start

    def run(
        self, allowance: Allowance, sittings: IntArray, limits: IntArray, with_trail: bool = False
    ) -> Replayed:
        """`limits` is by sitting of the log: how many of its rows to replay."""
        if self.design.estimator != "eap" and self.design.selection != "posterior-information":
            allowance = allowance._replace(spacing=0.0)
        size, count = len(self._test.bank), len(sittings)
        out = Findings(
            outcome=np.zeros(count, np.uint8),
            row=np.zeros(count, np.int64),
            other=np.zeros(count, np.int64),
            draws=np.zeros((3, size), np.int64),
            events=np.zeros((2, 2)),
            latest=np.zeros(size + 2, np.int64),
            leads=np.zeros((count, 2)),
            trail=np.zeros((count, len(self.rules.group_at) * with_trail, 2)),
            marks=np.zeros(size, np.uint8),
            marked=np.zeros(size + 1, np.int64),
        )
        engine = self._tables, self._state, self._scratch, self._probes
        for first in range(0, count, _SITTINGS_AT_ONCE):
            part = slice(first, first + _SITTINGS_AT_ONCE)
            by_test = ("outcome", "row", "other", "leads", "trail")
            into = out._replace(**{name: getattr(out, name)[part] for name in by_test})
            which = sittings[part]
            replay(*engine, self._log, self._traits, allowance, which, limits[which], into)
        return Replayed(*out[:8])
