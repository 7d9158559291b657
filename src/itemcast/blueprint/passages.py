"""The bank's passages, with their columns and their own bounds."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from itemcast.bank.dependence import doubtful_group
from itemcast.bank.ids import similar_id_hint
from itemcast.bank.model import Bank
from itemcast.blueprint.attributes import Attributes
from itemcast.blueprint.model import STAND_ALONE, Constraint, Kind, Passages, bounds_text
from itemcast.design.blueprint_tables import PASSAGE_COLUMNS, read_bound
from itemcast.design.model import Design
from itemcast.errors import ItemcastError
from itemcast.messages import list_some, shorten
from itemcast.tables import find_column
from itemcast.tables.columns import is_blank


def passage_column(bank: Bank, design: Design) -> str | None:
    """As in TestDesign, passages count once a row speaks of them, even one that is OFF."""
    about = [row for row in design.constraints or () if row.what != "Item" or row.is_per_passage]
    if not about and design.stimuli is None:
        return None
    column = find_column(pd.DataFrame(columns=list(bank.labels)), PASSAGE_COLUMNS)
    needing = [f"constraint {shorten(row.id)}" for row in about if row.onoff == "ON"]
    if column is None and (needing or design.stimuli is not None):
        raise ItemcastError(
            f"{[*needing, '`stimuli`'][0]} is about passages, but the items have no column STID. "
            "Add one to the bank or to `attributes`, blank for stand-alone items."
        )
    return column


def find_passages(
    items: Attributes, column: str | None, design: Design
) -> tuple[Passages, Attributes]:
    """In the order of their first items. Those with no item left are among the attributes only."""
    cells = [""] * len(items) if column is None else items[column].cells
    named = dict.fromkeys(cell for cell in cells if not is_blank(cell))
    code = doubtful_group(cell for cell in cells if cell in named)
    if code and not (design.stimuli and code in _records(design)):
        raise ItemcastError(
            f"many items have the passage {code}, which may mean that they stand alone. If so, "
            "leave those cells blank. If not, give the passage another id, or a row in `stimuli`."
        )
    place = {name: n for n, name in enumerate(named)}
    of_item = np.array([place.get(cell, STAND_ALONE) for cell in cells[: items.live]], np.intp)
    passages = Passages(tuple(named)[: of_item.max() + 1], of_item)

    records = _records(design, passages.ids) if design.stimuli else {name: {} for name in named}
    ids = list(named | dict.fromkeys(records))
    attributes = Attributes("passage", ids, len(passages), len(named), items.is_partial)
    attributes.add("stid", ids, holds_ids=True)
    for name in next(iter(records.values()), ()):
        attributes.add(name, [records.get(each, {}).get(name, "") for each in ids])
    for name in (*PASSAGE_COLUMNS, "id"):
        attributes.alias(name, "stid")
    number = {name: str(n) for n, name in enumerate(records, start=1)}
    attributes.number_rows("stindex", [number.get(name, "") for name in ids])
    return passages, attributes


def stimuli_bounds(passages: Attributes) -> Iterator[Constraint]:
    """A constraint for each passage whose LB or UB in the stimuli bounds its number of items."""
    for place, name in enumerate(passages.ids[: passages.live]):
        try:
            low, high = (
                read_bound(side, passages[side].cells[place]) if side in passages else None
                for side in ("LB", "UB")
            )
        except ItemcastError as error:
            raise ItemcastError(f"`stimuli`, passage {shorten(name)}: {error}") from None
        if low is None and high is None:
            continue
        low, high = -np.inf if low is None else round(low), np.inf if high is None else round(high)
        if low > high:
            raise ItemcastError(f"`stimuli`, passage {shorten(name)}: LB is above UB. Swap them.")
        text = f"{bounds_text(low, high)} items, if it is given"
        group = (np.array([place]),)
        yield Constraint(f"passage {name}", text, Kind.PER_PASSAGE, True, group, low, high)


def _records(design: Design, needed: Sequence[str] = ()) -> dict[str, dict[str, str]]:
    table = pd.DataFrame(design.stimuli)
    column = find_column(table, [*PASSAGE_COLUMNS, "id"])
    if column is None:
        raise ItemcastError("`stimuli` has no column STID. Add one, with the passages' ids.")
    ids = table.pop(column)
    if ids.duplicated().any():
        repeated = list_some(ids[ids.duplicated()].tolist())
        raise ItemcastError(f"`stimuli` has the passage {repeated} twice. Give each one row.")
    records = {
        name: dict(zip(table.columns, row, strict=True))
        for name, row in zip(ids, table.to_numpy().tolist(), strict=True)
    }
    if missing := [name for name in needed if name not in records]:
        raise ItemcastError(
            f"`stimuli` has no row for passage {list_some(missing)}. Add the missing rows."
            + similar_id_hint(missing, tuple(records))
        )
    return records
