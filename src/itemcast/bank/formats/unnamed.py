"""The message for a table in which no known name gives the items' locations."""

from itemcast.arrays import FloatArray
from itemcast.bank.formats import positional
from itemcast.bank.formats.candidate_columns import candidates, described, guess_roles
from itemcast.bank.formats.table import ItemTable
from itemcast.errors import ItemcastError
from itemcast.messages import list_some


def no_locations(table: ItemTable) -> ItemcastError:
    headerless = table.columns[0] == "1"
    problem = f"{table.source} has " + (
        "no header." if headerless else f"no column b, only {list_some(table.columns)}."
    )
    if table.find(["AXsi_.Cat1"]):
        return ItemcastError(f"{problem} From R's TAM, save item_irt and not item.")
    ids = _likely_ids(table)
    if (roles := positional.guess_columns(table)) is not None:
        return ItemcastError(
            f"{problem} Give {table.flag(ids | roles)} if it is laid out as for Firestar or "
            f"TestDesign, where column {roles['model']} is the model (5 is GPC and 6 graded)."
        )
    intercept = table.find(["intercept"]) or table.find(["d"])
    if intercept is not None and not _could_be_upper_asymptote(table.values(intercept)):
        return ItemcastError(
            f"{problem} Give {table.flag({'intercept': intercept})} if {intercept} is the "
            "intercept d in a·θ + d."
        )
    wanted = [role for role in ("a", "c", "d") if table.column(role) is None]
    columns = [c for c in candidates(table) if c not in map(table.column, ("a", "c", "d"))]
    columns = columns or [c for c in table.unread if table.holds_fractions(c) and c[:1] in "pP"]
    roles = guess_roles(table, columns, [*wanted, "b", "b1", "intercept"])
    if "b" in roles or "b1" in roles:
        roles.pop("intercept", None)
    if not roles.keys() & {"b", "b1", "intercept"}:
        flag = table.options.columns_flag(
            {role: "COLUMN" for role in ("a", "b", "c") if role in ("b", *wanted)}
        )
        return ItemcastError(f"{problem} Say which columns hold its IRT parameters, as in {flag}")
    return ItemcastError(
        f"{problem} Give {table.flag(ids | roles)} if {described(roles)}; "
        "otherwise give the right columns in the same way."
    )


def _could_be_upper_asymptote(values: FloatArray) -> bool:
    return bool(((values > 0.5) & (values <= 1)).all())


def _likely_ids(table: ItemTable) -> dict[str, str]:
    """The first column, if the table has no ids yet and it could hold them."""
    first = table.columns[0]
    cells = table.cells[first].tolist()
    usable = all(cells) and len(set(cells)) == len(cells) and not table.holds_fractions(first)
    known = table.was_read("id") or "id" in table.chosen or first not in table.free or not first
    return {"id": first} if usable and not known else {}
