"""Compares each item's and passage's observed exposure with simulation, and with its cap."""

from dataclasses import dataclass, replace
from math import ceil
from typing import Self

import numpy as np
import pandas as pd

from itemcast.arrays import FloatArray, IntArray
from itemcast.cat.cohort import Purpose
from itemcast.cat.simulator import Simulator
from itemcast.control.items_and_passages import ItemsAndPassages
from itemcast.control.precision import critical_value
from itemcast.exposure.ability_profile import audit_sample_factor
from itemcast.monitoring.alarms import RISK_PER_QUESTION, clopper_pearson
from itemcast.monitoring.log.model import Log

FEWEST_SIMULATED, MOST_SIMULATED = 100_000, 1_000_000
_MOST_SHORTFALL = 0.25
_RECENT_SHARE = 0.1
"""The share of the risk that goes to the recent periods of a log with dates."""
_STREAM = (Purpose.AUDIT, 100)


@dataclass(frozen=True, eq=False)
class ExpectedExposure:
    """Exposure rates that are simulated afresh, so that their error is known whatever set k."""

    targets: ItemsAndPassages
    rate: FloatArray
    se: FloatArray
    caps: FloatArray
    """By item and then passage, with 1 for those that are exempt."""
    mean_length: float

    @classmethod
    def of(cls, simulator: Simulator, k: FloatArray, observed: int) -> Self:
        targets = ItemsAndPassages.of(simulator.test)
        most = FEWEST_SIMULATED if targets.uses_shadow_test else MOST_SIMULATED
        count = ceil(min(max(observed, FEWEST_SIMULATED), most) * audit_sample_factor(simulator))
        tally = simulator.run(k, count, stream=_STREAM)
        caps = np.where(targets.exempt, 1, targets.caps(simulator.design.max_exposure))
        selection = tally.item_and_passage_counts / count
        factors = 1 if targets.uses_shadow_test else k
        se = factors * np.sqrt((selection * (1 - selection) + 1 / count) / count)
        return cls(targets, factors * selection, se, caps, tally.mean_length)

    @property
    def nearest_cap(self) -> int:
        """The item or passage that uses the most of its cap, of those that have one."""
        capped = self.caps < 1
        return int((self.rate / self.caps * (capped if capped.any() else 1)).argmax())


@dataclass(frozen=True, eq=False)
class ExposureFindings:
    as_expected: bool | None
    """None if the examinees are too few to rule out even twice the cap."""
    table: pd.DataFrame
    """By target: id, kind, count, rate, lower, upper, expected, cap, departure and over_cap.

    Departure is "above" or "below" if shown to exceed the tolerance, and over_cap likewise. If only
    a recent period is over the cap, over_cap_since is its first day.
    """
    mean_length: float
    expected_length: float
    is_too_short: bool
    detectable: float
    """The rate from which an item at the usual cap would raise an alarm."""


def exposure_counts(log: Log, targets: ItemsAndPassages, first: int = 0) -> IntArray:
    """An item that was shown counts, answered or not, and a passage counts once a sitting."""
    rows = slice(log.first_row[first], None)
    given = np.bincount(log.items[rows], minlength=len(targets.ids))
    if targets.has_passages:
        passages = targets.controlled_as[log.items[rows]]
        inside = passages >= targets.item_count
        pairs = np.unique(
            log.sitting_of_row[rows][inside] * np.int64(len(given)) + passages[inside]
        )
        given += np.bincount(pairs % len(given), minlength=len(given))
    return given


