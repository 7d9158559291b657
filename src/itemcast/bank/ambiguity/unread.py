"""A parameter is taken as absent only if no unread column, or attribute, could hold it."""

import numpy as np
import pandas as pd

from itemcast.arrays import BoolArray
from itemcast.bank.ambiguity.candidates import (
    FARTHEST_LOGIT,
    candidates,
    likeliest_role,
    likely_roles,
    suggest_roles,
)
from itemcast.bank.ambiguity.categories import (
    category_signs,
    refuse_further_thresholds,
    refuse_other_categories,
)
from itemcast.bank.item_table import ItemTable, Parameters
from itemcast.bank.model import Bank, Model
from itemcast.bank.names import role_hinted, role_named, role_of_error, step_named
from itemcast.bank.options import ReadingOptions
from itemcast.errors import ItemcastError
from itemcast.messages import list_some
from itemcast.tables import column_key

_ROUNDING = 0.006


def refuse_unread_parameters(table: ItemTable, items: Parameters) -> tuple[str, ...]:
    """Refuse if an unread column could be a parameter. Otherwise return the absent roles."""
    absent = {} if items.unstated is None else _absent(table, items, items.unstated)
    suspects = _possible_roles(table, items, absent)
    refuse_further_thresholds(table, items, suspects)
    if suspects:
        raise _unread_error(table, items, absent, suspects)
    _refuse_errors_of_nothing(table, absent)
    refuse_other_categories(table, items)
    return tuple(absent)


def _refuse_errors_of_nothing(table: ItemTable, absent: dict[str, BoolArray]) -> None:
    for column in table.unread:
        role = role_of_error(column)
        if role in ("a", "c") and role in absent and table.holds_fractions(column):
            raise table.error(
                f"{list_some([column])} is named as a standard error, but there is no {role} for "
                "it to be the SE of",
                suggest_roles(table, {role: column}),
                f"{table.suggest({role: None})} if the items have no {role}",
            )


def _possible_roles(
    table: ItemTable, items: Parameters, absent: dict[str, BoolArray]
) -> dict[str, list[str]]:
    """The absent roles that each unread column could have."""
    suspects = {
        column: [r for r, lacking in absent.items() if _could_be(table, column, r, lacking)]
        for column in (candidates(table) if absent else ())
    }
    stepwise = [column for column, roles in suspects.items() if "b1" in roles]
    if len(stepwise) == 1 and not _could_be_second_step(table, stepwise[0], items):
        suspects[stepwise[0]].remove("b1")
    return {column: roles for column, roles in suspects.items() if roles}


def _unread_error(
    table: ItemTable,
    items: Parameters,
    absent: dict[str, BoolArray],
    suspects: dict[str, list[str]],
) -> ItemcastError:
    possible = [role for role in absent if any(role in roles for roles in suspects.values())]
    if len(suspects) == 1:
        (column,) = suspects
        likeliest = likeliest_role(table, column)
        ranked = sorted(possible, key=lambda role: role != likeliest)
        readings = [
            {role: column} for role in (ranked[:1] if role_hinted(column) in ranked else ranked)
        ]
        subject = f"the column {list_some(suspects)} was not read, and could be a parameter"
        none = "it is no parameter"
    else:
        first, roles = next(iter(suspects.items()))
        readings = [likely_roles(table, list(suspects), possible) or {roles[0]: first}]
        subject = f"the columns {list_some(suspects, 30)} were not read, and could be parameters"
        none = "none is a parameter"
    choices = [suggest_roles(table, roles) for roles in readings]
    choices.append(f"{_suggest_absent(table, items, possible)} if {none}")
    return table.error(f"{subject} that no other column gives", *choices)


def _absent(table: ItemTable, items: Parameters, unstated: BoolArray) -> dict[str, BoolArray]:
    """The roles that no column has, with the items that could need them."""
    plain = unstated & (items.models == Model.LOGISTIC)
    stepped = table.was_read("b1") or table.was_read("intercept1")
    polytomous = ~(items.models == Model.LOGISTIC)
    centred = polytomous & (np.abs(np.nansum(items.steps, axis=1)) < 0.02)
    only_offsets = stepped and polytomous.any() and (centred == polytomous).all()
    lacking = {
        "a": np.full(len(table), "1PL" not in table.options.models),
        "b": centred & only_offsets,
        "c": plain,
        "d": plain & (not table.was_read("slip") and "slip" not in table.chosen),
        "slip": plain & (not table.was_read("d") and "d" not in table.chosen),
        "b1": plain & ~(items.c > 0) & (not stepped),
    }
    return {
        role: mask
        for role, mask in lacking.items()
        if mask.any() and not table.was_read(role) and role not in table.chosen
    }


