"""Rows that aren't what they seem, whichever columns are read: steps, weights and easiness.

These checks come before any column is asked for, since no choice of columns would mend them.
"""

import re
from collections import Counter

import numpy as np

from itemcast.bank.item_table import ItemTable
from itemcast.bank.names import role_hinted_by_word, step_named
from itemcast.bank.options import OVERRULING
from itemcast.messages import shorten
from itemcast.tables import column_key

_STEP_ID = re.compile(
    r"(.+?)(?:[\W_]+(?:cat|step|thr|threshold|tau)[\W_]?|\$|\.c)(\d\d?)", re.IGNORECASE
)
_STEP_COLUMNS = {"step", "cat", "category", "threshold", "itemscore", "score"}
_STEPS_IN_JSON = re.compile(
    r'"(b|difficulties|intercepts|thresholds|steps|taus?|deltas?)"\s*:\s*[\[{][^\]}]*\d[^\]}]*,'
)
_ONE_ROW = "Give each item one row, with its model and its thresholds in columns b1, b2, …"


def refuse_misread_rows(table: ItemTable) -> None:
    if not table.says("rows") and not any(map(step_named, table.columns)):
        _refuse_row_for_each_step(table)
        _refuse_weighted_scores(table)
        _refuse_steps_in_json(table)
    if not table.says("locations"):
        _refuse_easiness(table)


def _names(table: ItemTable) -> list[str]:
    """The ids, or else the first column, which may hold them under an unknown heading."""
    return list(table.ids) if table.was_read("id") else table.cells.iloc[:, 0].tolist()


def _refuse_row_for_each_step(table: ItemTable) -> None:
    if table.named("c"):
        return
    names = _names(table)
    steps = [match and (match[1], int(match[2])) for match in map(_STEP_ID.fullmatch, names)]
    present = set(steps)
    faulty = np.array([bool(s and {(s[0], 1), (s[0], 2)} <= present) for s in steps])
    if table.was_read("id") and len(set(names)) < len(names):
        rows = Counter(names)
        for column in table.unread:
            if column_key(column) in _STEP_COLUMNS and not table.holds_fractions(column):
                pairs = set(zip(names, table.peek(column).tolist(), strict=True))
                if len(pairs) == len(names):
                    faulty |= [rows[n] > 1 and {(n, 1), (n, 2)} <= pairs for n in names]
    table.refuse(faulty, f"the row is one step of an item, not an item. {_ONE_ROW} {OVERRULING}")


def _refuse_weighted_scores(table: ItemTable) -> None:
    """dexter's item_score multiplies θ, so it is a slope, or a step of more than one point."""
    column = table.find(["item_score"])
    if column is None or table.named("a") or table.holds_fractions(column):
        return
    scores = table.peek(column)
    table.refuse(
        np.isfinite(scores) & (scores > 1),
        f"its {column} is {{}}, so it is no Rasch item scored 0 or 1. Export a slope a and a "
        f"location b for each item: in dexter, a weighted item's a is its {column}. {OVERRULING}",
        scores,
    )


def _refuse_steps_in_json(table: ItemTable) -> None:
    for column in table.unread:
        cells = table.cells[column].tolist()
        if "{" in "".join(cells):
            table.refuse(
                np.array([bool(_STEPS_IN_JSON.search(cell)) for cell in cells]),
                f"its category parameters are in JSON, in the column {shorten(column)}, which "
                f"isn't read. {_ONE_ROW} {OVERRULING}",
            )


def _refuse_easiness(table: ItemTable) -> None:
    """eRm's betapar, whose names start with beta, is −b, as is any column called easiness."""
    if table.chosen.get("intercept") is not None:
        return
    column = table.column("b")
    if all(name.startswith("beta ") for name in _names(table)):
        column = column or next(filter(table.holds_fractions, table.unread), None)
    elif column is None or role_hinted_by_word(column) != "intercept":
        return
    if column is not None:
        roles = {"intercept": column, "b": None} if "b" in table.chosen else {"intercept": column}
        slopes = {} if table.column("a") else {"a": None}
        raise table.error(
            f"{shorten(column)} holds easiness, as eRm's betapar does, so b has the other sign. "
            f"Give {table.suggest(roles | slopes)} to read it so. {OVERRULING}"
        )
