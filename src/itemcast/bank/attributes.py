"""Parameters in an attributes file. They are read only from the bank, so they can't pass unseen."""

import numpy as np
import pandas as pd

from itemcast.bank.formats.candidate_columns import candidates
from itemcast.bank.formats.categories import category_signs
from itemcast.bank.formats.table import ItemTable, Parameters
from itemcast.bank.model import Bank, Model
from itemcast.bank.names import role_named, step_named
from itemcast.bank.options import ReadingOptions
from itemcast.bank.unread_columns import suspect_columns
from itemcast.messages import list_some
from itemcast.tables import column_key

_ROUNDING = 0.006


def refuse_parameters(bank: Bank, cells: pd.DataFrame, source: str) -> None:
    """`cells` has a row for each item of the bank, in its order."""
    options = bank.options or ReadingOptions()
    if "attributes" in options.columns:
        return
    roles = {f"the bank's {role}": role for role in bank.columns_read.values()}
    table = ItemTable(cells, bank.ids, source, ReadingOptions(cap_column=options.cap_column), roles)
    items = Parameters(bank.models, bank.a, bank.steps, bank.c, bank.d)
    plain = bank.models == Model.LOGISTIC
    lacking = {"a": np.ones_like(plain), "b": ~plain, "b1": plain & (bank.c == 0)}
    absent = {role: lacking.get(role, plain) for role in bank.absent}
    suspects = suspect_columns(table, items, absent)
    found = [c for c in candidates(table) if c in suspects or _contradicts(table, c, bank)]
    problems = [f"{list_some(found)} could hold item parameters"] if found else []
    if options.columns.get("categories") != "none":
        problems += category_signs(table, items)
    if problems:
        raise table.error(
            f"{'; '.join(problems)}. Parameters are read only from {bank.source}. Move any into "
            f"that file, or give {options.columns_flag({'attributes': 'labels'})} if it already "
            "has all the right ones."
        )


def _contradicts(table: ItemTable, column: str, bank: Bank) -> bool:
    """Whether a column has a parameter's name, and not the bank's values."""
    role, numbers = role_named(column) or "", table.peek(column)
    if bank.columns_read.get(column, "").startswith("intercept"):
        return False
    own = {"a": bank.a, "b": bank.b, "c": bank.c, "d": bank.d}.get(role)
    if step := step_named(column):
        if not 1 <= step[1] <= bank.steps.shape[1]:
            return True
        own = bank.steps[:, step[1] - 1] if step[0] == "b" else None
    # Such a `difficulty` or `discrimination` is a classical statistic.
    worded = role in ("a", "b") and len(column_key(column)) > 3
    if own is None or (worded and (np.abs(table.values(column) - 0.5) <= 0.5).mean() >= 0.9):
        return False
    return bool((np.abs(numbers - own) > _ROUNDING).any())
