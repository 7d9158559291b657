"""The constant D: fixed by the format, recorded in a column, or given by the user."""

from dataclasses import replace

import numpy as np

from itemcast.bank.formats.plain import is_scale_constant
from itemcast.bank.item_table import ItemTable, Parameters
from itemcast.errors import ItemcastError
from itemcast.limits import MAX_SCALE, MIN_SCALE
from itemcast.messages import TOGETHER
from itemcast.tables import column_key

_ROUNDING = 0.01
_METRICS = {"normal": 1.7, "logistic": 1.0}
_EITHER = "`scale=1.7` (normal metric) or `scale=1` (logistic metric)"


def resolve_scale(
    table: ItemTable, items: Parameters, given: float | None
) -> tuple[Parameters, float]:
    """The items and their constant D. Items that each state their own D are put on D = 1."""
    if given is not None and not MIN_SCALE <= given <= MAX_SCALE:
        raise ItemcastError(f"`scale` is {given}. Give {_EITHER}.")
    column = table.column("scale", _recorded(table))
    if column is not None:
        return _from_column(table, items, column, given)
    if items.logistic_format is not None and "scale" not in table.chosen:
        if given not in (None, 1):
            raise ItemcastError(
                f"{table.source} is in the format of {items.logistic_format}, whose scale is 1, "
                f"not {given}. Leave `scale` out or, only if its slopes were converted to "
                f"{given}, give {table.suggest({'scale': None})}{TOGETHER}`scale={given:g}`."
            )
        return items, 1.0
    if given is None:
        raise ItemcastError(
            f"{table.source} doesn't record the scale of its a parameters, and a wrong guess would "
            f"give wrong results. Give {_EITHER}."
        )
    _refuse_other_metric(table, given)
    return items, float(given)


def _refuse_other_metric(table: ItemTable, given: float) -> None:
    """A column may state the scale in words."""
    for column in () if "scale" in table.chosen else table.named("scale"):
        for cell in set(table.cells[column].tolist()):
            stated = _METRICS.get(column_key(cell).removesuffix("metric"), given)
            if abs(stated - given) > _ROUNDING:
                raise _contradiction(table, column, stated, given)


def _contradiction(table: ItemTable, column: str, recorded: float, given: float) -> ItemcastError:
    return ItemcastError(
        f"{table.source} has a column {column} that says {recorded:g}, but the scale given is "
        f"{given:g}. Give `scale={recorded:g}` if that is the constant D, or "
        f"{table.suggest({'scale': None})}{TOGETHER}`scale={given:g}` if it is something else."
    )


def _recorded(table: ItemTable) -> list[str]:
    """A column called scale may also name subscales, or number them."""
    named = [column for column in table.named("scale") if table.holds_scales(column)]
    return named + [column for column in table.unread if is_scale_constant(table, column)]


def _from_column(
    table: ItemTable, items: Parameters, column: str, given: float | None
) -> tuple[Parameters, float]:
    scales = table.numbers(column, "scale")
    stated = np.unique(scales[~np.isnan(scales)])
    if len(stated) == 1:
        scales[:] = stated[0]
    allowed = (scales >= MIN_SCALE) & (scales <= MAX_SCALE)
    table.refuse(~allowed, f"{column} is {{}}, which is no scale. Give 1.7 or 1.", scales)
    if len(stated) > 1:
        table.notes.append(f"Each slope was multiplied by its own {column}, so the scale is 1.")
        return replace(items, a=items.a * scales), 1.0
    recorded = float(stated[0])
    # A column of 1s could as well be a subscale's number or an upper asymptote.
    if (
        given is None
        and recorded == 1
        and "scale" not in table.chosen
        and not items.logistic_format
    ):
        raise table.error(
            f"its column {column} says 1. Give `scale=1` if that is the constant D, or "
            f"{table.suggest({'scale': None})}{TOGETHER}`scale=1.7` if it is something else and "
            "the slopes are on the normal metric."
        )
    if given is not None and abs(recorded - given) > _ROUNDING:
        raise _contradiction(table, column, recorded, given)
    return items, recorded if given is None else float(given)
