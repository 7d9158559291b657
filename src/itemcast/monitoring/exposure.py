"""Is exposure as expected? Each item and passage, against simulation and against its cap."""

from dataclasses import dataclass, replace
from math import ceil
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import betaincinv

from itemcast.arrays import FloatArray, IntArray
from itemcast.cat.cohort import Purpose
from itemcast.cat.simulator import Simulator
from itemcast.control.items_and_passages import ItemsAndPassages
from itemcast.control.precision import critical_value
from itemcast.exposure.profile import audit_effort
from itemcast.monitoring.log.model import Log
from itemcast.monitoring.sizes import RISK_A_QUESTION

_FEWEST_SIMULATED, _MOST_SIMULATED = 100_000, 1_000_000
_MOST_SHORTFALL = 0.25
_LATE_SHARE = 0.1
"""Of the risk, for the late stretches of a log with dates."""
_STREAM = (Purpose.AUDIT, 100)


@dataclass(frozen=True, eq=False)
class Expected:
    """Simulated afresh, so that its error is known, whatever made the k file."""

    units: ItemsAndPassages
    rate: FloatArray
    se: FloatArray
    caps: FloatArray
    """By unit, with 1 for those that are exempt."""
    mean_length: float

    @classmethod
    def of(cls, simulator: Simulator, k: FloatArray, observed: int) -> Self:
        units = ItemsAndPassages.of(simulator.test)
        most = _FEWEST_SIMULATED if units.uses_shadow_test else _MOST_SIMULATED
        size = ceil(min(max(observed, _FEWEST_SIMULATED), most) * audit_effort(simulator))
        tally, factors = simulator.run(k, size, stream=_STREAM), units.factors(k)
        caps = np.where(
            units.uses_shadow_test & (factors == 0), 1, units.caps(simulator.design.max_exposure)
        )
        selection, factors = tally.unit_counts / size, np.where(units.uses_shadow_test, 1, factors)
        se = factors * np.sqrt((selection * (1 - selection) + 1 / size) / size)
        return cls(units, factors * selection, se, caps, tally.mean_length)

    @property
    def fullest(self) -> int:
        """The unit that uses the most of its cap, of those that have one."""
        capped = self.caps < 1
        return int((self.rate / self.caps * (capped if capped.any() else 1)).argmax())


@dataclass(frozen=True, eq=False)
class ExposureFindings:
    as_expected: bool | None
    """None if the examinees are too few to rule out even twice the cap."""
    table: pd.DataFrame
    """By unit: id, kind, count, rate, lower, upper, expected, cap, departure and over_cap.

    Departure is "above" or "below" if shown to exceed the size, and over_cap likewise. If only a
    late stretch is over the cap, over_cap_since is its first day.
    """
    mean_length: float
    expected_length: float
    is_too_short: bool
    detectable: float
    """The rate from which an item at the usual cap would raise an alarm."""


def unit_counts(log: Log, units: ItemsAndPassages, first: int = 0) -> IntArray:
    """An item that was shown counts, answered or not, and a passage counts once a sitting."""
    rows = slice(log.first_row[first], None)
    given = np.bincount(log.items[rows], minlength=len(units.ids))
    if units.has_passages:
        passages = units.drawn_as[log.items[rows]]
        inside = passages >= units.item_count
        pairs = np.unique(
            log.sitting_of_row[rows][inside] * np.int64(len(given)) + passages[inside]
        )
        given += np.bincount(pairs % len(given), minlength=len(given))
    return given


