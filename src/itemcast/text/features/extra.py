"""Users' own features, such as the output of LIWC or TAALES, as columns of the item file."""

from collections.abc import Collection
from fnmatch import fnmatchcase

import numpy as np

from itemcast.errors import ItemcastError
from itemcast.tables import column_key, find_column, read_numbers
from itemcast.text.features.table import EXTRA, Features
from itemcast.text.items import LAYOUT, ItemFile

_OUTCOMES = ("Difficulty", "Response_Time", "a", "b", "c")


def select_columns(file: ItemFile, selector: str, reserved: Collection[str]) -> tuple[str, ...]:
    """The columns that a name, a range `first:last` or a pattern such as `liwc_*` stands for."""
    columns = list(file.table.columns)
    if named := find_column(file.table, [selector]):
        selected = [named]
    elif ":" in selector:
        first, last = sorted(
            columns.index(file.column(end, f"the range {selector}"))
            for end in selector.split(":", maxsplit=1)
        )
        selected = columns[first : last + 1]
    else:
        selected = [name for name in columns if fnmatchcase(name.casefold(), selector.casefold())]
    if not selected:
        raise ItemcastError(f"{file.source} has no column that matches {selector}.")

    barred = set(map(column_key, [*reserved, *_OUTCOMES, *LAYOUT, file.id_column]))
    for name in selected:
        if column_key(name) in barred:
            raise ItemcastError(
                f"{selector} takes in the column {name}, which can't be a feature: ids, groups, "
                "targets and IRT parameters give the answer away, and the item is read already."
            )
    return tuple(selected)


def extra_features(file: ItemFile, selector: str, columns: Collection[str]) -> Features:
    """A blank is NaN, which a model reads as the mean of its training items."""
    found = [file.column(name, "an extra feature") for name in columns]
    values = [
        read_numbers(file.table, name, file.source, file.ids, allow_blank=True) for name in found
    ]
    return Features.of(EXTRA + selector, np.column_stack(values), list(columns))
