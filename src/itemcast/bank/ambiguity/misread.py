"""Plausibility checks of columns that were read by their name, but may hold something else."""

import numpy as np

from itemcast.arrays import FloatArray
from itemcast.bank.ambiguity.candidates import (
    FARTHEST_LOGIT,
    candidates,
    likely_roles,
    suggest_roles,
)
from itemcast.bank.item_table import ItemTable
from itemcast.bank.names import MEANINGS, role_hinted, role_named
from itemcast.limits import MAX_ABILITY
from itemcast.messages import list_some
from itemcast.tables import column_key

_ENOUGH_ITEMS = 8
"""From this many on, locations that all lie from 0 to 1 are no accident."""


def refuse_misread_columns(table: ItemTable) -> None:
    assumed = {
        role: column
        for column, role in table.used.items()
        if role in MEANINGS and role not in table.chosen
    }
    _refuse_rivals(table, assumed)
    _refuse_answer_options(table, assumed)
    if "b" in assumed and not table.was_read("b1"):
        _refuse_other_metric(table, assumed["b"])
    if "a" in assumed:
        _refuse_correlations(table, assumed["a"])
    if "d" in assumed and "slip" not in table.chosen:
        _refuse_slip(table, assumed["d"])


def _refuse_rivals(table: ItemTable, assumed: dict[str, str]) -> None:
    """Refuse a table with two candidates for one parameter."""
    others = [c for c in candidates(table) if table.holds_fractions(c)]
    rivals = {
        role: sorted([column, *found], key=lambda name: _implausibility(table, name, role))
        for role in MEANINGS
        if (column := assumed.get(role)) is not None
        and (found := [other for other in others if _is_rival(table, other, column, role)])
    }
    if rivals:
        problems = [
            f"{list_some(columns)} could each be {MEANINGS[r]}" for r, columns in rivals.items()
        ]
        likeliest = {role: columns[0] for role, columns in rivals.items()}
        raise table.error(
            f"the columns {', and '.join(problems)}. Give "
            f"{suggest_roles(table, likeliest)}; otherwise give the right columns in the same way."
        )


def _is_rival(table: ItemTable, other: str, column: str, role: str) -> bool:
    if role_hinted(other) != role or (role == "intercept" and role_named(other) == "d"):
        return False
    if np.allclose(table.peek(other), table.peek(column), atol=0.006, rtol=0, equal_nan=True):
        return False
    # Beside a bare a or b that can't be one, `difficulty` is a p-value and no candidate.
    classical = [_is_classical(table.values(name), role) for name in (other, column)]
    is_bare = column_key(column) in ("a", "a1", "b")
    return not (is_bare and role_named(other) and classical == [True, False])


def _is_classical(values: FloatArray, role: str) -> bool:
    """Whether these could be proportions correct or, for the slope, correlations."""
    return bool(((values >= (-1 if role == "a" else 0)) & (values <= 1)).all())


def _implausibility(table: ItemTable, column: str, role: str) -> tuple[bool, bool, bool]:
    values = table.values(column)
    classical = _is_classical(values, role)
    unfit = classical == (role in ("a", "b")) or not (values % 1).any()
    lettered = table.find(["b"])
    is_option = len(column) == 1 and bool(lettered and _is_classical(table.values(lettered), "b"))
    return unfit, is_option, "irt" not in column.lower()


def _refuse_answer_options(table: ItemTable, assumed: dict[str, str]) -> None:
    """Where A and B are no parameters, C and D are likely the other answer options."""
    letters = {role: column for role, column in assumed.items() if column in ("c", "d", "C", "D")}
    if letters.keys() & {"c", "d"} and {"a", "b"} <= {column.lower() for column in table.unread}:
        raise table.error(
            f"{list_some(letters.values())} may describe answer options, as A and B seem to",
            f"{table.suggest(dict.fromkeys(letters))} if so",
            f"{table.suggest(letters)} if not",
        )


def _refuse_other_metric(table: ItemTable, column: str) -> None:
    """Refuse a b that looks like p-values, levels or scale scores."""
    values = table.values(column)
    if len(set(values.tolist())) < 2:
        return
    is_bare = column_key(column) == "b"
    enough = len(values) >= (_ENOUGH_ITEMS if is_bare else 3)
    if enough and np.mean(np.abs(values) > (MAX_ABILITY if is_bare else FARTHEST_LOGIT)) > 0.75:
        seem = "percentages or scale scores"
    elif enough and _is_classical(values, "b"):
        seem = "proportions correct (p-values)"
    elif enough and values.min() >= 0 and not (values % 1).any() and not is_bare:
        seem = "levels"
    else:
        return
    roles = likely_roles(table, candidates(table), ["b"])
    fix = (
        f"Give {suggest_roles(table, roles)}" if "b" in roles else "Give the bank's IRT parameters"
    )
    raise table.error(
        f"the values of {column} look like {seem}, not locations on the θ scale. {fix}. "
        f"Only if they really are such locations, give {table.suggest({'b': column})} instead."
    )


def _refuse_correlations(table: ItemTable, column: str) -> None:
    """Refuse a classical discrimination index beside a Rasch bank's b."""
    values = table.values(column)
    worded = column_key(column) in ("discrimination", "disc")
    if worded and len(set(values.tolist())) >= _ENOUGH_ITEMS and values.max() < 0.8:
        raise table.error(
            f"the values of {column} look like item-total correlations, not slopes",
            f"{table.suggest({'a': None})} if they are and this is a Rasch bank",
            f"{table.suggest({'a': column})} if they are slopes",
        )


def _refuse_slip(table: ItemTable, column: str) -> None:
    values = table.values(column)
    if values.size and _is_classical(values, "d") and np.median(values) < 0.7:
        raise table.error(
            f"{column} is low for an upper asymptote",
            f"{table.suggest({'slip': column})} if it is the chance of a slip (1 − d)",
            f"{table.suggest({'d': None})} if it is something else",
            f"{table.suggest({'d': column})} if it is the asymptote",
        )