def check_exposure(
    expected: Expected,
    counts: IntArray,
    examinees: int,
    size: float,
    abandoned: float | None = None,
    is_dated: bool = False,
) -> ExposureFindings:
    """`counts` may leave out the passages. `abandoned` is a share of the tests, if it is known."""
    units, known = expected.units, slice(len(counts))
    due, se, caps = expected.rate[known], expected.se[known], expected.caps[known]
    risk = (1 - _LATE_SHARE * is_dated) * RISK_A_QUESTION / 2 / len(counts)
    rate, (lower, upper) = counts / examinees, exact_bounds(counts, examinees, risk)
    reach = critical_value(risk, 1) * se
    down, up = np.hypot(rate - lower, reach), np.hypot(upper - rate, reach)

    mean_length = float(counts[: units.item_count].sum() / examinees)
    shortfall = max(1 - mean_length / expected.mean_length, 0)
    abandoned = 2 * shortfall if abandoned is None else abandoned
    # Abandoned tests lower exposure, most of all that of late items and of those who give up.
    lost = abandoned * np.minimum(3 * due, 1)
    above, below = rate - down - due > size * caps, due - lost - rate - up > size * caps
    over_cap = lower > (1 + size) * caps
    is_too_short = shortfall - 2 / np.sqrt(examinees) > _MOST_SHORTFALL

    departs = bool((above | below | over_cap).any() or is_too_short)
    cap = float(np.median(caps[caps < 1])) if (caps < 1).any() else 1.0
    every = np.unique(np.linspace(0, examinees, 2001).astype(np.int64))
    shown = every[exact_bounds(every, examinees, risk)[0] > (1 + size) * cap]
    detectable = float(shown[0] / examinees) if len(shown) else np.nan
    can_tell = detectable <= 2 * cap or (cap > 0.5 and up.max() < 0.25)
    table = pd.DataFrame(
        {
            "id": units.ids[known],
            "kind": [units.kind(unit) for unit in range(len(counts))],
            "count": counts,
            "rate": rate,
            "lower": lower,
            "upper": upper,
            "expected": due,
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


def with_late_excess(
    found: ExposureFindings, log: Log, units: ItemsAndPassages, size: float
) -> ExposureFindings:
    """Adds what is over its cap in a late stretch, which a long log would dilute."""
    table, firsts = found.table.copy(), log.late_stretches
    highest = np.where(table["over_cap"], np.inf, (1 + size) * table["cap"])
    for first in firsts:
        risk = _LATE_SHARE * RISK_A_QUESTION / len(firsts) / len(table)
        lower, _ = exact_bounds(unit_counts(log, units, first), len(log) - first, risk)
        table.loc[lower > highest, ["over_cap", "over_cap_since"]] = True, log.day(first)
        highest = np.maximum(highest, lower)
    return _with_table(found, table)


def with_outsiders(
    found: ExposureFindings, given: dict[str, int], examinees: int, cap: float, size: float
) -> ExposureFindings:
    """Adds a row for each item that k was made without, and so was never due."""
    if not given:
        return found
    counts = np.array(list(given.values()))
    lower, upper = exact_bounds(counts, examinees, RISK_A_QUESTION / 2 / len(found.table))
    rows = pd.DataFrame({"id": list(given), "kind": "outside item", "count": counts}).assign(
        rate=counts / examinees,
        lower=lower,
        upper=upper,
        expected=0.0,
        cap=cap,
        departure=np.where(lower > size * cap, "above", ""),
        over_cap=lower > (1 + size) * cap,
        over_cap_since="",
    )
    return _with_table(found, pd.concat([found.table, rows], ignore_index=True))


def _with_table(found: ExposureFindings, table: pd.DataFrame) -> ExposureFindings:
    departs = (table["over_cap"] | (table["departure"] != "")).any()
    return replace(found, table=table, as_expected=False if departs else found.as_expected)


def exact_bounds(
    counts: IntArray, examinees: int | IntArray, risk: float
) -> tuple[FloatArray, FloatArray]:
    """Clopper and Pearson's, each one-sided."""

    def lower(hits: IntArray) -> FloatArray:
        return np.where(hits > 0, betaincinv(np.maximum(hits, 1), examinees - hits + 1, risk), 0)

    return lower(counts), 1 - lower(examinees - counts)
