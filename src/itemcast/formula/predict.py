"""Exposure parameters from a formula: as they come, or as the start of a calibration."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, overload

import pandas as pd

from itemcast.analysis.calibration import calibrate
from itemcast.arrays import FloatArray
from itemcast.bank.model import Bank
from itemcast.design.load import DesignSource
from itemcast.design.model import Design
from itemcast.errors import ItemcastError
from itemcast.exposure.results import Calibration
from itemcast.formula.shipped import shipped_formula
from itemcast.formula.stored import Formula
from itemcast.formula.training_range import unequal_twins
from itemcast.kfile.inputs import resolve
from itemcast.tables import Source

DECIMALS = 6


@dataclass(frozen=True, eq=False, kw_only=True)
class Prediction:
    """A formula's k, which no simulation has checked and which may break the cap."""

    bank: Bank = field(repr=False)
    design: Design = field(repr=False)
    formula: Formula
    k_formula: FloatArray = field(repr=False)
    items: pd.DataFrame = field(repr=False)
    """`id` and `k_formula`, in the bank's order."""


FormulaSource = Formula | str | Path | None


@overload
def predict(
    bank: Source | Bank,
    design: DesignSource = None,
    *,
    formula: FormulaSource = None,
    formula_only: Literal[False] = False,
    progress: bool = False,
    **settings: Any,
) -> Calibration: ...


@overload
def predict(
    bank: Source | Bank,
    design: DesignSource = None,
    *,
    formula: FormulaSource = None,
    formula_only: Literal[True],
    progress: bool = False,
    **settings: Any,
) -> Prediction: ...


def predict(
    bank: Source | Bank,
    design: DesignSource = None,
    *,
    formula: FormulaSource = None,
    formula_only: bool = False,
    progress: bool = False,
    **settings: Any,
) -> Calibration | Prediction:
    """Predict k with a formula, and calibrate from there so that the cap holds.

    The result is that of `calibrate`, with its promise. Its `items` also hold the formula's own
    values, as `k_formula`.

    Args:
        bank: A file, a DataFrame or a `Bank`.
        design: A `Design`, a dict or a design file. Keywords override its settings.
        formula: A formula file from a study. By default, the one that comes with itemcast.
        formula_only: Simulate nothing, and return a `Prediction`, which has `k_formula` and no `k`.
        progress: Count examinees on the terminal.

    Raises:
        CapError: The bank can't hold the cap. The error names one that it can.
        ItemcastError: The bank, the formula or a setting is not valid, or `formula_only` is asked
            for outside the formula's training range.
    """
    bank, design = resolve(bank, design, settings)
    if formula is None:
        formula = shipped_formula()
    elif not isinstance(formula, Formula):
        formula = Formula.load(formula)

    k_formula = formula.predict(bank, design).round(DECIMALS)
    departures = "; ".join(
        formula.trained_on.departures(bank, design) or unequal_twins(bank, design, k_formula)
    )
    if formula_only and departures:
        raise ItemcastError(
            f"the formula was not trained for this design: {departures}. Predict without "
            "--formula-only, which calibrates k for any design, or give a formula from a study "
            "of your own."
        )
    if formula_only:
        items = pd.DataFrame({"id": bank.ids, "k_formula": k_formula})
        return Prediction(
            bank=bank, design=design, formula=formula, k_formula=k_formula, items=items
        )

    result = calibrate(bank, design, start=k_formula, progress=progress)
    result.items.insert(2, "k_formula", k_formula)
    if not departures:
        return result
    note = f"k_formula is outside its training range, which doesn't affect k: {departures}."
    return replace(result, notes=[*result.notes, note])