def check_exposure(
    expected: ExpectedExposure,
    counts: IntArray,
    examinees: int,
    tolerance: float,
    abandoned: float | None = None,
    is_dated: bool = False,
) -> ExposureFindings:
    """`counts` may leave out the passages. `abandoned` is a share of the tests, if it is known."""
    targets, known = expected.targets, slice(len(counts))
    planned, se, caps = expected.rate[known], expected.se[known], expected.caps[known]
    risk = (1 - _RECENT_SHARE if is_dated else 1) * RISK_PER_QUESTION / 2 / len(counts)
    rate, (lower, upper) = counts / examinees, clopper_pearson(counts, examinees, risk)
    noise = critical_value(risk, 1) * se
    down, up = np.hypot(rate - lower, noise), np.hypot(upper - rate, noise)

    mean_length = float(counts[: targets.item_count].sum() / examinees)
    shortfall = max(1 - mean_length / expected.mean_length, 0)
    abandoned = 2 * shortfall if abandoned is None else abandoned
    # Abandoned tests lower exposure, most of all that of late items and of those who give up.
    lost = abandoned * np.minimum(3 * planned, 1)
    above, below = (
        rate - down - planned > tolerance * caps,
        planned - lost - rate - up > tolerance * caps,
    )
    over_cap = lower > (1 + tolerance) * caps
    is_too_short = shortfall - 2 / np.sqrt(examinees) > _MOST_SHORTFALL

    departs = bool((above | below | over_cap).any() or is_too_short)
    cap = float(np.median(caps[caps < 1])) if (caps < 1).any() else 1.0
    every = np.unique(np.linspace(0, examinees, 2001).astype(np.int64))
    shown = every[clopper_pearson(every, examinees, risk)[0] > (1 + tolerance) * cap]
    detectable = float(shown[0] / examinees) if len(shown) else np.nan
    can_tell = detectable <= 2 * cap or (cap > 0.5 and up.max() < 0.25)
    table = pd.DataFrame(
        {
            "id": targets.ids[known],
            "kind": [targets.kind(unit) for unit in range(len(counts))],
            "count": counts,
            "rate": rate,
            "lower": lower,
            "upper": upper,
            "expected": planned,
            "cap": caps,
            "departure": np.select([above, below], ["above", "below"], ""),
            "over_cap": over_cap,
            "over_cap_since": "",
        }
    )
    verdict = False if departs else True if can_tell else None
    return ExposureFindings(
        verdict, table, mean_length, expected.mean_length, bool(is_too_short), detectable
    )


def with_recent_excess(
    found: ExposureFindings, log: Log, targets: ItemsAndPassages, tolerance: float
) -> ExposureFindings:
    """Adds what is over its cap in a recent period, which a long log would dilute."""
    table, firsts = found.table.copy(), log.recent_periods
    highest = np.where(table["over_cap"], np.inf, (1 + tolerance) * table["cap"])
    for first in firsts:
        risk = _RECENT_SHARE * RISK_PER_QUESTION / len(firsts) / len(table)
        lower, _ = clopper_pearson(exposure_counts(log, targets, first), len(log) - first, risk)
        table.loc[lower > highest, ["over_cap", "over_cap_since"]] = True, log.day(first)
        highest = np.maximum(highest, lower)
    return _with_table(found, table)


def with_outside_rows(
    found: ExposureFindings, given: dict[str, int], examinees: int, cap: float, tolerance: float
) -> ExposureFindings:
    """Adds a row for each item that k was set without, whose expected exposure is 0."""
    if not given:
        return found
    counts = np.array(list(given.values()))
    lower, upper = clopper_pearson(counts, examinees, RISK_PER_QUESTION / 2 / len(found.table))
    rows = pd.DataFrame({"id": list(given), "kind": "outside item", "count": counts}).assign(
        rate=counts / examinees,
        lower=lower,
        upper=upper,
        expected=0.0,
        cap=cap,
        departure=np.where(lower > tolerance * cap, "above", ""),
        over_cap=lower > (1 + tolerance) * cap,
        over_cap_since="",
    )
    return _with_table(found, pd.concat([found.table, rows], ignore_index=True))


def _with_table(found: ExposureFindings, table: pd.DataFrame) -> ExposureFindings:
    departs = (table["over_cap"] | (table["departure"] != "")).any()
    return replace(found, table=table, as_expected=False if departs else found.as_expected)
