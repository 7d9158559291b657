"""Tables in which a column's meaning depends on the item's model.

These are TestDesign's and Firestar's, irtQ's, Concerto's and Smarter Balanced's.
"""

import numpy as np

from itemcast.arrays import FloatArray
from itemcast.bank.formats.item_models import (
    ModelNames,
    model_codes,
    model_column,
    read_model_names,
)
from itemcast.bank.item_table import ItemTable, Parameters
from itemcast.bank.model import Model
from itemcast.bank.names import role_hinted, step_named
from itemcast.bank.options import MODEL_CODES, OFFSETS, POLYTOMOUS
from itemcast.messages import TOGETHER, list_some
from itemcast.tables import column_key

HINTS = ("par1", "par2", "par3", "p1", "p2", "b0_b", "b1_c")

_OTHER_STEMS = "(?:irt|item)?(?:par|parm|param|parameter)"


def parameter_columns(table: ItemTable) -> dict[int, str]:
    """The numbered parameter columns, if the table has this form."""
    if (chosen := table.chosen_series("par")) is not None:
        return chosen
    if table.chosen.keys() & {"a", "b", "b1", "intercept", "intercept1"}:
        return {}
    if table.find(["b0_b"]):
        names = ("a", "b0_b", "b1_c", "b2", "b3", "b4", "b5")
        return {n: column for n, name in enumerate(names, 1) if (column := table.find([name]))}
    columns = table.numbered("par") or (table.numbered("p") if _is_concerto(table) else {})
    if not columns and (numbered := table.numbered(_OTHER_STEMS)) and not _names_any(table):
        columns = numbered
    return columns if 1 in columns else {}


def _names_any(table: ItemTable) -> bool:
    """Whether some column has a name like a slope's, a location's or a threshold's."""
    return any(role_hinted(name) in ("a", "b") or step_named(name) for name in table.columns)


def _is_concerto(table: ItemTable) -> bool:
    """Elsewhere p1, p2, … are the shares who chose each option."""
    if not table.find(["trait"]) or table.named("a") or table.named("b"):
        return False
    values = [table.values(column) for column in table.numbered("p").values()]
    return any(((numbers < 0) | (numbers > 1)).any() for numbers in values)


def read(table: ItemTable) -> Parameters:
    """The slope comes first, and then b, c and d or the thresholds. Rasch models may lack it."""
    columns = parameter_columns(table)
    in_testdesign = _is_testdesign(table, columns[min(columns)])
    kinds = read_model_names(table, MODEL_CODES)
    values = table.matrix(columns, "par", width=4)
    concerto = column_key(columns[min(columns)]) == "p1"
    if concerto:
        _refuse_shared_offsets(table, columns, values)
    kinds = _complete(table, kinds, values, concerto)
    if not concerto and not table.numbered("par") and table.chosen_series("par") is None:
        _refuse_other_layout(table, kinds, values)
    given = np.isfinite(values)

    no_slope = (kinds == "PC") | ((kinds == "1PL") & (in_testdesign | ~given[:, 1]))
    if "b0b" in map(column_key, table.columns):
        no_slope[:] = False
    shifted = np.column_stack([np.ones(len(table)), values])
    values = np.where(
        no_slope[:, None], shifted, np.pad(values, ((0, 0), (0, 1)), constant_values=np.nan)
    )
    models = model_codes(kinds)
    logistic = models == Model.LOGISTIC
    _check_counts(table, kinds, values, no_slope, in_testdesign)

    steps = values[:, 1:].copy()
    steps[logistic, 1:] = np.nan
    _check_categories(table, steps)
    return Parameters(
        models=models,
        a=values[:, 0],
        steps=steps,
        c=np.where(logistic, np.nan_to_num(values[:, 2]), 0.0),
        d=np.where(kinds == "4PL", values[:, 3], 1.0),
        logistic_format="TestDesign" if in_testdesign else None,
        names=kinds if table.was_read("model") or table.options.models else None,
    )


def _refuse_shared_offsets(table: ItemTable, columns: dict[int, str], values: FloatArray) -> None:
    """A modified graded item is a, b, and offsets that fall and that all items share."""
    offsets = values[:, 2:][:, np.isfinite(values[:, 2:]).any(axis=0)]
    if offsets.shape[1] < 2 or (offsets != offsets[0]).any() or (np.diff(offsets) >= 0).any():
        return
    if len(table) < 2 and set(table.options.models) & {"PC", "GPC"}:
        return
    a, b, *rest = (columns[number] for number in sorted(columns))
    roles = {"a": a, "b": b} | {f"b{n}": column for n, column in enumerate(rest, 1)}
    settings = [table.suggest(roles), OFFSETS["minus"], table.options.suggest_model("graded")]
    raise table.error(
        f"{list_some(rest)} fall, and are the same in every item, as offsets from {b} would be",
        f"{TOGETHER.join(settings)} if these are modified graded items (MGRM)",
    )


