"""The errors for a table in which no known name gives a parameter that its items need."""

import numpy as np

from itemcast.bank.ambiguity.candidates import candidates, likely_roles, suggest_roles
from itemcast.bank.ambiguity.categories import list_column
from itemcast.bank.item_table import ItemTable
from itemcast.bank.options import MODEL_CODES, MODEL_NAMES
from itemcast.errors import ItemcastError
from itemcast.messages import list_some, shorten
from itemcast.tables import column_key


def missing_locations(table: ItemTable) -> ItemcastError:
    """For a table with neither b nor thresholds."""
    _refuse_lists(table)
    headerless = table.columns[0] == "1"
    problem = f"{table.source} has " + (
        "no header." if headerless else f"no column b, only {list_some(table.columns)}."
    )
    if table.find(["AXsi_.Cat1"]):
        return ItemcastError(
            f"{problem} From R's TAM, save item_irt and not item. It leaves out guessing, so add "
            "any as a column c."
        )
    blank = [column for column in table.unread if np.isnan(table.peek(column)).all()]
    if blank and not any(map(table.holds_fractions, table.columns)):
        return table.error(
            f"it has no parameters, and {list_some(blank)} {'are' if blank[1:] else 'is'} blank. "
            "Estimate the items' parameters, and fill them in."
        )
    ids = _likely_ids(table)
    if (roles := _positional_roles(table)) is not None:
        return ItemcastError(
            f"{problem} Give {table.suggest(ids | roles)} if it is laid out as for Firestar or "
            f"TestDesign, with the model in column {shorten(roles['model'])} (5 is GPC, 6 graded)."
        )
    intercept = table.find(["intercept"]) or table.find(["d"])
    if intercept is not None and not all(0.5 < d <= 1 for d in table.values(intercept)):
        return ItemcastError(
            f"{problem} Give {table.suggest({'intercept': intercept})} if {intercept} is the "
            "intercept d in a·θ + d."
        )
    wanted = [role for role in ("a", "c", "d") if table.column(role) is None]
    columns = [c for c in candidates(table) if c not in map(table.column, ("a", "c", "d"))]
    columns = columns or [c for c in table.unread if table.holds_fractions(c) and c[:1] in "pP"]
    roles = likely_roles(table, columns, [*wanted, "b", "b1", "intercept"])
    if "b" in roles or "b1" in roles:
        roles.pop("intercept", None)
    if not roles.keys() & {"b", "b1", "intercept"}:
        example = ",".join(f"{role}=COLUMN" for role in "abc" if role in ("b", *wanted))
        return ItemcastError(f"{problem} Name its IRT parameters in `columns`, as {example}.")
    return ItemcastError(
        f"{problem} Give {suggest_roles(table, roles, ids)}; "
        "otherwise give the right columns in the same way."
    )


def _refuse_lists(table: ItemTable) -> None:
    if column := list_column(table):
        raise table.error(
            f"{shorten(column)} holds lists of numbers",
            f"{table.suggest({'b1': column})} if they are category parameters",
        )


def _likely_ids(table: ItemTable) -> dict[str, str]:
    """The first column, if the table has no ids yet and it could hold them."""
    first = table.columns[0]
    cells = table.cells[first].tolist()
    usable = all(cells) and len(set(cells)) == len(cells) and not table.holds_fractions(first)
    known = table.was_read("id") or "id" in table.chosen or first not in table.free or not first
    return {"id": first} if usable and not known else {}


def missing_parameter(table: ItemTable, role: str, whose: str) -> ItemcastError:
    """For a parameter that the items' model needs, and that no known name gives."""
    if role == "b1":
        _refuse_lists(table)
    columns = candidates(table)
    roles = likely_roles(table, columns, [role])
    problem = f"{table.source} has no column {role}, which {whose}."
    if not roles and len(columns) == 1:
        roles = {role: columns[0]}
    if roles:
        return ItemcastError(f"{problem} Give {suggest_roles(table, roles)}.")
    otherwise = "correct the model"
    if role == "a":
        otherwise = f"give {table.suggest({role: None})} if every slope is 1"
    return ItemcastError(f"{problem} Name it in `columns`, as {role}=COLUMN, or {otherwise}.")


def _positional_roles(table: ItemTable) -> dict[str, str] | None:
    """The roles for a table whose second column could be models, with parameters after it."""
    if len(table.columns) < 3 or table.free != table.columns:
        return None
    _, model, *parameters = table.columns
    names = {column_key(name) for name in set(table.cells[model].tolist())}
    are_numbers = all(table.values(column).size for column in parameters)
    if not are_numbers or not names <= {*MODEL_CODES, *MODEL_NAMES}:
        return None
    counts = np.isfinite([table.peek(column) for column in parameters]).sum(axis=0)
    codes = table.peek(model)
    if not table.holds_fractions(parameters[0]) or ((codes <= 3) & (codes != counts)).any():
        return None
    return {"model": model, **{f"par{n}": name for n, name in enumerate(parameters, start=1)}}
