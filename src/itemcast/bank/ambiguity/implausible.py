"""Plausibility checks of the parameters themselves, however their columns were found."""

import numpy as np

from itemcast.arrays import BoolArray, FloatArray
from itemcast.bank.ambiguity.candidates import (
    FARTHEST_LOGIT,
    candidates,
    likely_roles,
    suggest_roles,
)
from itemcast.bank.item_table import ItemTable, Parameters
from itemcast.bank.model import Model
from itemcast.bank.options import OFFSETS, OVERRULING, UNIT_SLOPE
from itemcast.limits import MAX_ABILITY
from itemcast.messages import shorten
from itemcast.tables import column_key

_FEW_ITEMS = 3
_ENOUGH_ITEMS = 8
"""From this many on, locations that all lie from 0 to 1 are no accident."""
_ENOUGH_FALLS = 4

_SE_ROUNDING = 0.005
_LOWEST_SE, _HIGHEST_SE = 0.95, 1.7
"""A Rasch item's SE, in units of 1 / √(n·p·(1 − p)): 1 if all examinees are alike, and 1.65 if
their abilities have an SD of 4 logits."""
_SE_NAMES = ("modlse", "realse", "modelse", "error", "se")
_IN_LOGITS = "Have Winsteps write the file again with UMEAN=0 and USCALE=1"


def refuse_implausible_parameters(table: ItemTable, items: Parameters) -> None:
    _check_rasch_statistics(table, items)
    if not table.says("locations"):
        _refuse_other_metric(table, items)
    if not table.says("slopes"):
        _refuse_correlations(table)
        _refuse_unequal_slopes(table, items)
    if not table.says("steps"):
        _refuse_falling_steps(table, items)


def _check_rasch_statistics(table: ItemTable, items: Parameters) -> None:
    """Winsteps' counts, scores and SEs show the unit of its measures, and how items are scored."""
    named = {column_key(column): column for column in table.columns}
    if not {"count", "score"} <= named.keys() or named.keys().isdisjoint({"measure", "modlse"}):
        return
    count, score = table.peek(named["count"]), table.peek(named["score"])
    rasch = (items.models == Model.LOGISTIC) & (items.c == 0) & (items.a == 1)
    rasch &= np.isfinite(count) & np.isfinite(score) & np.isfinite(items.steps[:, 0])
    usable = rasch & (score > 0) & (score < count)
    p = np.divide(score, count, out=np.full(len(table), np.nan), where=usable)
    se = next((table.peek(named[key]) for key in _SE_NAMES if key in named), np.nan * p)
    unit = np.sqrt(count * p * (1 - p))
    too_precise = (se > 0) & ((se + _SE_ROUNDING) * unit < _LOWEST_SE)
    if not table.says("locations"):
        _refuse_other_unit(table, (se - _SE_ROUNDING) * unit)
        _refuse_reversed(table, items.steps[usable & ~too_precise, 0], p[usable & ~too_precise])
    if table.chosen.get("categories", "") is not None:
        add_steps = "Put its thresholds from the SFILE beside its measure, in columns tau1, tau2, …"
        table.refuse(
            rasch & (score > count),
            "its SCORE is above its COUNT, so it is a rating scale or partial credit item. "
            f"{add_steps} {OVERRULING}",
        )
        table.refuse(
            too_precise,
            "its SE is smaller than a right-or-wrong item's can be in logits, so it is a rating "
            f"scale or partial credit item, unless USCALE was below 1. {add_steps} {OVERRULING}",
        )


def _refuse_other_unit(table: ItemTable, ratios: FloatArray) -> None:
    ratios = ratios[np.isfinite(ratios)]
    if ratios.size and (ratio := np.median(ratios)) > _HIGHEST_SE:
        raise table.error(
            f"its SEs are about {ratio:.2g} times what its counts and scores give in logits, so "
            f"its measures were rescaled. {_IN_LOGITS}. {OVERRULING}"
        )


def _refuse_reversed(table: ItemTable, b: FloatArray, p: FloatArray) -> None:
    if len(b) >= _FEW_ITEMS and np.ptp(b) > 0 and np.ptp(p) > 0 and np.corrcoef(b, p)[0, 1] > 0.7:
        raise table.error(
            "the items that more examinees got right have the higher measures, so the scale is "
            f"reversed. {_IN_LOGITS}. {OVERRULING}"
        )


