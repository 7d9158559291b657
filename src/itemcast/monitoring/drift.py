"""Has an item leaked or drifted? Each item's shift in b, by marginal maximum likelihood.

With the other items as calibrated, a response's likelihood ratio for a shift is the posterior mean
of P(score | θ − shift) / P(score | θ). That holds however adaptively the item was chosen.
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
from itemcast.monitoring.log.model import UNANSWERED, Log
from itemcast.monitoring.posteriors import Posteriors
from itemcast.monitoring.sizes import RISK_A_QUESTION

LARGEST_SHIFT = 4.0
FEWEST_RESPONSES = 20
_KNOTS = np.array([0.2, 0.4, 0.65, 1.0, 1.5, 2.2, 3.0, LARGEST_SHIFT])
_KNOTS = np.concatenate([-_KNOTS[::-1], [0], _KNOTS])
_SHIFTS = np.linspace(-LARGEST_SHIFT, LARGEST_SHIFT, 1601)
_BETWEEN_KNOTS = CubicSpline(_KNOTS, np.eye(len(_KNOTS)))(_SHIFTS).T
_RISK_OF_SIZE = 0.005
_ONSET_EVIDENCE = 4.0
"""In log likelihood: how much better than the log's first day a later onset must fit."""
_VAGUEST = 1.0
"""An item whose interval reaches further than this was not really judged."""
_ROWS_AT_ONCE = 4096


@dataclass(frozen=True, eq=False)
class DriftFindings:
    table: pd.DataFrame
    """By item: responses, b_shift, shift_lower, shift_upper, drifting, judged and since.

    A negative shift makes the item easier. The bounds are at 99%.
    """
    is_dated: bool
    rests_on_blanks: bool = False
    """Whether some item's verdict depends on how the engine scores blanks."""

    @property
    def drifting(self) -> list[str] | None:
        """The largest shift first. None if most responses are to items that can't be judged."""
        table = self.table
        ids = table[table["drifting"]].sort_values("b_shift", key=abs, ascending=False)["id"]
        can_tell = 2 * table["responses"][table["judged"]].sum() > table["responses"].sum()
        return ids.tolist() if len(ids) or (can_tell and not self.rests_on_blanks) else None


class _Shift(NamedTuple):
    estimate: float = nan
    lower: float = nan
    upper: float = nan
    is_shown: bool = False
    onset: int = 0
    """Among the item's responses."""


def check_drift(bank: Bank, log: Log, posteriors: Posteriors, size: float) -> DriftFindings:
    first_row = log.first_row[posteriors.first_sitting]
    rows = first_row + np.flatnonzero(log.scores[first_row:] != UNANSWERED)
    rows = rows[np.argsort(log.items[rows].astype(np.uint16), kind="stable")]
    responses = np.bincount(log.items[rows], minlength=len(bank))
    tested, parameters = int((responses >= FEWEST_RESPONSES).sum()), parameter_table(bank)
    shifts, since = [], np.full(len(bank), "NaT", "datetime64[D]")
    for item, own in enumerate(np.split(rows, responses.cumsum()[:-1])):
        shift = _Shift()
        if len(own) >= FEWEST_RESPONSES:
            sittings = log.sitting_of_row[own]
            ratios = _log_ratios(parameters[item], posteriors, sittings, log.scores[own])
            shift = _judge(ratios, log.dates is not None, size, tested)
            if shift.onset and log.dates is not None:
                since[item] = log.dates[sittings[shift.onset]]
        shifts.append(shift)
    found = pd.DataFrame(shifts)
    table = pd.DataFrame(
        {
            "id": bank.ids,
            "responses": responses,
            "b_shift": found["estimate"],
            "shift_lower": found["lower"],
            "shift_upper": found["upper"],
            "drifting": found["is_shown"],
            "judged": found["is_shown"] | (found[["lower", "upper"]].abs().max(axis=1) < _VAGUEST),
            "since": np.where(np.isnat(since), "", since.astype(str)),
        }
    )
    return DriftFindings(table, log.dates is not None)


def _log_ratios(
    item: FloatArray, posteriors: Posteriors, sittings: NDArray[np.int32], scores: NDArray[np.int16]
) -> Float32Array:
    """By response and knot."""
    shifted = posteriors.nodes[:, None] - _KNOTS
    chances = curves(item[None], shifted).probability[0].reshape(*shifted.shape, -1).clip(1e-30)
    ratios = (chances / chances[:, len(_KNOTS) // 2, None]).clip(1e-12, 1e12).astype(np.float32)
    means = np.empty((len(scores), len(_KNOTS)), np.float32)
    for score in np.unique(scores):
        places, by_knot = np.flatnonzero(scores == score), np.ascontiguousarray(ratios[..., score])
        for first in range(0, len(places), _ROWS_AT_ONCE):
            part = places[first : first + _ROWS_AT_ONCE]
            means[part] = posteriors.weights[sittings[part] - posteriors.first_sitting] @ by_knot
    return np.log(means)


def _judge(ratios: Float32Array, is_dated: bool, size: float, items: int) -> _Shift:
    """A shift is shown if it differs from 0, allowing for the number of items, and exceeds `size`.

    With dates it may also hold for only the latest half of the responses, or quarter, and so on.
    Those stretches share a tenth of the risk.
    """
    stretches = int(np.log2(len(ratios) / FEWEST_RESPONSES)) if is_dated else 0
    onsets = len(ratios) - (len(ratios) >> np.arange(stretches + 1))
    parts = np.array([part.sum(axis=0, dtype=float) for part in np.split(ratios, onsets[1:])])
    heights = parts[::-1].cumsum(axis=0)[::-1] @ _BETWEEN_KNOTS
    shares = [0.9, *[0.1 / max(stretches, 1)] * stretches]
    is_shown = any(
        _z_beyond(curve, 0) > critical_value(share * RISK_A_QUESTION, 2 * items)
        and _z_beyond(curve, size) > critical_value(share * _RISK_OF_SIZE, 1)
        for curve, share in zip(heights, shares, strict=True)
    )
    onset, curve = 0, heights[0]
    if is_shown and is_dated:
        from_each = ratios[::-1].cumsum(axis=0, dtype=float)[::-1]
        best = int((from_each @ _BETWEEN_KNOTS[:, ::20]).max(axis=1).argmax())
        if (later := from_each[best] @ _BETWEEN_KNOTS).max() > curve.max() + _ONSET_EVIDENCE:
            onset, curve = best, later
    inside = _SHIFTS[curve >= curve.max() - critical_value(_RISK_OF_SIZE, 1) ** 2 / 2]
    return _Shift(float(_SHIFTS[curve.argmax()]), inside[0], inside[-1], is_shown, onset)


def _z_beyond(curve: FloatArray, size: float) -> float:
    """The root of the likelihood ratio statistic, against every shift within ±size."""
    return float(np.sqrt(2 * (curve.max() - curve[np.abs(_SHIFTS) <= size + 1e-9].max())))
