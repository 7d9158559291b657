"""Plausibility checks of columns that were read by their name, but may hold something else."""

import numpy as np

from itemcast.arrays import FloatArray
from itemcast.bank.ambiguity.candidates import candidates, suggest_roles
from itemcast.bank.item_table import ItemTable
from itemcast.bank.names import MEANINGS, role_hinted, role_named
from itemcast.messages import list_some
from itemcast.tables import column_key


def refuse_misread_columns(table: ItemTable) -> None:
    assumed = {
        role: column
        for column, role in table.used.items()
        if role in MEANINGS and role not in table.chosen
    }
    _refuse_rivals(table, assumed)
    _refuse_answer_options(table, assumed)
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


def _refuse_slip(table: ItemTable, column: str) -> None:
    values = table.values(column)
    if values.size and _is_classical(values, "d") and np.median(values) < 0.7:
        raise table.error(
            f"{column} is low for an upper asymptote",
            f"{table.suggest({'slip': column})} if it is the chance of a slip (1 − d)",
            f"{table.suggest({'d': None})} if it is something else",
            f"{table.suggest({'d': column})} if it is the asymptote",
        )
