"""R mirt's slopes and intercepts, from `coef(model, simplify = TRUE)$items`."""

import numpy as np

from itemcast.bank.formats.kinds import models_of, read_kinds
from itemcast.bank.formats.plain import A, B, C, asymptote
from itemcast.bank.formats.table import Floats, ItemTable, Mask, Parameters, locations
from itemcast.bank.model import Model
from itemcast.errors import ItemcastError

HINTS = ("a1", "items.a1", "d1", "d2")


def recognises(table: ItemTable) -> bool:
    slopes = table.numbered("(?:items)?a")
    has_plain_pair = table.find(A[:1]) and table.find(B[:1])
    return 1 in slopes and (not has_plain_pair or table.holds_fractions(slopes[1]))


def read(table: ItemTable) -> Parameters:
    """Graded items have b_j = −d_j / a1, and partial credit ones b_j = −(d_j − d_j−1) / a1."""
    if table.find(B[:1]) or table.numbered("(?:items)?b"):
        raise ItemcastError(
            f"{table.source} has both mirt's slope a1 and locations b. Keep one form: a1 with "
            "intercepts d, or a with b. mirt's rating scale models aren't supported."
        )
    if len(table.numbered("(?:items)?c")) > 1:
        raise ItemcastError(
            f"{table.source} has the slopes and intercepts of nominal items, which aren't "
            "supported. Refit them as gpcm or graded."
        )
    slopes = table.matrix(table.numbered("(?:items)?a"))
    table.refuse(
        (np.nan_to_num(slopes[:, 1:]) != 0).any(axis=1),
        "it loads on a second dimension. Only unidimensional banks are supported.",
    )
    numbered = table.numbered("(?:items)?d")
    intercepts = table.matrix(numbered)
    origin = table.numbers(numbered.get(0))
    single = table.numbers(table.find(["d", "items.d"]))
    polytomous = np.isfinite(intercepts).any(axis=1)
    table.refuse(np.isnan(single) & ~polytomous, "the intercept d is blank. Put a number there.")
    table.refuse(np.isfinite(single) & polytomous, "it has both d and d1. Keep one of them.")

    partial_credit = polytomous & np.isfinite(origin)
    _refuse_nominal(table, partial_credit, intercepts)
    increments = np.diff(intercepts, axis=1, prepend=origin[:, None])
    intercepts = np.where(partial_credit[:, None], increments, intercepts)
    intercepts[~polytomous, 0] = single[~polytomous]

    kinds = np.select([partial_credit, polytomous], ["GPC", "graded"], "")
    stated = models_of(read_kinds(table))
    table.refuse(
        (stated != Model.LOGISTIC) & (stated != models_of(kinds)) & polytomous,
        "its model doesn't fit its intercepts: mirt gives partial credit items a d0, and graded "
        "items none. Export the bank again with all its columns.",
    )
    return Parameters(
        models=models_of(kinds),
        a=slopes[:, 0],
        steps=locations(table, intercepts, slopes[:, 0], "a1"),
        c=asymptote(table, table.find(C), kinds, 0.0, free_in=()),
        d=asymptote(table, table.find(["u", "items.u"]), kinds, 1.0, free_in=()),
        logistic_format="R mirt",
    )


def _refuse_nominal(table: ItemTable, partial_credit: Mask, intercepts: Floats) -> None:
    """A partial credit item scores its categories 0, 1, 2, …; a nominal one estimates them."""
    for category, column in table.numbered("(?:items)?ak").items():
        scores = table.numbers(column)
        table.refuse(
            np.isfinite(scores) & ((scores != category) | ~partial_credit),
            f"{column} makes it a nominal item, which isn't supported. Refit it as gpcm or graded.",
        )
        if 1 <= category <= intercepts.shape[1]:
            table.refuse(
                np.isfinite(scores) & np.isnan(intercepts[:, category - 1]),
                f"d{category} is blank. Put a number there.",
            )
