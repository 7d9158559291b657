"""What the readers of programs' own files share: these have no header, or fields of fixed width."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from math import sqrt

import numpy as np
import pandas as pd

from itemcast.arrays import FloatArray
from itemcast.bank.item_table import ItemTable, Parameters
from itemcast.errors import ItemcastError
from itemcast.limits import MAX_ITEMS
from itemcast.tables.columns import parse_number
from itemcast.tables.read import check_row_count, padded


@dataclass(frozen=True)
class Records:
    """A bank's cells, and what turns them into parameters."""

    cells: pd.DataFrame
    read: Callable[[ItemTable], Parameters]
    population: tuple[float, float] | None = None
    """The mean and SD of ability, if the file states them."""
    notes: tuple[str, ...] = ()


def frame(records: list[list[str]], fields: Sequence[str], source: str) -> pd.DataFrame:
    """Records under these names, with any further cells as parameter 1, parameter 2, …"""
    check_row_count(len(records), MAX_ITEMS, source)
    header, *rows = padded([list(fields), *records])
    header[len(fields) :] = (f"parameter {j + 1}" for j in range(len(header) - len(fields)))
    return pd.DataFrame(rows, columns=header, dtype=object)


def fixed_fields(line: str, widths: Sequence[int]) -> list[str]:
    return [line[start:end].strip() for start, end in pairwise(accumulate(widths, initial=0))]


def parameter_fields(table: ItemTable, counts: FloatArray, width: int) -> FloatArray:
    """The cells after the named fields, of which each item must have its count."""
    values = table.matrix(table.numbered("parameter"), "parameter ", width)
    expected = np.arange(values.shape[1]) < counts[:, None]
    table.refuse(
        (counts < 2) | (counts > values.shape[1]) | (np.isfinite(values) != expected).any(axis=1),
        "its model needs {} parameters. Check that the row is whole.",
        counts,
    )
    return values


def one_dimension(table: ItemTable) -> tuple[FloatArray, FloatArray]:
    """Each item's model code and number of categories."""
    factors, model, categories = map(table.numbers, ("factors", "model", "categories"))
    table.refuse(factors != 1, "it has {} factors. Only one dimension is supported.", factors)
    table.refuse(~np.isin(model, [1, 2, 3]), "its model, {}, isn't supported.", model)
    table.refuse(categories < 2, "it has {} categories. Check that the row is whole.", categories)
    return model, categories


def stated_population(moments: list[str], source: str, line: int) -> tuple[float, float]:
    """The mean and SD, from a group's mean and variance."""
    mean, variance = (parse_number(cell) for cell in [*moments, "", ""][:2])
    if mean is None or variance is None or np.isnan(mean) or not variance > 0:
        raise ItemcastError(f"{source}, line {line}: give the group a mean and a variance.")
    return mean, sqrt(variance)


def several_groups(source: str) -> ItemcastError:
    return ItemcastError(f"{source} holds the items of several groups. Keep the rows of one group.")


def not_a_record(source: str, line: int, expected: str) -> ItemcastError:
    return ItemcastError(
        f"{source}, line {line}: this is not {expected}. Check that the row is whole, or remove it."
    )
