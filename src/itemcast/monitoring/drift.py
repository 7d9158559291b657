"""Item parameter drift (Bock, Muraki & Pfeiffenberger, 1988, Journal of Educational Measurement).

Each item's shift in b is estimated by marginal maximum likelihood, with the other items fixed at
their banked values, and judged by a likelihood ratio test. A response's likelihood ratio is the
posterior mean of P(score | θ − shift) / P(score | θ), however adaptively the item was chosen.
"""

from dataclasses import dataclass
from math import nan
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.interpolate import CubicSpline

from itemcast.arrays import Float32Array, FloatArray
from itemcast.bank.model import Bank
from itemcast.cat.items import curves, parameter_table
from itemcast.control.precision import critical_value
from itemcast.monitoring.ability_distribution import Posteriors
from itemcast.monitoring.alarms import DRIFT_RISK, ONSET_EVIDENCE
from itemcast.monitoring.log.model import UNANSWERED, Log

LARGEST_SHIFT = 4.0
FEWEST_RESPONSES = 20
_KNOTS = np.array([0.2, 0.4, 0.65, 1.0, 1.5, 2.2, 3.0, LARGEST_SHIFT])
_KNOTS = np.concatenate([-_KNOTS[::-1], [0], _KNOTS])
_SHIFTS = np.linspace(-LARGEST_SHIFT, LARGEST_SHIFT, 1601)
_BETWEEN_KNOTS = CubicSpline(_KNOTS, np.eye(len(_KNOTS)))(_SHIFTS).T
_RISK_OF_INTERVAL = 0.005
_WIDEST_INTERVAL = 1.0
"""An item whose interval reaches further than this was not really judged."""
_ROWS_AT_ONCE = 4096


@dataclass(frozen=True, eq=False)
class DriftFindings:
    table: pd.DataFrame
    """By item: responses, b_shift, shift_lower, shift_upper, drifting, judged and since.

    A negative shift makes the item easier. The bounds are at 99%.
    """
    is_dated: bool
    depends_on_blanks: bool = False
    """Whether some item's verdict depends on how the engine scores blanks."""

    @property
    def drifting(self) -> list[str] | None:
        """The largest shift first. None if most responses are to items that can't be judged."""
        table = self.table
        ids = table[table["drifting"]].sort_values("b_shift", key=abs, ascending=False)["id"]
        can_tell = 2 * table["responses"][table["judged"]].sum() > table["responses"].sum()
        return ids.tolist() if len(ids) or (can_tell and not self.depends_on_blanks) else None


class _Drift(NamedTuple):
    b_shift: float = nan
    shift_lower: float = nan
    shift_upper: float = nan
    drifting: bool = False
    onset: int = 0
    """The place among the item's responses from which it has drifted."""


def check_drift(bank: Bank, log: Log, posteriors: Posteriors, tolerance: float) -> DriftFindings:
    """The posteriors must be those of every sitting from some one on."""
    first_row = log.first_row[posteriors.sittings[0]]
    rows = first_row + np.flatnonzero(log.scores[first_row:] != UNANSWERED)
    rows = rows[np.argsort(log.items[rows].astype(np.uint16), kind="stable")]
    responses = np.bincount(log.items[rows], minlength=len(bank))
    tested, parameters = int((responses >= FEWEST_RESPONSES).sum()), parameter_table(bank)
    shifts, since = [], np.full(len(bank), "NaT", "datetime64[D]")
    for item, its_rows in enumerate(np.split(rows, responses.cumsum()[:-1])):
        shift = _Drift()
        if len(its_rows) >= FEWEST_RESPONSES:
            sittings = log.sitting_of_row[its_rows]
            ratios = _log_ratios(parameters[item], posteriors, sittings, log.scores[its_rows])
            shift = _test_shift(ratios, log.dates is not None, tolerance, tested)
            if shift.onset and log.dates is not None:
                since[item] = log.dates[sittings[shift.onset]]
        shifts.append(shift)
    table = pd.DataFrame({"id": bank.ids, "responses": responses})
    table = table.join(pd.DataFrame(shifts).drop(columns="onset"))
    furthest = table[["shift_lower", "shift_upper"]].abs().max(axis=1)
    table["judged"] = table["drifting"] | (furthest < _WIDEST_INTERVAL)
    table["since"] = np.where(np.isnat(since), "", since.astype(str))
    return DriftFindings(table, log.dates is not None)


def _log_ratios(
    item: FloatArray, posteriors: Posteriors, sittings: NDArray[np.int32], scores: NDArray[np.int16]
) -> Float32Array:
    """The log likelihood ratio of each response, for the shift at each knot."""
    shifted = posteriors.nodes[:, None] - _KNOTS
    probabilities = (
        curves(item[None], shifted).probability[0].reshape(*shifted.shape, -1).clip(1e-30)
    )
    ratios = (
        (probabilities / probabilities[:, len(_KNOTS) // 2, None])
        .clip(1e-12, 1e12)
        .astype(np.float32)
    )
    means = np.empty((len(scores), len(_KNOTS)), np.float32)
    for score in np.unique(scores):
        places, by_knot = np.flatnonzero(scores == score), np.ascontiguousarray(ratios[..., score])
        for first in range(0, len(places), _ROWS_AT_ONCE):
            part = places[first : first + _ROWS_AT_ONCE]
            means[part] = posteriors.weights[sittings[part] - posteriors.sittings[0]] @ by_knot
    return np.log(means)


def _test_shift(ratios: Float32Array, is_dated: bool, tolerance: float, items: int) -> _Drift:
    """An item drifts if its shift differs from 0, after Bonferroni, and exceeds the tolerance.

    With dates it may also hold for only the latest half of the responses, or quarter, and so on.
    Those periods share a tenth of the risk.
    """
    periods = int(np.log2(len(ratios) / FEWEST_RESPONSES)) if is_dated else 0
    onsets = len(ratios) - (len(ratios) >> np.arange(periods + 1))
    parts = np.array([part.sum(axis=0, dtype=float) for part in np.split(ratios, onsets[1:])])
    log_ratios = parts[::-1].cumsum(axis=0)[::-1] @ _BETWEEN_KNOTS
    shares = [0.9, *[0.1 / max(periods, 1)] * periods]
    drifting = any(
        _z_beyond(curve, 0) > critical_value(share * DRIFT_RISK, 2 * items)
        and _z_beyond(curve, tolerance) > critical_value(share * _RISK_OF_INTERVAL, 1)
        for curve, share in zip(log_ratios, shares, strict=True)
    )
    onset, curve = 0, log_ratios[0]
    if drifting and is_dated:
        from_each = ratios[::-1].cumsum(axis=0, dtype=float)[::-1]
        best = int((from_each @ _BETWEEN_KNOTS[:, ::20]).max(axis=1).argmax())
        if (later := from_each[best] @ _BETWEEN_KNOTS).max() > curve.max() + ONSET_EVIDENCE:
            onset, curve = best, later
    inside = _SHIFTS[curve >= curve.max() - critical_value(_RISK_OF_INTERVAL, 1) ** 2 / 2]
    return _Drift(float(_SHIFTS[curve.argmax()]), inside[0], inside[-1], drifting, onset)


def _z_beyond(curve: FloatArray, tolerance: float) -> float:
    """The root of the likelihood ratio statistic, against every shift within ±tolerance."""
    return float(np.sqrt(2 * (curve.max() - curve[np.abs(_SHIFTS) <= tolerance + 1e-9].max())))
