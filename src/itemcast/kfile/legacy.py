"""k files of earlier kinds, and what their columns show in place of what they don't record.

Those of 0.1.0, like plain ones from other programs, record no design. Those of format 1 record no
verdict, no exemptions and no checksum.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from itemcast.arrays import BoolArray, FloatArray
from itemcast.bank.model import Bank
from itemcast.cat.adaptive_test import AdaptiveTest
from itemcast.control.precision import CONTROLLED_BELOW, MARGIN
from itemcast.design.caps import K_FILE_COLUMN
from itemcast.design.model import Design
from itemcast.errors import ItemcastError
from itemcast.kfile.record import Record
from itemcast.kfile.table import KTable

_CLEARLY_LOOSER = 1.04


def record_shown_by(table: KTable) -> Record:
    """The few settings that the file's other columns show."""
    settings: dict[str, Any] = {}
    scales = table.numbers("scale")
    if len(scales := np.unique(scales[np.isfinite(scales)])) == 1 and table.has("a"):
        settings["scale"] = float(scales[0])
    if ties := table.tie_rule():
        settings["ties"] = ties
    elif table.has("exposure_rate") and (table.has("scale") or table.has("selection_rate")):
        # 0.1.0 wrote these columns, and took ties in bank order.
        settings["ties"] = "bank-order"
    return Record(settings, conditional=table.has("worst_theta") or None)


def unlike_their_rates(table: KTable, record: Record) -> BoolArray:
    """In format 1, the rows whose k is no longer the exposure rate over the selection rate."""
    settings = record.settings
    if settings["constraints"] is not None:
        return np.zeros(len(table.k), bool)
    gaps = np.abs(table.k * table.numbers("selection_rate") - table.numbers("exposure_rate"))
    noise = 2 * (settings["margin"] or MARGIN) * _caps(table, record)
    return np.asarray(gaps > noise)


def with_verdict(table: KTable, record: Record, bank: Bank, design: Design) -> Record:
    """A record of format 1, which exempts what its test forced, and holds if its own rates do."""
    selected, caps = table.numbers("selection_rate"), _caps(table, record)
    if record.settings["constraints"] is None:
        return replace(record, holds=bool((table.k * selected <= caps).all()))
    passages = [name for name in table.cells("stimulus") if name]
    inside = np.array(table.cells("stimulus")) != ""
    ids = np.array([*table.ids, *passages])
    rates = np.append(selected, table.numbers("stimulus_exposure_rate")[inside])
    # A passage's cap is at most the highest of its items', unless the stimuli give it one.
    highest = pd.Series(caps[inside]).groupby(np.array(passages)).transform("max")
    caps, exempt = np.append(caps, highest), []
    if (rates == 1).any() and design.constraints is not None:
        forced = AdaptiveTest(bank, design).forced
        exempt = [each.id for each in forced if each.id in ids[rates == 1]]
    holds = bool(((rates <= caps) | np.isin(ids, exempt)).all())
    return replace(record, settings={**record.settings, "exempt": exempt or None}, holds=holds)


def _caps(table: KTable, record: Record) -> FloatArray:
    specific = table.numbers(K_FILE_COLUMN) if record.settings["cap_column"] else np.nan
    return np.where(
        np.isnan(specific), np.full(len(table.k), record.settings["max_exposure"]), specific
    )


def rates_in_words(table: KTable) -> str:
    """All that the file shows of its length and cap. Exposure rates sum to the mean length."""
    if not (rates := _population_rates(table)).size:
        return ""
    highest = np.nanmax(np.append(table.numbers("exposure_rate"), rates))
    return (
        f"Its exposure rates are those of tests of {rates.sum():.1f} items on average, and "
        f"reach {highest:.3f}."
    )


def refuse_unfit_defaults(table: KTable, bank: Bank, design: Design, defaulted: set[str]) -> None:
    """A length or cap that neither the file nor the user states must fit the file's rates."""
    advice = "Give the design that k was made for:"
    if "length" in defaulted and not _can_give(design, table, bank):
        length = f"at most {design.length}" if design.stops_early else design.length
        raise ItemcastError(
            f"{table.name} doesn't record its test. {rates_in_words(table)} This test would have "
            f"{length}. {advice} `length`, `max_exposure` and any other settings, or `design`."
        )
    if (
        "max_exposure" in defaulted
        and (cap := _apparent_cap(table, bank)) * _CLEARLY_LOOSER < design.max_exposure
    ):
        raise ItemcastError(
            f"{table.name} doesn't record its test, but its exposure rates are those of a cap of "
            f"about {cap:.2g}, and this test would have {design.max_exposure:g}. "
            f"{advice} `max_exposure` and any other settings, or `design`."
        )


def _apparent_cap(table: KTable, bank: Bank) -> float:
    """Controlled items sit just under the cap that k was made for."""
    rows = table.rows(bank)
    rates = table.numbers("exposure_rate")[rows][table.k[rows] < CONTROLLED_BELOW]
    rates = rates[np.isfinite(rates)]
    return float(np.median(rates)) / (1 - MARGIN) if rates.size else 1.0


def _can_give(design: Design, table: KTable, bank: Bank) -> bool:
    """Rows may have been deleted: those of retired items, and a few that left no trace."""
    if not (rates := _population_rates(table)).size:
        return True
    total, absent = rates.sum(), len(bank.retired.difference(table.ids))
    decimals = next((d for d in range(1, 6) if np.allclose(rates, rates.round(d), 0, 1e-9)), 6)
    rounding = 2 * 10.0**-decimals * len(rates) ** 0.5
    if rounding < 0.05 and abs(total - round(total)) <= rounding:
        return bool(design.shortest_length <= round(total) <= design.length)
    return bool(
        design.shortest_length - 1 - absent * rates.max() < total <= design.length + rounding
    )


def _population_rates(table: KTable) -> FloatArray:
    conditional = table.has("worst_theta")
    rates = table.numbers("population_exposure_rate" if conditional else "exposure_rate")
    return np.asarray(rates[np.isfinite(rates)])
