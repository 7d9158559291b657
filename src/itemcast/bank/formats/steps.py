"""Category parameters: thresholds on the θ scale, or offsets from a location."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from itemcast.arrays import BoolArray, FloatArray
from itemcast.bank.item_table import ItemTable
from itemcast.bank.names import STEP_FAMILIES, StepFamily, step_named
from itemcast.bank.options import OFFSETS
from itemcast.errors import ItemcastError
from itemcast.messages import TOGETHER, list_some
from itemcast.tables import column_key

_ROUNDING = 0.011
_THRESHOLD_STEMS = ("b", "betaj", "deltaj")


class StepColumns(NamedTuple):
    columns: dict[int, str]
    family: StepFamily = StepFamily()

    def __str__(self) -> str:
        return list_some(self.columns.values())

    def roles(self, stem: str = "b", first: int = 1) -> dict[str, str | None]:
        return {f"{stem}{n}": column for n, column in enumerate(self.columns.values(), first)}


class Steps(NamedTuple):
    locations: FloatArray
    """One row an item: its b, or its thresholds on the θ scale."""
    model: str
    """The model of items with thresholds, if their form shows it."""


def find_step_columns(table: ItemTable) -> StepColumns:
    """The user's choice, or else the one family of numbered columns that holds parameters."""
    chosen = table.chosen_series("b")
    if chosen is not None:
        named = step_named(chosen.get(1, ""))
        family = STEP_FAMILIES[named[0]] if named else StepFamily()
        return StepColumns(dict(sorted(chosen.items())), family._replace(on_theta=True))
    stems: defaultdict[str, dict[int, str]] = defaultdict(dict)
    for column in table.unread:
        if named := step_named(column):
            stem, number = named
            if (other := stems[stem].setdefault(number, column)) != column:
                table.find([other, column])
    found = [
        StepColumns(_from_one(table, columns), _family(table, stem))
        for stem, columns in stems.items()
        if any(_holds_steps(table, column, stem) for column in columns.values())
    ]
    if len(found) > 1:
        found.sort(key=lambda steps: not steps.family.on_theta)
        choices = [f"{table.suggest(steps.roles())} for {steps}" for steps in found]
        together = {n: column for steps in found for n, column in steps.columns.items()}
        if len(together) == sum(len(steps.columns) for steps in found):
            whole = StepColumns(dict(sorted(together.items())))
            choices.insert(0, f"{table.suggest(whole.roles())} if they are one set")
        raise table.error("it has several sets of category parameters", *choices)
    return found[0] if found else StepColumns({})


def _family(table: ItemTable, stem: str) -> StepFamily:
    """catR's rating scale models have columns that others use for other things."""
    if stem == "delta" and table.find(["lambdaj"]):
        return StepFamily(model="GPC", offsets="plus")
    if stem == "c" and table.find(["bj"]):
        return StepFamily(model="graded", offsets="minus")
    return STEP_FAMILIES[stem]


def _holds_steps(table: ItemTable, column: str, stem: str) -> bool:
    values = table.values(column)
    return values.size > 0 and (
        stem in _THRESHOLD_STEMS or bool((values % 1).any() or values.min() < 0)
    )


def _from_one(table: ItemTable, columns: dict[int, str]) -> dict[int, str]:
    """Some programs count from 0, and some write a first category parameter that is always 0."""
    shift = int(0 in columns and table.values(columns[0]).any())
    return {number + shift: columns[number] for number in sorted(columns) if number + shift}


def read_steps(table: ItemTable, b_column: str | None, found: StepColumns) -> Steps:
    b = table.numbers(b_column, "b")
    if found.columns and 1 not in found.columns and b_column is not None:
        raise table.error(
            f"it has {found} but no first threshold",
            f"{_b_as_first(table, b_column, found)} if that is {b_column}",
        )
    values = _without_padding(table, table.matrix(found.columns, "b"), found, np.isfinite(b))
    counts = np.isfinite(values).sum(axis=1)
    both = np.isfinite(b) & (counts > 0)
    means = np.nansum(values, axis=1) / np.maximum(counts, 1)
    b_is_filler = found.family.on_theta and not b[both].any()
    centred_on_b = both & (b_is_filler | (np.abs(b - means) <= _ROUNDING))
    are_thresholds = (centred_on_b == both).all() and found.family.offsets is None
    family, sign = found.family, table.options.offsets or found.family.offsets
    model = family.model

    if b_column is None or not both.any():
        _refuse_without_location(table, found, values, b_column)
    elif are_thresholds and (np.abs(b[both]) > 0.1).any() and (counts[both] > 1).any():
        if table.options.offsets:
            raise table.error(
                f"{found} average to {b_column}, so they are thresholds. Leave `offsets` out."
            )
    elif sign:
        values = _offset(table, b, values, counts, sign)
        model = model or "offsets"
    elif not (are_thresholds and family.on_theta):
        raise _which_sign(table, b_column, found, b[both], values[both], both.all())
    values[:, 0] = np.where(counts == 0, b, values[:, 0])
    return Steps(values, model)


