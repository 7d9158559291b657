"""Slopes and intercepts, as from R mirt's `coef(model, simplify = TRUE)$items`."""

import re

import numpy as np

from itemcast.arrays import BoolArray, FloatArray
from itemcast.bank.ambiguity.missing import missing_parameter
from itemcast.bank.formats.item_models import (
    ModelNames,
    fill_asymptote,
    model_codes,
    read_asymptotes,
    read_model_names,
    with_given_models,
)
from itemcast.bank.item_table import ItemTable, Parameters, locations
from itemcast.bank.model import Model
from itemcast.messages import shorten
from itemcast.tables import column_key

HINTS = ("a1", "items.a1", "d1", "d2")

_SLOPES = "(?:items)?a"
_OTHER_MODELS = {
    "logs": "5PL",
    r"omega|xi\d+": "monotonic polynomial",
    r"t\d+": "unfolding (ggum)",
    r"log_?lambda\d*": "unipolar log-logistic",
    r"s\d+": "spline",
}


def recognises(table: ItemTable) -> bool:
    if table.chosen.get("intercept") is not None or table.chosen_series("intercept"):
        return True
    if table.chosen.get("b") is not None or table.chosen_series("b"):
        return False
    slopes = table.numbered(_SLOPES)
    has_plain_pair = table.named("a") and table.named("b")
    return 1 in slopes and (not has_plain_pair or table.holds_fractions(slopes[1]))


def read(table: ItemTable) -> Parameters:
    """Graded items have b_j = −d_j / a1, and partial credit ones b_j = −(d_j − d_j−1) / a1."""
    _refuse_other_models(table)
    slopes = _slopes(table)
    numbered = table.chosen_series("intercept") or table.numbered("(?:items)?d")
    intercepts = table.matrix(numbered, "intercept")
    origin = table.numbers(table.numbered("(?:items)?d").get(0), "intercept0")
    named_intercept = table.find(["d", "items.d"]) or table.find(["intercept"])
    if named_intercept == "D" and numbered and table.holds_scales(named_intercept):
        named_intercept = None
    single_column = table.chosen.get("intercept", named_intercept)
    if single_column is None and not numbered:
        raise table.error(
            "it has mirt's slope a1 but no intercept d. Name it in `columns`, as intercept=COLUMN."
        )
    single = table.numbers(single_column, "intercept")
    polytomous = np.isfinite(intercepts).sum(axis=1) > 0
    table.unusable(np.isnan(single) & ~polytomous, "the intercept d is blank. Put a number there")
    table.refuse(np.isfinite(single) & polytomous, "it has both d and d1. Keep one of them.")

    partial_credit = polytomous & np.isfinite(origin)
    _refuse_nominal(table, partial_credit, intercepts)
    increments = np.diff(intercepts, axis=1, prepend=origin[:, None])
    intercepts = np.where(partial_credit[:, None], increments, intercepts)
    intercepts[~polytomous, 0] = single[~polytomous]

    c, d = read_asymptotes(table, table.column("c"), table.column("d"))
    kinds = np.select([partial_credit, polytomous], ["GPC", "graded"], "")
    stated, unstated = with_given_models(table, read_model_names(table), polytomous, slopes, c, d)
    table.refuse(
        (model_codes(stated) != Model.LOGISTIC)
        & (model_codes(stated) != model_codes(kinds))
        & polytomous,
        "its model doesn't fit its intercepts: mirt gives partial credit items a d0, and graded "
        "items none. Export the bank again with all its columns.",
    )
    _state_assumptions(table, kinds, stated, single)
    known = np.where(polytomous, kinds, stated)
    return Parameters(
        models=model_codes(kinds),
        a=slopes,
        steps=locations(table, intercepts, slopes, "a1"),
        c=fill_asymptote(table, c, "c", known),
        d=fill_asymptote(table, d, "d", known),
        logistic_format="R mirt" if any(column_key(c).endswith("a1") for c in table.used) else None,
        unstated=unstated,
        names=np.where(stated == "", known, stated),
    )


def _slopes(table: ItemTable) -> FloatArray:
    numbered = table.numbered(_SLOPES)
    for number in numbered.keys() - {1}:
        table.refuse(
            np.nan_to_num(table.numbers(numbered[number], f"a{number}")) != 0,
            "it loads on a second dimension. Only unidimensional banks are supported.",
        )
    column = table.column("a", [numbered[1]] if 1 in numbered else None)
    if column is None and "a" not in table.chosen:
        raise missing_parameter(table, "a", "its intercepts need")
    return np.ones(len(table)) if column is None else table.numbers(column, "a")


def _refuse_other_models(table: ItemTable) -> None:
    for column in table.free:
        for pattern, model in _OTHER_MODELS.items():
            key = column_key(column).removeprefix("items")
            if re.fullmatch(pattern, key) and table.holds_fractions(column):
                raise table.error(
                    f"the column {column} belongs to mirt's {model} model, which isn't supported."
                )
    if len(table.numbered("(?:items)?c")) > 1 and len(table.numbered(_SLOPES)) > 1:
        raise table.error(
            "it has the slopes and intercepts of nominal items, which aren't supported. "
            "Refit them as gpcm or graded."
        )
    if table.chosen.keys() & {"intercept", "intercept1"}:
        return
    slope = table.numbered(_SLOPES)[1]
    if table.numbered("(?:items)?b"):
        raise table.error(
            f"{slope} beside b1, b2, … is how mirt writes its rating scale and gpcmIRT models, "
            "which aren't supported. If yours are plain slopes and thresholds, call the slope a."
        )
    if (location := table.column("b")) is not None and table.holds_fractions(location):
        choices = f"{table.suggest({'a': slope, 'b': location})} if {location} is the location"
        if intercept := table.find(["d", "items.d"]):
            choices = (
                f"{table.suggest({'intercept': intercept})} if {intercept} is mirt's intercept"
            )
        raise table.error(f"it has both mirt's slope {slope} and {shorten(location)}", choices)


def _state_assumptions(
    table: ItemTable, kinds: ModelNames, stated: ModelNames, single: FloatArray
) -> None:
    """mirt writes sequential items like graded ones, and ideal point items like the 2PL."""
    if ((kinds == "graded") & (stated == "")).any():
        table.notes.append(
            "Items with several intercepts were read as graded. mirt writes sequential items "
            "alike, and those aren't supported."
        )
    unsure = (kinds == "") & (stated == "")
    if unsure.any() and not table.was_read("c") and "intercept" not in table.chosen:
        if unsure.sum() > 1 and (single[unsure] < 0).all():
            raise table.error(
                "a1 and a negative d, with no g or u, is how mirt writes ideal point items, which "
                "aren't supported",
                f"{table.options.suggest_model('2PL')} if these are 2PL items",
            )
        table.notes.append(
            "Items with only a1 and d were read as 2PL. mirt writes ideal point items alike, and "
            "those aren't supported."
        )


def _refuse_nominal(table: ItemTable, partial_credit: BoolArray, intercepts: FloatArray) -> None:
    """A partial credit item scores its categories 0, 1, 2, …; a nominal one estimates them."""
    for category, column in table.numbered("(?:items)?ak").items():
        scores = table.numbers(column)
        table.refuse(
            np.isfinite(scores) & ((scores != category) | ~partial_credit),
            f"{column} makes it a nominal item, which isn't supported. Refit it as gpcm or graded.",
        )
        if 1 <= category <= intercepts.shape[1]:
            table.unusable(
                np.isfinite(scores) & np.isnan(intercepts[:, category - 1]),
                f"d{category} is blank. Put a number there",
            )
