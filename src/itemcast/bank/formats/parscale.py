"""PARSCALE's .PAR files, whose fields have fixed widths.

After two lines of title come the numbers of blocks and items, and the model's code. Each block
is its items' lines, its category parameters, and their standard errors.
"""

import re
from functools import partial

import numpy as np

from itemcast.bank.formats import records
from itemcast.bank.item_table import ItemTable, Parameters
from itemcast.bank.model import Model
from itemcast.errors import ItemcastError
from itemcast.tables.header import HEADER_SEARCH_ROWS, Reading

_FIELDS = (
    *("block", "categories", "id"),
    *(f"{name}{end}" for name in ("slope", "location", "guessing") for end in ("", " SE")),
)
_WIDTHS = (8, 5, 4, *[10] * 6)
_NUMBER = r"[ \d-]{4}\.\d{5}|\*{10}"
_COUNTS = re.compile(r".{8}([ \d]{4}\d){5}\s*")
_ITEM = re.compile(rf".{{8}}[ \d]{{4}}\d.{{4}}({_NUMBER}){{6}}\s*")
_CATEGORIES = re.compile(rf"({_NUMBER})+\s*")
_LOGISTIC_MODELS = {"3": Model.GRADED, "7": Model.PARTIAL_CREDIT}


def find_records(readings: list[Reading], source: str) -> records.Records | None:
    """The records of a file, if it is PARSCALE's."""
    text = readings[0].grid.text
    top = text.split("\n", HEADER_SEARCH_ROWS)[:HEADER_SEARCH_ROWS]
    counts = next((line for line in top if _COUNTS.fullmatch(line)), None)
    if counts is None or not (group := re.search(r"^GROUP.*\n", text, re.MULTILINE)):
        return None
    _, _, size, code = records.fixed_fields(counts, (8, 5, 5, 5))
    if code not in _LOGISTIC_MODELS:
        raise ItemcastError(
            f"{source} has PARSCALE's model {code}. Only its logistic models with a location and "
            "category parameters are supported: 3 (graded) and 7 (partial credit)."
        )
    items = _items(text[group.end() :].split("\n"), text.count("\n", 0, group.end()) + 1, source)
    if str(len(items)) != size or not items:
        raise ItemcastError(
            f"{source} has {len(items)} of its {size} items. Check that it is whole."
        )
    return records.Records(
        records.frame(items, _FIELDS, source), partial(read, model=_LOGISTIC_MODELS[code])
    )


def _items(lines: list[str], first_line: int, source: str) -> list[list[str]]:
    """Each item's fields, followed by its block's category parameters."""
    blocks: list[tuple[list[list[str]], list[str]]] = []
    for number, line in enumerate(lines, first_line):
        if blocks and _CATEGORIES.fullmatch(line):
            blocks[-1][1].extend(records.fixed_fields(line, [10] * (len(line.rstrip()) // 10)))
        elif _ITEM.fullmatch(line):
            if not blocks or blocks[-1][1]:
                blocks.append(([], []))
            blocks[-1][0].append(records.fixed_fields(line, _WIDTHS))
        elif line.startswith("GROUP"):
            raise records.several_groups(source)
        elif line.strip():
            raise records.not_a_record(source, number, "a PARSCALE record")
    return [item + numbers[: len(numbers) // 2] for items, numbers in blocks for item in items]


def read(table: ItemTable, model: Model) -> Parameters:
    """A threshold is location − category parameter. Graded ones end with a 0; others start so."""
    categories = table.numbers("categories")
    offsets = records.parameter_fields(table, categories, width=2)
    offsets = offsets[:, :-1] if model == Model.GRADED else offsets[:, 1:]
    offsets[np.arange(offsets.shape[1]) >= categories[:, None] - 1] = np.nan
    return Parameters(
        models=np.where(categories == 2, Model.LOGISTIC, model).astype(np.int8),
        a=table.numbers("slope", "a"),
        steps=table.numbers("location", "b")[:, None] - offsets,
        c=np.where(categories == 2, table.numbers("guessing", "c"), 0.0),
        d=np.ones(len(table)),
    )
