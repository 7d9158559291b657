"""The range that each item parameter must lie in, whatever format it came in."""

import numpy as np

from itemcast.bank.formats.table import MAX_THRESHOLDS, ItemTable, Parameters
from itemcast.bank.model import Model

MAX_SLOPE = 100
MAX_LOCATION = 100

_FIX = "Correct the item or exclude it."


def check_parameters(table: ItemTable, items: Parameters) -> None:
    """Raise for the first item whose parameters don't make a usable model."""
    a = items.a
    table.refuse(np.isnan(a), "a is blank. Put a number there.")
    table.refuse(a <= 0, f"a is {{}}, but must be above 0. {_FIX}", a)
    table.refuse(a > MAX_SLOPE, f"a is {{}}, above the limit of {MAX_SLOPE}. {_FIX}", a)
    _check_steps(table, items)
    _check_asymptotes(table, items)


def _check_steps(table: ItemTable, items: Parameters) -> None:
    steps = items.steps
    given = ~np.isnan(steps)
    table.refuse(~given.any(axis=1), "b is blank. Put a number there.")
    table.refuse(
        (~given[:, :-1] & given[:, 1:]).any(axis=1),
        "a threshold is blank, but a later one is not. Fill them from the first, without gaps.",
    )
    table.refuse(
        given.sum(axis=1) > MAX_THRESHOLDS,
        f"it has more than {MAX_THRESHOLDS} thresholds, which is the limit. {_FIX}",
    )
    farthest = steps[np.arange(len(steps)), np.nanargmax(np.abs(steps), axis=1)]
    table.refuse(
        np.abs(farthest) > MAX_LOCATION,
        f"b is {{}}, beyond the limit of ±{MAX_LOCATION} on the θ scale. {_FIX}",
        farthest,
    )
    table.refuse(
        (items.models == Model.GRADED) & (np.diff(steps, axis=1) <= 0).any(axis=1),
        "its graded thresholds are out of order. Each must be above the one before (so intercepts "
        "must fall); only partial credit steps may come in any order.",
    )


def _check_asymptotes(table: ItemTable, items: Parameters) -> None:
    c, d = items.c, items.d
    table.refuse(
        c < 0,
        "the lower asymptote (c or g) is {}, which looks like a logit. "
        "Give it as a probability: 1 / (1 + exp(−logit)).",
        c,
    )
    table.refuse(
        (d <= 0) | (d > 1),
        "the upper asymptote (d or u) is {}, but must be above 0 and at most 1. Beside b, d is "
        "neither an intercept nor the scale: if yours is, remove the column.",
        d,
    )
    table.refuse(
        c >= d,
        "the lower asymptote (c or g) is {}, but must be below the upper one (d, or else 1). "
        "Give it as a probability.",
        c,
    )
