"""Reading a file of examinees' abilities, with their weights if it has any."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from itemcast.arrays import FloatArray
from itemcast.bank.names import words
from itemcast.bank.options import ABILITY_ROLES, NONE, ReadingOptions, find_chosen
from itemcast.errors import ItemcastError
from itemcast.messages import list_some, shorten
from itemcast.population.prior_columns import ListedPriors, find_prior_columns, read_priors
from itemcast.population.reporting_scale import Measure, ReportingScale
from itemcast.tables import Source, column_key, read_numbers, read_table, source_name
from itemcast.tables.columns import parse_number, parse_numbers
from itemcast.tables.header import NO_HEADER, Reading, find_readings, has_header, reading_by_shape
from itemcast.tables.notations import apparent_number, without_grouping
from itemcast.tables.read import MAX_ROWS, limited, table_from, table_of

_THETA = ReportingScale()
_NAMES = ("theta", "ability", "θ", "true_theta", "thetas", "abilities", "F1")
# R writes a vector as a last column called x, but calls row numbers X too.
_HINTS = (*_NAMES, "x")
_SCORE_NAMES = (
    "score",
    "scores",
    "tscore",
    "tscores",
    "t",
    "scalescore",
    "scaledscore",
    "truescore",
)
"""Under a reporting scale."""

_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_WEIGHT = re.compile(r"(sampling|sample|case|student|final)?(weights?|wt|wgt)|freq(uency)?|density")
_WEIGHT_IN_A_GRID = re.compile(
    r"counts?|n|w|p|prob(ability)?|prop(ortion)?|share|percent(age)?%?|pct|%"
)
_SEEMS_A_WEIGHT = re.compile(r"weight\w*|\w*wg?t|freq\w*|counts?")
_SEEMS_A_COUNT = re.compile(
    r"n|percent(age)?|pct|share|prop(ortion)?|size|valid|students|examinees|candidates|people|"
    r"persons|cases"
)
_NOT_OF_PEOPLE = {"items", "correct", "id", "ids"}
_TWO_WHOLE_NUMBERS = re.compile(r"(0|[+\-−]?[1-9]\d*),(0|[1-9]\d*)")
_HARMLESS = re.compile(
    r"se|sem|sd|psd|err|error|stderr|info|information|\w*fit|time|seconds|minutes|id|code|index|"
    r"row|group|grade|year|age|sex|gender|form|booklet|score|raw|length|items|date"
)
_PERSON = re.compile(r"person|examinee|student|candidate|subject|school|\w+id")


class Abilities(NamedTuple):
    thetas: tuple[float, ...]
    weights: tuple[float, ...] | None
    priors: ListedPriors


def read_abilities(
    source: Source, columns: Mapping[str, str] | None = None, scale: ReportingScale = _THETA
) -> Abilities:
    """The column called theta or ability, or the numbers of a file with one on each line.

    `columns` may name the column for `theta`, and that for `weight` or a prior, or "none".
    The file is on `scale`, and the result in θ.
    """
    name = source_name(source, "the abilities")
    options = ReadingOptions(columns or {})
    given = {role: column for role, column in options.columns.items() if role in ABILITY_ROLES}
    scores = () if scale.is_theta else _SCORE_NAMES
    table = _table(source, name, given, options, scores)
    names = table.columns.tolist()
    chosen = {r: find_chosen(c, r, names, name) for r, c in given.items() if c != NONE}

    column = chosen["theta"] if "theta" in chosen else _theta_column(table, name, options, scores)
    thetas = _in_theta(read_numbers(table, column, name), name, scale)
    prior_columns = find_prior_columns(table, {**chosen, "theta": column}, name, options)
    if "weight" in given:
        weight_column = chosen.get("weight")
    else:
        weight_column = _weight_column(
            table, {column, *prior_columns.values()}, thetas, name, options
        )
    weights = None if weight_column is None else _weights(table, weight_column, name)
    return Abilities(
        tuple(thetas.tolist()), weights, read_priors(table, prior_columns, name, scale)
    )


def _in_theta(scores: FloatArray, name: str, scale: ReportingScale) -> FloatArray:
    try:
        scale.check("an ability", float(scores.min()), float(scores.max()), Measure.SCORE)
    except ItemcastError as error:
        row = np.abs(scale.theta(scores)).argmax() + 1
        raise ItemcastError(
            f"{name}, data row {row}: {error}. Leave out any codes for missing values."
        ) from None
    return scale.theta(scores)


def _weights(table: pd.DataFrame, weight_column: str, name: str) -> tuple[float, ...]:
    cells = [without_grouping(cell) for cell in table[weight_column].tolist()]
    if in_percent := all(cell.endswith("%") or parse_number(cell) == 0 for cell in cells):
        cells = [cell.removesuffix("%").strip() for cell in cells]
    weights = read_numbers(pd.DataFrame({weight_column: cells}), weight_column, name)
    marked = [cell for cell in cells if not cell.isdecimal()]
    if (
        not in_percent
        and 0 < len(marked) < len(table)
        and all(map(_THOUSANDS.fullmatch, marked))
        and weights.max() >= 10
    ):
        raise ItemcastError(
            f"{name}: {weight_column} is {marked[0]} in a column of whole numbers. "
            "Write counts with no thousands separator."
        )
    if weights.min() < 0 or not weights.any():
        raise ItemcastError(f"{name}: the weights in {weight_column} must be 0 or more, not all 0.")
    return tuple(weights.tolist())


def _table(
    source: Source,
    name: str,
    given: dict[str, str],
    options: ReadingOptions,
    score_names: tuple[str, ...],
) -> pd.DataFrame:
    hints = (*_HINTS, *score_names, *(c for c in given.values() if c != NONE and not c.isdecimal()))
    if isinstance(source, pd.DataFrame):
        return read_table(source, hints, max_rows=MAX_ROWS)
    readings = find_readings(source, hints)
    if has_header(readings):
        return table_from(readings, MAX_ROWS)
    if _is_one_number_a_line(readings[0]):
        rows = limited(readings[0].rows(), MAX_ROWS, name)
        if all(len(row.cells) == 1 for row in rows):
            lines = [row.cells[0] for row in rows]
            could_split = readings[0].grid.sheet is None and '"' not in readings[0].grid.text
            if could_split and _are_pairs(lines, name, given, options):
                return pd.DataFrame([line.split(",") for line in lines], None, ["1", "2"], object)
            return pd.DataFrame({"theta": lines}, dtype=object)
    elif shaped := reading_by_shape(readings) or _whole_numbers(readings):
        return table_of(shaped, MAX_ROWS)
    raise _no_column(name, "Name the column")


def _are_pairs(lines: list[str], name: str, given: dict[str, str], options: ReadingOptions) -> bool:
    """-2,54 is one number or two, unless another line, such as -0,5 or 1,05, can only be one."""
    if "2" in given.values():
        return all(line.count(",") == 1 for line in lines)
    if "weight" in given or not all(map(_TWO_WHOLE_NUMBERS.fullmatch, lines)):
        return False
    raise ItemcastError(
        f"{name} has no header, and {shorten(lines[0])} could be two numbers or one. Give "
        f"{options.suggest_columns({'theta': '1', 'weight': '2'})} if each line is an ability and "
        f"its count, or {options.suggest_columns({'weight': None})} if the comma is a decimal mark."
    )


def _whole_numbers(readings: list[Reading]) -> Reading | None:
    """The reading, if any, that starts with a row of several numbers."""
    for reading in readings:
        cells = reading.top[0].cells
        if len(cells) > 1 and np.isfinite(parse_numbers(cells)).all():
            return replace(reading, header_at=NO_HEADER)
    return None


def _is_one_number_a_line(reading: Reading) -> bool:
    first = reading.top[0]
    return not first.fault and len(first.cells) == 1 and parse_number(first.cells[0]) is not None


def _theta_column(
    table: pd.DataFrame, name: str, options: ReadingOptions, score_names: tuple[str, ...]
) -> str:
    names = table.columns.tolist()
    found = [column for column in names if column_key(column) in map(column_key, _NAMES)]
    if not found and column_key(names[-1]) == "x":
        return names[-1]
    found = found or [column for column in names if column_key(column) in score_names]
    if len(found) == 1:
        return found[0]
    fractional = [c for c in names if _has_fractions(table[c].tolist())]
    choices = ", or ".join(
        f"{options.suggest_columns({'theta': column}, names)} for column {shorten(column)}"
        for column in (found or fractional or [c for c in names if c.isdecimal()])[:3]
    )
    if found:
        raise ItemcastError(f"{name} has several columns of abilities. Give {choices}.")
    raise _no_column(name, f"Give {choices}" if choices else "Name the column")


def _weight_column(
    table: pd.DataFrame, taken: set[str], thetas: FloatArray, name: str, options: ReadingOptions
) -> str | None:
    """There are no weights only if no column could hold them, other than those `taken`."""
    names = table.columns.tolist()
    suspects = [c for c in names if c not in taken and _could_be_weights(table, c)]
    if not suspects:
        return None
    # Beside one row a person, a count is as likely that of the items answered.
    rises = np.diff(thetas)
    is_grid = len(suspects) == 1 and ((rises > 0).all() or (rises < 0).all())
    keys = {column: column_key(column) for column in suspects}
    certain = [
        column
        for column, key in keys.items()
        if _WEIGHT.fullmatch(key) or (is_grid and _WEIGHT_IN_A_GRID.fullmatch(key))
    ]
    if len(certain) == 1 and not any(_is_rival(table, other, certain[0]) for other in suspects):
        return certain[0]
    likeliest = max(suspects, key=_seems_a_weight)
    raise ItemcastError(
        f"{name}: {list_some(suspects)} could weight its abilities. Give "
        f"{options.suggest_columns({'weight': likeliest}, names)} if column {shorten(likeliest)} "
        f"holds weights or counts of people, or {options.suggest_columns({'weight': None})} if "
        "every row counts once."
    )


def _is_rival(table: pd.DataFrame, other: str, column: str) -> bool:
    """Whether another column is named for weights too, and gives different ones."""
    if other == column or not _seems_a_weight(other) or other.lower().startswith("cum"):
        return False
    first, second = (np.nan_to_num(_apparent(table, name)) for name in (other, column))
    gaps = np.abs(first * second.sum() - second * first.sum())
    return bool(gaps.sum() > 0.05 * first.sum() * second.sum())


def _could_be_weights(table: pd.DataFrame, column: str) -> bool:
    cells = table[column].tolist()
    if _seems_a_weight(column):
        return len(set(cells)) > 1
    harmless = any(map(_HARMLESS.fullmatch, words(column))) or column == table.columns[0] == ""
    if harmless or _PERSON.fullmatch(column_key(column)):
        return False
    numbers = _apparent(table, column)
    finite = numbers[np.isfinite(numbers)]
    if 2 * len(finite) <= len(cells) - cells.count("") or not np.ptp(finite):
        return False
    counts_rows = finite[0] in (0, 1) and (np.diff(finite) == 1).all()
    return bool(finite.min() >= 0 and not counts_rows)


def _seems_a_weight(column: str) -> bool:
    parts = words(column)
    if _WEIGHT_IN_A_GRID.fullmatch(column_key(column)):
        return True
    counts = "%" in column or any(map(_SEEMS_A_COUNT.fullmatch, parts))
    of_people = counts and not _NOT_OF_PEOPLE.intersection(parts)
    return of_people or any(map(_SEEMS_A_WEIGHT.fullmatch, parts))


def _apparent(table: pd.DataFrame, column: str) -> FloatArray:
    """A column's numbers, even those written 5.4%, 19 970, <5 or 120 pupils, and else NaN."""
    cells = table[column].tolist()
    numbers = parse_numbers(cells)
    for row in np.flatnonzero(np.isinf(numbers)):
        cell = without_grouping(re.sub(r"(?<=\d) ?[^\W\d]+$", "", cells[row]))
        number = apparent_number(cell)
        numbers[row] = np.nan if number is None else number
    return numbers


def _has_fractions(cells: list[str]) -> bool:
    return bool((np.nan_to_num(parse_numbers(cells), posinf=0) % 1).any())


def _no_column(name: str, fix: str) -> ItemcastError:
    return ItemcastError(
        f"{name} has no column called theta or ability. {fix}, or give one number on each line."
    )
