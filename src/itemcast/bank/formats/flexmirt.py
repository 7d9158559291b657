"""flexMIRT's -prm.txt files, which have no header.

A row holds a record type (1 for an item, 0 for a group), label, group, number of factors,
model, number of categories, and then the parameters.
"""

import numpy as np

from itemcast.arrays import FloatArray
from itemcast.bank.formats import records
from itemcast.bank.item_table import MAX_THRESHOLDS, ItemTable, Parameters, from_logit, locations
from itemcast.bank.model import Model
from itemcast.limits import MAX_ITEMS
from itemcast.tables.header import Reading
from itemcast.tables.read import limited

_FIELDS = ("id", "group", "factors", "model", "categories")
_ITEM, _GROUP = "1", "0"
_THREE_PL, _GRADED, _NOMINAL = 1, 2, 3
_TREND, _IDENTITY = 0, 1
_HISTOGRAM = "1"


def find_records(readings: list[Reading], source: str) -> records.Records | None:
    """The records of a file, if it is flexMIRT's."""
    for reading in readings:
        starts = [place for place, row in enumerate(reading.top) if _is_item(row.cells)]
        # Under a header, the rows of a plain table can look like records too.
        if starts and not (reading.matches > 1 and reading.header_at < starts[0]):
            is_record = [row.cells[0] in (_ITEM, _GROUP) for row in reading.top]
            return _records(reading, is_record.index(True), source)
    return None


def read(table: ItemTable) -> Parameters:
    """Model 1 is logit g, intercept, slope. Model 2 is intercepts, then slope. 3 may be GPC."""
    model, categories = records.one_dimension(table)
    three_pl, nominal = model == _THREE_PL, model == _NOMINAL
    counts = np.select([three_pl, nominal], [3, 2 * categories + 1], categories)
    values = records.parameter_fields(table, counts, width=3)

    last = counts.astype(np.intp) - 1
    slopes = values[np.arange(len(table)), last]
    intercepts = np.where(np.arange(values.shape[1]) < last[:, None], values, np.nan)
    intercepts[three_pl, 0] = values[three_pl, 1]
    intercepts[three_pl, 1] = np.nan
    for size in np.unique(categories[nominal]).astype(int):
        rows = nominal & (categories == size)
        table.refuse(
            rows & ~_is_partial_credit(values, size),
            "it is a nominal item, which isn't supported. Refit it as GPC or graded.",
        )
        slopes[rows] = values[rows, size]
        intercepts[rows] = np.nan
        intercepts[rows, : size - 1] = _step_intercepts(values[rows], size)
    polytomous = np.where(nominal, Model.PARTIAL_CREDIT, Model.GRADED)
    return Parameters(
        models=np.where(three_pl | (categories == 2), Model.LOGISTIC, polytomous).astype(np.int8),
        a=slopes,
        steps=locations(table, intercepts, slopes, "the slope"),
        c=np.where(three_pl, from_logit(values[:, 0]), 0.0),
        d=np.ones(len(table)),
        logistic_format="flexMIRT",
    )


def _is_partial_credit(values: FloatArray, size: int) -> np.ndarray:
    """A nominal record is a basis, scoring contrasts, the slope, a basis, intercept contrasts.

    A purely linear trend scores the categories 0, 1, 2, …
    """
    linear = (values[:, 1:size] == np.eye(size - 1)[0]).all(axis=1)
    return (values[:, 0] == _TREND) & linear & np.isin(values[:, size + 1], [_TREND, _IDENTITY])


def _step_intercepts(values: FloatArray, size: int) -> FloatArray:
    """The rise in intercept from each category to the next."""
    contrasts = values[:, size + 2 : 2 * size + 1]
    scores = np.arange(1, size)
    trend = np.sin(np.pi * np.outer(np.arange(size - 1), scores) / (size - 1))
    trend[0] = scores
    intercepts = np.where(values[:, [size + 1]] == _TREND, contrasts @ trend, contrasts)
    return np.diff(intercepts, axis=1, prepend=0)


def _is_item(cells: list[str]) -> bool:
    return len(cells) >= 8 and cells[0] == _ITEM and all(map(str.isdigit, cells[2:6]))


def _records(reading: Reading, start: int, source: str) -> records.Records:
    items, groups = [], {}
    for row in limited(reading.rows(start), MAX_ITEMS + 1, source):
        cells = row.cells
        if cells[0] == _GROUP and len(cells) > 5:
            groups[cells[2]] = row
        elif _is_item(cells) and len(cells) <= len(_FIELDS) + 2 * MAX_THRESHOLDS + 4:
            items.append(cells[1:])
        else:
            expected = f"a flexMIRT item record with at most {MAX_THRESHOLDS} thresholds"
            raise records.not_a_record(source, row.line, expected)
    table = records.frame(items, _FIELDS, source)
    if table["group"].nunique() > 1:
        raise records.several_groups(source)
    group = groups.get(items[0][1])
    if group is None or group.cells[3] != "1":
        return records.Records(table, read)
    histogram = group.cells[4] == _HISTOGRAM
    moments = group.cells[7:] if histogram else group.cells[5:]
    population = records.stated_population(moments, source, group.line)
    note = "The group's empirical histogram wasn't used. Give it as `abilities`, with weights."
    return records.Records(table, read, population, (note,) if histogram else ())
