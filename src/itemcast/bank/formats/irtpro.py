"""IRTPRO's -prm.txt files, which have no header.

An item's row holds its label, number of factors, model, number of categories and parameters.
The group's row, which comes last, holds its label, number of factors, 0, mean and variance.
"""

import numpy as np

from itemcast.bank.formats import records
from itemcast.bank.item_table import ItemTable, Parameters, from_logit, locations
from itemcast.bank.model import Model
from itemcast.limits import MAX_ITEMS
from itemcast.tables.header import Reading
from itemcast.tables.read import limited

_FIELDS = ("id", "factors", "model", "categories")
_GROUP = "0"
_THREE_PL, _GRADED, _PARTIAL_CREDIT = 1, 2, 3


def find_records(readings: list[Reading], source: str) -> records.Records | None:
    """The records of a file, if it is IRTPRO's."""
    for reading in readings:
        starts = [place for place, row in enumerate(reading.top) if _is_item(row.cells)]
        if starts and all(len(row.cells) < len(_FIELDS) + 2 for row in reading.top[: starts[0]]):
            return _records(reading, starts[0], source)
    return None


def read(table: ItemTable) -> Parameters:
    """3PL is a, intercept, logit g, b, g. Graded is a, intercepts, thresholds.

    GPC is a flag, a, its contrasts, b, and then offsets that start with 0. The contrasts vary in
    number, so b and the offsets are counted from the row's end, as in R's irt package.
    """
    model, categories = records.one_dimension(table)
    three_pl, partial_credit = model == _THREE_PL, model == _PARTIAL_CREDIT
    counts = np.select([three_pl, partial_credit], [5, 2 * categories + 3], 2 * categories - 1)
    filled = (table.cells[list(table.numbered("parameter").values())] != "").sum(axis=1)
    counts = np.where(partial_credit, np.maximum(counts, filled), counts)
    values = records.parameter_fields(table, counts, width=5)
    slopes = np.where(partial_credit, values[:, 1], values[:, 0])
    is_step = np.arange(1, values.shape[1]) < categories[:, None]
    steps = locations(table, np.where(is_step, values[:, 1:], np.nan), slopes, "the slope")

    printed = np.where(three_pl, 3, categories).astype(np.intp)
    unlike = ~np.isclose(values[np.arange(len(table)), printed], steps[:, 0], 0.02, 0.02)
    table.refuse(unlike & ~partial_credit, "its b is not −intercept / a, as IRTPRO's would be.")
    for size in np.unique(categories[partial_credit]).astype(int):
        rows = partial_credit & (categories == size)
        ends = np.where(rows, counts, 0).astype(np.intp)[:, None] + np.arange(-size - 1, 0)
        b, offsets = np.hsplit(np.take_along_axis(values, ends, axis=1), [1])
        table.refuse(
            rows & ((offsets[:, 0] != 0) | (np.abs(offsets.sum(axis=1)) > 0.02)),
            "it is a nominal item, which isn't supported. Refit it as GPC or graded.",
        )
        steps[rows, : size - 1] = (b - offsets[:, 1:])[rows]
    polytomous = np.where(partial_credit, Model.PARTIAL_CREDIT, Model.GRADED)
    return Parameters(
        models=np.where(categories == 2, Model.LOGISTIC, polytomous).astype(np.int8),
        a=slopes,
        steps=steps,
        c=np.where(three_pl, from_logit(values[:, 2]), 0.0),
        d=np.ones(len(table)),
        logistic_format="IRTPRO",
    )


def _is_item(cells: list[str]) -> bool:
    codes = cells[1:4]
    return len(cells) >= 7 and all(map(str.isdigit, codes)) and codes[1] in ("1", "2", "3")


def _records(reading: Reading, start: int, source: str) -> records.Records:
    items, populations = [], []
    for row in limited(reading.rows(start), MAX_ITEMS + 1, source):
        if _is_item(row.cells):
            items.append(row.cells)
        elif row.cells[2:3] != [_GROUP]:
            raise records.not_a_record(source, row.line, "an IRTPRO record")
        elif row.cells[1] == "1":
            populations.append(records.stated_population(row.cells[3:], source, row.line))
    if len(populations) > 1:
        raise records.several_groups(source)
    return records.Records(
        records.frame(items, _FIELDS, source), read, next(iter(populations), None)
    )