def _without_padding(
    table: ItemTable, values: FloatArray, found: StepColumns, has_b: BoolArray
) -> FloatArray:
    """Zeros that only fill the cells of an item with fewer categories become blanks."""
    if not found.columns:
        return values
    places = np.arange(values.shape[1])
    trailing = np.logical_and.accumulate(np.nan_to_num(values[:, ::-1]) == 0, axis=1)[:, ::-1]
    if (column := table.column("categories")) is not None and table.values(column).size:
        expected = table.numbers(column, "categories") - 1
        single = has_b & trailing[:, 0]
        values = np.where(
            trailing & ((places >= expected[:, None]) | single[:, None]), np.nan, values
        )
        counts = np.isfinite(values).sum(axis=1)
        table.refuse(
            (counts > 0) & np.isfinite(expected) & (counts != expected),
            f"{column} gives it {{}} categories, but not one threshold fewer. Correct it. "
            + table.suggest_unread("categories", column),
            expected + 1,
        )
        return values
    all_zero = has_b & (values == 0).any(axis=1) & trailing[:, 0]
    if all_zero.any() and np.isfinite(values).all():
        return np.where(trailing, np.nan, values)
    last = values[:, -1]
    zeros = (last == 0).sum()
    # The zeros in a k file were accepted when it was made.
    accepted = table.chosen_series("b") or table.find(["k"])
    if len(places) > 1 and zeros and np.isfinite(last).all() and not accepted:
        seems_padding = zeros >= max(2, 0.1 * len(table)) or (
            len(table) > 1 and trailing[:, -2].any()
        )
        table.refuse(
            (last == 0) & seems_padding,
            f"its last threshold is 0, which may only fill the cell. Make such cells blank or, "
            f"only if every 0 is a real threshold, give {table.suggest(found.roles())} instead.",
        )
    return np.where(all_zero[:, None], np.nan, values)


def _offset(
    table: ItemTable, b: FloatArray, offsets: FloatArray, counts: np.ndarray, sign: str
) -> FloatArray:
    table.unusable(np.isnan(b) & (counts > 0), "it has offsets, but b is blank. Put a number there")
    table.refuse(
        (counts == 1) & (np.abs(offsets[:, 0]) > _ROUNDING),
        "it has one offset, though an item with three categories has two. If the program left "
        "out the last, add it: the offsets sum to 0.",
    )
    if (np.abs(np.nansum(offsets, axis=1)) > 0.05 * counts).any():
        table.notes.append("Some items' offsets don't sum to 0. Check that none is left out.")
    table.notes.append(f"Thresholds were read as b {'−' if sign == 'minus' else '+'} offset.")
    return b[:, None] + (-offsets if sign == "minus" else offsets)


def _refuse_without_location(
    table: ItemTable, found: StepColumns, values: FloatArray, b_column: str | None
) -> None:
    if np.isnan(values).all():
        return
    if table.options.offsets:
        raise table.error(
            f"{found} have no location beside them to be offsets from. "
            "Name it in `columns`, as b=COLUMN, or leave `offsets` out."
        )
    if not found.family.on_theta:
        intercepts = found.roles("intercept")
        if b_column is None and (single := table.find(["d"])) and not table.holds_scales(single):
            intercepts["intercept"] = single
        choices = [
            f"{table.suggest(found.roles())} if they are thresholds on the θ scale or offsets",
            f"{table.suggest(intercepts)} if they are a graded item's intercepts, as in a·θ + d",
        ]
        if not (np.diff(values, axis=1) >= 0).any():
            choices.reverse()
        raise table.error(
            f"{found} are category parameters, which programs write in several ways", *choices
        )


def _which_sign(
    table: ItemTable,
    b_column: str,
    found: StepColumns,
    b: FloatArray,
    values: FloatArray,
    every: bool,
) -> ItemcastError:
    choices = [
        f"{OFFSETS['minus']} if a threshold is b − offset (NAEP, TIMSS, PARSCALE)",
        f"{OFFSETS['plus']} if a threshold is b + offset (TAM, ConQuest, Winsteps, PISA to 2012)",
    ]
    if table.column("a") is None or "tau" in column_key(str(found)):
        choices.reverse()
    if (np.abs(np.nanmean(values, axis=1)) > 0.05).mean() > 0.5:
        if (b < values[:, 0]).all():
            choices.append(f"{_b_as_first(table, b_column, found)} if {b_column} is the first")
        if every:
            choices.append(f"{table.suggest({'b': None, **found.roles()})} if they are thresholds")
        else:
            choices.append(f"a blank {b_column} to items whose thresholds are on the θ scale")
        choices.append(f"{table.suggest({'b1': None})} if they are no parameters")
    graded = table.options.suggest_model("graded")
    # Graded thresholds must rise, which leaves one sign.
    falling = np.nansum(np.diff(values, axis=1)) < 0
    return table.error(
        f"{found} may be offsets from {b_column}, and programs differ in their sign. Give "
        f"{', or '.join(choices)}. Items with offsets are partial credit unless a column states "
        f"their model: for graded ones, give {OFFSETS['minus' if falling else 'plus']}{TOGETHER}"
        f"{graded}."
    )


def _b_as_first(table: ItemTable, b_column: str, found: StepColumns) -> str:
    return table.suggest({"b": None, "b1": b_column, **found.roles(first=2)})
