"""The blueprint of a bank and a design."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from itemcast.bank.model import Bank
from itemcast.blueprint.assemble import assemble, fewest_rows
from itemcast.blueprint.attributes import Attributes, item_attributes
from itemcast.blueprint.conflicts import require_feasible
from itemcast.blueprint.model import Blueprint, Constraint, Kind, bounds_text
from itemcast.blueprint.passages import find_passages, passage_column, stimuli_bounds
from itemcast.blueprint.resolve import resolve_row
from itemcast.design.model import Design
from itemcast.errors import ItemcastError
from itemcast.limits import MAX_BLUEPRINT_ITEMS, MAX_ENEMY_GROUPS, MAX_LINEAR_ROWS, MAX_PASSAGES
from itemcast.messages import list_some


def build_blueprint(bank: Bank, design: Design, *, feasible: bool = True) -> Blueprint | None:
    """None if the design has neither constraints nor enemies.

    Constraints that no test can meet are an error, unless `feasible` is False.
    """
    if design.constraints is None and not design.enemies:
        return None
    lengths = design.shortest_length, design.length
    if design.constraints is not None:
        _limit(len(bank), MAX_BLUEPRINT_ITEMS, "items")
    column = passage_column(bank, design)
    items = item_attributes(bank, column)
    passages, passage_attributes = find_passages(items, column, design)
    _limit(len(passages), MAX_PASSAGES, "passages")

    rows = [row for row in design.constraints or () if row.onoff == "ON"]
    constraints = list(_within_limits(resolve_row(row, items, passage_attributes) for row in rows))
    _refuse_two_orders(constraints)
    if design.constraints is not None and not any(row.is_length for row in rows):
        text, everything = f"{bounds_text(*lengths)} items in a test", (np.arange(len(bank)),)
        constraints.insert(0, Constraint("length", text, Kind.LENGTH, False, everything, *lengths))
    if not any(row.is_per_passage for row in rows):
        constraints += stimuli_bounds(passage_attributes)
    constraints += _enemy_groups(design.enemies or (), items)

    blueprint = assemble(constraints, bank.ids, passages, lengths)
    _limit_rows(len(blueprint.rows), len(blueprint.enemies))
    if feasible and not blueprint.only_enemies:
        require_feasible(blueprint)
    return blueprint


def _enemy_groups(groups: Sequence[Sequence[str]], items: Attributes) -> Iterator[Constraint]:
    for number, group in enumerate(groups, start=1):
        name, text = f"enemies {number}", f"at most one of {list_some(group)}"
        try:
            members = np.flatnonzero(items["id"].among(group)[: items.live])
        except ItemcastError as error:
            raise ItemcastError(
                f"group {number} of `enemies` ({text}): {error}", items=error.items
            ) from None
        yield Constraint(name, text, Kind.ENEMY, False, (members,), high=1)


def _refuse_two_orders(constraints: Sequence[Constraint]) -> None:
    for on_passages in (False, True):
        orders = [
            c.id for c in constraints if c.kind is Kind.ORDER and c.on_passages == on_passages
        ]
        if len(orders) > 1:
            raise ItemcastError(
                f"constraints {list_some(orders)} each set the order, and only one can. "
                "Set ONOFF to OFF in the others."
            )


def _within_limits(constraints: Iterable[Constraint]) -> Iterator[Constraint]:
    """One row can come to thousands, so none is resolved after the one that passes a limit."""
    linear = enemies = 0
    for each in constraints:
        more_linear, more_enemies = fewest_rows(each)
        linear, enemies = linear + more_linear, enemies + more_enemies
        _limit_rows(linear, enemies, f" up to constraint {each}")
        yield each


def _limit_rows(linear: int, enemies: int, where: str = "") -> None:
    _limit(linear, MAX_LINEAR_ROWS, f"counts, sums, means and all-or-none links{where}")
    _limit(enemies, MAX_ENEMY_GROUPS, f"enemy groups{where}")


def _limit(count: int, most: int, what: str) -> None:
    if count > most:
        raise ItemcastError(
            f"the blueprint has {count:,} {what}, and the limit is {most:,}. Use fewer."
        )
