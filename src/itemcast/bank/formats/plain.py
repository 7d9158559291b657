"""Tables whose columns are named for a, b, c, d and thresholds, in any program's spelling."""

import numpy as np

from itemcast.arrays import BoolArray, FloatArray
from itemcast.bank.ambiguity.missing import missing_locations, missing_parameter
from itemcast.bank.formats.item_models import (
    ModelNames,
    fill_asymptote,
    model_codes,
    read_asymptotes,
    read_model_names,
    with_given_models,
)
from itemcast.bank.formats.steps import Steps, find_step_columns, read_steps
from itemcast.bank.item_table import ItemTable, Parameters, locations
from itemcast.bank.model import Model
from itemcast.bank.names import LOGISTIC_PROGRAMS, step_named
from itemcast.bank.options import POLYTOMOUS, UNIT_SLOPE
from itemcast.tables import column_key


def read(table: ItemTable) -> Parameters:
    a_column, b_column = _slope_and_location(table)
    step_columns = find_step_columns(table)
    if b_column is None and not step_columns.columns:
        raise missing_locations(table)
    in_file = read_model_names(table)
    steps = read_steps(table, b_column, step_columns)
    a = table.numbers(a_column, "a")
    lower, upper = table.column("c"), table.column("d", _upper_columns(table))
    c, d = read_asymptotes(table, lower, upper)

    table.unusable(np.isnan(steps.locations).all(axis=1), "b is blank. Put a number there")
    polytomous = np.isfinite(steps.locations).sum(axis=1) > 1
    stated, unstated = with_given_models(table, in_file, polytomous, a, c, d)
    if not step_columns.columns and (set(stated) | set(table.options.models)) & set(POLYTOMOUS):
        raise missing_parameter(table, "b1", "graded and partial credit items need")
    from_steps = np.isnan(table.peek(b_column)) if b_column is not None else np.True_
    kinds = _infer_models(table, stated, steps, polytomous, from_steps)
    models = model_codes(kinds)
    table.refuse(
        (models == Model.LOGISTIC) & polytomous,
        "it has several thresholds, but a right-or-wrong model. Set its model to graded or GPC.",
    )
    if step_columns.columns:
        has_none = np.isnan(table.peek(step_columns.columns[min(step_columns.columns)]))
        problem = "a graded or partial credit item needs thresholds. Fill them in"
        table.unusable((models != Model.LOGISTIC) & has_none, problem)
    if _mixes_models(table) and (two_pl := np.isnan(c) & (kinds == "") & (lower is not None)).any():
        c[two_pl] = 0
        table.notes.append(f"Items with a blank {lower} were read as having no guessing.")
    if lower is None and b_column is not None and _is_tam(table):
        table.notes.append(
            "TAM's item_irt leaves out guessing. If the model had any, add it as a column c."
        )
    slopes = _slopes(table, a, kinds)
    return Parameters(
        models=models,
        a=slopes,
        steps=_on_theta(table, steps.locations, slopes, models),
        c=fill_asymptote(table, c, "c", kinds),
        d=fill_asymptote(table, d, "d", kinds),
        logistic_format=_program(table, lower, upper),
        unstated=unstated,
        names=kinds,
    )


def _on_theta(
    table: ItemTable, steps: FloatArray, slopes: FloatArray, models: np.ndarray
) -> FloatArray:
    if table.options.columns.get("steps") != "intercepts":
        return steps
    stepped = (models != Model.LOGISTIC)[:, None]
    return np.where(stepped, locations(table, steps, slopes, "a"), steps)


def _is_tam(table: ItemTable) -> bool:
    headings = [column for column in table.columns if column]
    return bool(table.find(["tau.Cat1"])) or headings == ["item", "alpha", "beta"]


def _slope_and_location(table: ItemTable) -> tuple[str | None, str | None]:
    a, b = table.column("a"), table.column("b")
    # Outside TAM's table, either of alpha and beta may be the slope, and beta an intercept.
    if _is_tam(table):
        a = a if a is not None or "a" in table.chosen else table.find(["alpha"])
        b = b if b is not None or "b" in table.chosen else table.find(["beta"])
    return a, b


def _upper_columns(table: ItemTable) -> list[str]:
    """A column D of 1.7s is the scale."""
    return [column for column in table.named("d") if not is_scale_constant(table, column)]


def is_scale_constant(table: ItemTable, column: str) -> bool:
    """Whether a column d is the constant D: all 1.7s, or a capital among small letters."""
    if column_key(column) != "d" or not table.holds_scales(column):
        return False
    return (column == "D" and "B" not in table.columns) or bool((table.values(column) > 1).all())


def _mixes_models(table: ItemTable) -> bool:
    """Tables with columns for offsets, such as NAEP's, leave c blank for their 2PL items."""
    stems = {named[0] for column in table.columns if (named := step_named(column))}
    return table.options.offsets is not None or bool(stems & {"d", "step"})


def _infer_models(
    table: ItemTable,
    stated: ModelNames,
    steps: Steps,
    polytomous: BoolArray,
    from_steps: BoolArray | np.bool_,
) -> ModelNames:
    partial_credit = "GPC" if table.was_read("a") else "PC"
    unsettled = (stated == "") & polytomous
    if not steps.model:
        choices = f"{table.options.suggest_model(partial_credit)} for partial credit"
        disordered = (np.diff(steps.locations, axis=1) <= 0).any(axis=1)
        if table.was_read("a") and disordered.sum() <= 0.1 * polytomous.sum():
            choices = f"{table.options.suggest_model('graded')} for graded items or {choices}"
        table.refuse(
            unsettled,
            "it has several thresholds, and graded and partial credit items are written alike. "
            f"Give {choices}, or each item's model in a column called model.",
        )
        return stated
    kind = "graded" if steps.model == "graded" else partial_credit
    if unsettled.any():
        table.notes.append(
            f"Items with several thresholds were read as {kind}, as their form suggests."
        )
    return np.where((stated == "") & (polytomous | from_steps), kind, stated)


def _slopes(table: ItemTable, a: FloatArray, kinds: ModelNames) -> FloatArray:
    unit_slope = np.isin(kinds, UNIT_SLOPE)
    if not table.was_read("a"):
        needy = kinds[~unit_slope & (kinds != "")]
        if needy.size and "a" not in table.chosen:
            raise missing_parameter(table, "a", f"its {needy[0]} items need")
        return np.ones(len(table))
    return np.where(np.isnan(a) & unit_slope, 1.0, a)


def _program(table: ItemTable, lower: str | None, upper: str | None) -> str | None:
    """The program whose columns these are, if its scale is 1."""
    if {column_key(column or "").removeprefix("items") for column in (lower, upper)} == {"g", "u"}:
        return "R mirt"
    return next(filter(None, (LOGISTIC_PROGRAMS.get(column_key(c)) for c in table.used)), None)
