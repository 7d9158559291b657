"""BILOG-MG's .PAR files: four lines of heading, and then one line of fixed fields an item."""

import re

import numpy as np

from itemcast.bank.formats import records
from itemcast.bank.item_table import ItemTable, Parameters
from itemcast.bank.model import Model
from itemcast.errors import ItemcastError
from itemcast.tables.header import HEADER_SEARCH_ROWS, Reading

_ESTIMATES = ("intercept", "slope", "threshold", "dispersion", "asymptote")
_FIELDS = ("id", "subtest", *(f"{name}{end}" for name in _ESTIMATES for end in ("", " SE")))
_WIDTHS = (8, 8, *[10] * 10)
_RECORD = re.compile(r".{16}([ \d-]{4}\.\d{5}|\*{10}){10}")


def find_records(readings: list[Reading], source: str) -> records.Records | None:
    """The records of a file, if it is BILOG-MG's."""
    text = readings[0].grid.text
    top = text.split("\n", HEADER_SEARCH_ROWS)[:HEADER_SEARCH_ROWS]
    start = next((place for place, line in enumerate(top) if _RECORD.match(line)), None)
    if start is None or not re.fullmatch(r"[ \d]+", "".join(top[:start]).rstrip()[-4:]):
        return None
    items = []
    for number, line in enumerate(text.split("\n")[start:], start + 1):
        if _RECORD.match(line):
            items.append(records.fixed_fields(line, _WIDTHS))
        elif line.strip():
            raise records.not_a_record(source, number, "a BILOG-MG item record")
    table = records.frame(items, _FIELDS, source)
    if table["subtest"].nunique() > 1:
        raise ItemcastError(
            f"{source} holds several subtests, each with a θ of its own. Keep the rows of one."
        )
    return records.Records(table, read)


def read(table: ItemTable) -> Parameters:
    a, b = table.numbers("slope", "a"), table.numbers("threshold", "b")
    unlike = ~np.isclose(table.peek("intercept"), -a * b, 0.01, 0.01)
    table.unusable(unlike, "its intercept is not −slope · threshold. Check that the row is whole")
    return Parameters(
        models=np.full(len(table), Model.LOGISTIC, dtype=np.int8),
        a=a,
        steps=b[:, None],
        c=table.numbers("asymptote", "c"),
        d=np.ones(len(table)),
    )
