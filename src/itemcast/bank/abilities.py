"""Reading a file of examinees' abilities."""

from pathlib import Path

import numpy as np
import pandas as pd

from itemcast.errors import ItemcastError
from itemcast.tables import find_column, read_numbers
from itemcast.tables.columns import parse_number
from itemcast.tables.header import Reading, find_readings, has_header
from itemcast.tables.read import MAX_ROWS, limited, table_from

MAX_ABILITY = 20

_NAMES = ("theta", "ability", "θ", "true_theta", "thetas", "abilities", "F1")


def read_abilities(path: str | Path) -> tuple[float, ...]:
    """The column called theta or ability, or the numbers of a file with one on each line."""
    name = str(path)
    readings = find_readings(path, _NAMES)
    if has_header(readings):
        table = table_from(readings, _NAMES, name, MAX_ROWS)
    else:
        table = _bare_numbers(readings[0], name)
    abilities = read_numbers(table, str(find_column(table, _NAMES)), name)
    beyond = np.flatnonzero(np.abs(abilities) > MAX_ABILITY)
    if beyond.size:
        raise ItemcastError(
            f"{name}, data row {beyond[0] + 1}: {abilities[beyond[0]]:g} is beyond ±{MAX_ABILITY}. "
            "Give abilities on the bank's θ scale, without codes for missing values."
        )
    return tuple(abilities.tolist())


def _bare_numbers(reading: Reading, name: str) -> pd.DataFrame:
    rows = [row.cells for row in limited(reading.rows(), MAX_ROWS, name)]
    if any(len(cells) > 1 for cells in rows) or parse_number(rows[0][0]) is None:
        raise ItemcastError(
            f"{name} has no column called theta or ability. "
            "Name the column, or give only one number on each line."
        )
    return pd.DataFrame(rows, columns=["theta"], dtype=object)
