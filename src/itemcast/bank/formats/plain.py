"""Tables of a, b, c, d and thresholds: hand-made ones, catR's, and R mirt's with IRTpars=TRUE."""

import numpy as np

from itemcast.bank.formats.kinds import MODEL_COLUMNS, Kinds, models_of, read_kinds
from itemcast.bank.formats.table import Floats, ItemTable, Parameters
from itemcast.bank.model import Model
from itemcast.errors import ItemcastError
from itemcast.tables import column_key, list_some

_AFFIXED = ("{}", "{}_par", "{}_param", "{}_parameter", "par_{}", "param_{}", "irt_{}", "items.{}")


def _spellings(letters: str, *words: str) -> tuple[str, ...]:
    return (*(form.format(letter) for letter in letters for form in _AFFIXED), *words)


A = _spellings("a", "discrimination", "slope", "Dscrmn", "alphaj")
B = _spellings("b", "difficulty", "Dffclt")
C = _spellings("cg", "guessing", "guess", "pseudo-guessing", "lower_asymptote", "Gussng")
D = _spellings("du", "upper_asymptote", "inattention")
HINTS = (*A, *B, *C, *D, *MODEL_COLUMNS, "b1", "b2", "betaj1", "deltaj1", "lambdaj", "alpha1")

_THRESHOLDS = "(?:items)?b|betaj|deltaj"
_OTHER_STEPS = ("c", "cb", "cat", "d", "tau", "delta", "step", "threshold")


def read(table: ItemTable) -> Parameters:
    _refuse_other_steps(table)
    b_column = _column(table, B)
    step_columns = table.numbered(_THRESHOLDS)
    if b_column is None and not step_columns:
        raise _no_locations(table)
    b, thresholds = table.numbers(b_column), table.matrix(step_columns)
    kinds = _kinds(table, thresholds)
    models = models_of(kinds)
    return Parameters(
        models=models,
        a=_slopes(table, kinds),
        steps=_steps(table, b, thresholds, models),
        c=asymptote(table, _column(table, C), kinds, 0.0, free_in=("3PL", "4PL")),
        d=asymptote(table, _column(table, D), kinds, 1.0, free_in=("4PL",)),
        logistic_format="R mirt" if _has_mirt_asymptotes(table) else None,
    )


def asymptote(
    table: ItemTable, column: str | None, kinds: Kinds, fixed: float, free_in: tuple[str, ...]
) -> Floats:
    """c or d. It may be blank only where the item's model fixes it."""
    name = column or ("d" if fixed else "c")
    values = table.numbers(column)
    blank = np.isnan(values)
    needed = np.isin(kinds, [*free_in, ""] if column else free_in)
    table.refuse(
        blank & needed, f"{name} is blank. Put a number there, or {fixed:g} if the item has none."
    )
    table.refuse(
        ~blank & ~needed & (values != fixed),
        f"{name} must be {fixed:g} or blank in a {{}} item. Correct {name} or the model.",
        kinds.tolist(),
    )
    return np.where(blank, fixed, values)


def _column(table: ItemTable, names: tuple[str, ...]) -> str | None:
    """A parameter's column. `difficulty` beside `b`, or a grade `g` beside `c`, is a label."""
    letter, *other_letters = (name for name in names if len(name) == 1)
    column = table.find([letter])
    rival = table.find(other_letters)
    if column and rival and table.holds_fractions(rival):
        return table.find([column, rival])
    return column or rival or table.find(names)


def _has_mirt_asymptotes(table: ItemTable) -> bool:
    keys = {column_key(_column(table, names) or "").removeprefix("items") for names in (C, D)}
    return keys == {"g", "u"}


def _kinds(table: ItemTable, thresholds: Floats) -> Kinds:
    kinds = read_kinds(table)
    unstated = (kinds == "") & np.isfinite(thresholds[:, 1:]).any(axis=1)
    # catR's names for the thresholds tell its models apart.
    if table.numbered("betaj"):
        return np.where(kinds == "", "graded", kinds)
    if table.numbered("deltaj"):
        return np.where(kinds == "", "GPC" if _column(table, A) else "PC", kinds)
    table.refuse(
        unstated,
        "it has several thresholds, and graded and partial credit items are written alike. "
        "Say which it is, graded or GPC, in a column called model.",
    )
    return kinds


def _slopes(table: ItemTable, kinds: Kinds) -> Floats:
    column = _column(table, A)
    a = table.numbers(column)
    unit_slope = np.isin(kinds, ["1PL", "PC"])
    if column is None and not unit_slope.all():
        # A table of b alone is a Rasch bank, unless another column might be a under another name.
        others = [name for name in table.cells.columns if name not in table.used]
        if not np.isin(kinds, ["1PL", "PC", ""]).all() or any(map(table.holds_fractions, others)):
            raise ItemcastError(
                f"{table.source} has no column a. Rename the discriminations' column, or for a "
                "Rasch bank add a column a of 1s."
            )
        return np.ones(len(table))
    return np.where(np.isnan(a) & unit_slope, 1.0, a)


def _steps(table: ItemTable, b: Floats, thresholds: Floats, models: np.ndarray) -> Floats:
    counts = np.isfinite(thresholds).sum(axis=1)
    table.refuse(
        (models == Model.LOGISTIC) & (counts > 1),
        "it has several thresholds, but a right-or-wrong model. Set its model to graded or GPC.",
    )
    mean = np.nansum(thresholds, axis=1) / np.maximum(counts, 1)
    table.refuse(
        (counts > 0) & (np.abs(b - mean) > 0.01),
        "it has both b and thresholds, so these may be offsets from b. "
        "Give the thresholds on the θ scale, and leave b blank.",
    )
    table.refuse(
        (models != Model.LOGISTIC) & (counts == 0),
        "a graded or partial credit item needs thresholds. Put them in columns b1, b2, …",
    )
    steps = thresholds.copy()
    steps[:, 0] = np.where(counts == 0, b, thresholds[:, 0])
    return steps


def _refuse_other_steps(table: ItemTable) -> None:
    """Programs differ in the sign and origin of these, so reading them would be a guess."""
    for stem in _OTHER_STEPS:
        columns = table.numbered(stem)
        if {1, 2} <= columns.keys() and any(map(table.holds_fractions, columns.values())):
            raise ItemcastError(
                f"{table.source}: the columns {columns[1]}, {columns[2]} look like category "
                "parameters in a form that isn't supported. Give each graded or GPC item its "
                "thresholds on the θ scale in b1, b2, …, or remove these columns."
            )


def _no_locations(table: ItemTable) -> ItemcastError:
    if table.find(["d", "intercept"]):
        return ItemcastError(
            f"{table.source} has no column b. Beside a, d is an upper asymptote: if yours is an "
            "intercept on the logistic scale, call the columns a1 and d, as R's mirt does."
        )
    return ItemcastError(
        f"{table.source} has no column b, only {list_some(table.cells.columns.tolist())}. "
        "Call the parameters a, b and c."
    )