def _refuse_other_metric(table: ItemTable, items: Parameters) -> None:
    """Refuse locations that look like scale scores, p-values or levels."""
    values = items.steps[np.isfinite(items.steps)]
    if len(set(values.tolist())) < 2:
        return
    column = table.column_read("b")
    subject = "its locations" if column is None else f"the values of {shorten(column)}"
    is_bare = column is None or column_key(column) == "b"
    if len(table) < (_ENOUGH_ITEMS if is_bare else _FEW_ITEMS):
        return
    roles = likely_roles(table, candidates(table), ["b"]) if column is not None else {}
    other = [suggest_roles(table, roles)] if "b" in roles else []
    if np.mean(np.abs(values) > (MAX_ABILITY if is_bare else FARTHEST_LOGIT)) > 0.75:
        raise table.error(
            f"{subject} look like percentages or scale scores, not locations on the θ scale. "
            + "".join(f"Give {choice}. " for choice in other)
            + "Put scale scores in logits: if a score is A + B·θ, then b is (score − A) / B, and "
            f"any slope per point is multiplied by B. {OVERRULING}"
        )
    if column is None or table.was_read("b1"):
        return
    if values.min() >= 0 and values.max() <= 1:
        seem = "proportions correct (p-values)"
    elif values.min() >= 0 and not (values % 1).any() and not is_bare:
        seem = "levels"
    else:
        return
    raise table.error(
        f"{subject} look like {seem}, not locations on the θ scale",
        *(other or ["the bank's IRT parameters"]),
        f"{table.suggest({'locations': 'logits'})} only if they really are such locations",
    )


def _refuse_correlations(table: ItemTable) -> None:
    """Refuse a classical discrimination index beside a Rasch bank's b."""
    column = table.column_read("a")
    if column is None or "disc" not in column_key(column):
        return
    values = table.values(column)
    if len(set(values.tolist())) >= _ENOUGH_ITEMS and values.max() < 0.8:
        raise table.error(
            f"the values of {shorten(column)} look like item-total correlations, not slopes",
            f"{table.suggest({'a': None})} if they are and this is a Rasch bank",
            f"{table.suggest({'slopes': 'given'})} if they are slopes",
        )


def _refuse_unequal_slopes(table: ItemTable, items: Parameters) -> None:
    if items.names is None:
        return
    unit: BoolArray = np.isin(items.names, UNIT_SLOPE)
    kinds = [kind for kind in UNIT_SLOPE if _differ(items.a[items.names == kind])]
    if not kinds:
        return
    ignoring = "those items a slope of 1 in the file"
    if unit.all() and table.was_read("a") and not table.was_read("intercept"):
        ignoring = table.suggest({"a": None})
    raise table.error(
        f"its {kinds[0]} items should share one slope, but their slopes differ",
        f"{ignoring} if the model is right",
        f"{table.suggest({'slopes': 'given'})} if the slopes are",
        items=table.ids_at(np.isin(items.names, kinds)),
    )


def _differ(slopes: FloatArray) -> bool:
    slopes = slopes[np.isfinite(slopes)]
    return bool(slopes.size and np.ptp(slopes) > 0.01)


def _refuse_falling_steps(table: ItemTable, items: Parameters) -> None:
    """Partial credit steps may come in any order, but hardly fall throughout a bank."""
    rises = np.diff(items.steps[items.models == Model.PARTIAL_CREDIT], axis=1)
    given = np.isfinite(rises)
    if given.any(axis=1).sum() < 2 or given.sum() < _ENOUGH_FALLS or (rises[given] >= 0).any():
        return
    choices = []
    if table.options.offsets is not None:
        (other,) = OFFSETS.keys() - {table.options.offsets}
        choices.append(f"{OFFSETS[other]} if the offsets have the other sign")
    elif table.was_read("b1") and not table.was_read("b"):
        choices.append(
            f"{table.suggest({'steps': 'intercepts'})} if they are the intercepts in a·θ + d, as "
            "from ltm's gpcm with IRT.param = FALSE"
        )
    choices.append(f"{table.suggest({'steps': 'falling'})} if they are steps on the θ scale")
    raise table.error("the steps fall in every partial credit item, which is rare", *choices)