def _could_be(table: ItemTable, column: str, role: str, lacking: BoolArray) -> bool:
    hinted, values = role_hinted(column), table.values(column)
    filled = table.filled(column)
    if not (filled & lacking).any():
        return False
    if hinted == role:
        return True
    if hinted is not None and _is_taken(table, column, hinted, role):
        return False
    middle = np.median(np.abs(values))
    shares = np.mean((values >= 0) & (values <= 1)) >= 0.9
    match role:
        case "a":
            return bool(middle < FARTHEST_LOGIT and not (shares and hinted))
        case "b":
            return bool(middle < FARTHEST_LOGIT)
        case "c":
            return bool(shares or (np.mean(values < 0) >= 0.9 and middle < FARTHEST_LOGIT))
        case "d":
            return bool(shares and middle >= 0.5)
        case "b1":
            # Items that can be guessed have no categories, so their cells would be blank or 0.
            guessable = np.isfinite(table.peek(column)) & filled & ~lacking
            return bool(middle < FARTHEST_LOGIT and not guessable.any() and not (shares and hinted))
    return False


def _is_taken(table: ItemTable, column: str, hinted: str, role: str) -> bool:
    """Whether a column is another candidate for a role that is settled, and so nothing else."""
    if not (table.was_read(hinted) or hinted in table.chosen):
        return False
    neighbours = {hinted, role} == {"c", "d"} or (role == "b1" and hinted != "a")
    return role_named(column) is not None or not neighbours


def _could_be_second_step(table: ItemTable, column: str, items: Parameters) -> bool:
    """A lone column is a threshold only if some items lack it, or if it always follows b."""
    numbers = table.peek(column)
    return bool(np.mean(np.nan_to_num(numbers) == 0) > 0.1 or (numbers > items.steps[:, 0]).all())


def _suggest_absent(table: ItemTable, items: Parameters, roles: list[str]) -> str:
    """Suggest that the bank has none of these roles: by its model, where one name will do."""
    kind = {"b": "1PL", "ab": "2PL", "abc": "3PL"}.get("".join(filter(table.was_read, "abcd")))
    one_model = kind and (items.models == Model.LOGISTIC).all() and not table.was_read("model")
    blanks = any(np.isnan(table.peek(c)).any() for c, role in table.used.items() if role == "c")
    if kind and one_model and not blanks:
        return table.options.suggest_model("Rasch" if kind == "1PL" else kind)
    return table.suggest(dict.fromkeys(roles))


def refuse_parameters_in_attributes(bank: Bank, cells: pd.DataFrame, source: str) -> None:
    """Parameters are read only from the bank. `cells` has a row for each of its items."""
    options = bank.options or ReadingOptions()
    if options.columns.keys() & {"attributes", "checks"}:
        return
    roles = {f"the bank's {role}": role for role in bank.columns_read.values()}
    table = ItemTable(cells, bank.ids, source, ReadingOptions(cap_column=options.cap_column), roles)
    items = Parameters(bank.models, bank.a, bank.steps, bank.c, bank.d)
    plain = bank.models == Model.LOGISTIC
    lacking = {"a": np.ones_like(plain), "b": ~plain, "b1": plain & (bank.c == 0)}
    absent = {role: lacking.get(role, plain) for role in bank.absent}
    suspects = _possible_roles(table, items, absent)
    found = [c for c in candidates(table) if c in suspects or _contradicts(table, c, bank)]
    problems = [f"{list_some(found)} could hold item parameters"] if found else []
    if options.columns.get("categories") != "none":
        problems += category_signs(table, items)
    if problems:
        raise table.error(
            f"{'; '.join(problems)}. Parameters are read only from {bank.source}. Move any into "
            f"that file, or give {options.suggest_columns({'attributes': 'labels'})} if it "
            "already has all the right ones."
        )


def _contradicts(table: ItemTable, column: str, bank: Bank) -> bool:
    """Whether a column has a parameter's name, and not the bank's values."""
    role, numbers = role_named(column) or "", table.peek(column)
    if bank.columns_read.get(column, "").startswith("intercept"):
        return False
    stated = {"a": bank.a, "b": bank.b, "c": bank.c, "d": bank.d}.get(role)
    if step := step_named(column):
        if not 1 <= step[1] <= bank.steps.shape[1]:
            return True
        stated = bank.steps[:, step[1] - 1] if step[0] == "b" else None
    # Such a `difficulty` or `discrimination` is a classical statistic.
    worded = role in ("a", "b") and len(column_key(column)) > 3
    if stated is None or (worded and (np.abs(table.values(column) - 0.5) <= 0.5).mean() >= 0.9):
        return False
    return bool((np.abs(numbers - stated) > _ROUNDING).any())