def _refuse_other_layout(table: ItemTable, kinds: ModelNames, values: FloatArray) -> None:
    """An unknown program may give partial credit items a slope, or a location with offsets."""
    fix = "Put the parameters in columns a, b, c and b1, b2, …"
    if "b0b" in map(column_key, table.columns):
        return
    table.refuse(kinds == "PC", f"its first parameter could be a slope or a step. {fix}")
    stepped = np.isin(kinds, POLYTOMOUS) & np.isfinite(values[:, 3])
    centred = np.abs(np.nansum(values[:, 2:], axis=1)) < 0.02
    table.refuse(
        stepped & centred[stepped].all(),
        f"its last parameters sum to 0, as offsets from a location do. {fix}",
    )


def _is_testdesign(table: ItemTable, first: str) -> bool:
    """irtQ's tables look alike, but leave the scale to the caller and give 1PL items a slope."""
    column = model_column(table)
    if column is None or first.upper() != "PAR1" or table.find(["cats"]):
        return False
    names = {column_key(name) for name in set(table.cells[column].tolist())}
    return not names & {"1plm", "2plm", "3plm", "drm"}


def _complete(
    table: ItemTable, kinds: ModelNames, values: FloatArray, concerto: bool
) -> ModelNames:
    """Without a column of models, `model` gives one to every item. Concerto's default is 4PL."""
    if len(table.options.models) == 1:
        kinds = np.where(kinds == "", table.options.models[0], kinds)
    elif concerto:
        graded, partial_credit = map(table.options.suggest_model, ("graded", "GPC"))
        table.refuse(
            (kinds == "") & np.isfinite(values[:, 4:]).any(axis=1),
            f"it has more parameters than a right-or-wrong item. Give {graded} for graded items, "
            f"or {partial_credit} for partial credit.",
        )
        counts = np.isfinite(values[:, :4]).sum(axis=1)
        kinds = np.where(
            kinds == "", np.select([counts == 4, counts == 3], ["4PL", "3PL"], "2PL"), kinds
        )
        table.notes.append("p1 to p4 were read as a, b, c and d. Polytomous items need `model`.")
    table.refuse(
        kinds == "",
        "what its parameters are depends on its model. Give that in a column called model, or for "
        "every item with `model` and one of 1PL, 2PL, 3PL, 4PL, graded, PC and GPC.",
    )
    return kinds


def _check_counts(
    table: ItemTable,
    kinds: ModelNames,
    values: FloatArray,
    no_slope: np.ndarray,
    in_testdesign: bool,
) -> None:
    """Cells past a right-or-wrong item's last parameter are blank, or hold c = 0 and d = 1."""
    needed = np.select([kinds == "4PL", kinds == "3PL"], [4, 3], 2)
    logistic = ~np.isin(kinds, POLYTOMOUS)
    wanted = np.arange(values.shape[1]) < needed[:, None]
    neutral = np.zeros(values.shape[1])
    neutral[3] = 1
    spare = ~wanted & np.isfinite(values) & (values != neutral) & (values != 0)
    if in_testdesign:
        spare |= ~wanted & np.isfinite(values) & no_slope[:, None]
    count = (needed - no_slope).astype(float)
    problem = "its model needs {} parameters, and the rest blank. Correct them or its model"
    table.refuse(logistic & spare.any(axis=1), f"{problem}.", count)
    blank = wanted & np.isnan(values)
    if (column := table.column_read("model")) is not None:
        # irtQ's DRM is any right-or-wrong model.
        blank[(table.cells[column] == "DRM").to_numpy(), 2] = False
    table.unusable(logistic & blank.any(axis=1), problem, count)


def _check_categories(table: ItemTable, steps: FloatArray) -> None:
    if (column := table.find(["cats"]) or table.find(["ScorePoints_1"])) is not None:
        expected = table.numbers(column, "categories") - (column_key(column) == "cats")
        steps[(np.arange(steps.shape[1]) >= expected[:, None]) & (steps == 0)] = np.nan
        counts = np.isfinite(steps).sum(axis=1)
        table.unusable(
            np.isfinite(expected) & (counts != expected),
            f"{column} calls for {{}} thresholds, but it has another number. Correct the item",
            expected,
        )
