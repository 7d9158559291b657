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
from itemcast.design.open_bank import load_test
from itemcast.errors import ItemcastError
from itemcast.exposure.results import Calibration
from itemcast.formula.legacy import tie_departures
from itemcast.formula.stored import Formula, shipped_formula
from itemcast.tables import Source

DECIMALS = 6


@dataclass(frozen=True, eq=False, kw_only=True)
class Prediction:
    """The k that a formula predicts, from `predict(..., formula_only=True)`.

    No simulation has checked these values, and they may break the cap. So a prediction has no `k`,
    and can't be given as `exposure`. Use it to compare many candidate pools.

    Attributes:
        bank: The bank as it was read.
        design: The design, with any keywords applied.
        formula: The formula used, with its `expression` and its training range, `trained_on`.
        k_formula: The predicted k of each item, in the bank's order, from the cap to 1.
        items: A table of `id` and `k_formula`.

    Examples:
        >>> prediction = itemcast.predict("examples/bank.csv", scale=1.7, formula_only=True)
        >>> prediction.formula.expression
        '1 / max(1, load)'
        >>> list(prediction.items)
        ['id', 'k_formula']
    """

    bank: Bank = field(repr=False)
    design: Design = field(repr=False)
    formula: Formula
    k_formula: FloatArray = field(repr=False)
    items: pd.DataFrame = field(repr=False)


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
    """Predict Sympson–Hetter parameters k with a formula, then set k from there to hold the cap.

    The formula takes milliseconds, but its k may break the cap. So by default they are only the
    start of an exposure calibration, whose result has the same promise as that of `calibrate`.

    Args:
        bank: A file, a DataFrame or a `Bank`.
        design: A `Design`, a dict or a design file.
        formula: A formula file from a study. By default, the one that comes with itemcast.
        formula_only: Simulate nothing, and return only the formula's values.
        progress: Count simulated examinees on the terminal.
        **settings: Any of `Design`'s settings, which override those of `design`.

    Returns:
        A `Calibration`, whose `items` also hold the formula's values as `k_formula`, and whose
        `notes` say if the design is outside the formula's training range. With `formula_only`, a
        `Prediction`, which has `k_formula` and no `k`.

    Raises:
        CapError: The bank can't hold the cap. The error names one that it can.
        ItemcastError: The bank, the formula or a setting is not valid, or `formula_only` is asked
            for outside the formula's training range.

    Examples:
        >>> result = itemcast.predict("examples/bank.csv", scale=1.7, margin=0.1)
        >>> list(result.items)[:3]
        ['id', 'k', 'k_formula']
        >>> result.verdict.holds
        True

    References:
        Chen, S.-Y., & Doong, S.-H. (2003). Predicting item exposure parameters in computerized
        adaptive testing. Annual Meeting of the American Educational Research Association.

        Sympson, J. B., & Hetter, R. D. (1985). Controlling item-exposure rates in computerized
        adaptive testing. Proceedings of the 27th Annual Meeting of the Military Testing
        Association, 973–977.
    """
    bank, design = load_test(bank, design, settings)
    if formula is None:
        formula = shipped_formula()
    elif not isinstance(formula, Formula):
        formula = Formula.load(formula)

    k_formula = formula.predict(bank, design).round(DECIMALS)
    departures = "; ".join(
        formula.trained_on.departures(bank, design) or tie_departures(bank, design, k_formula)
    )
    if formula_only and departures:
        raise ItemcastError(
            f"the formula was not trained for this design: {departures}. Predict without "
            "`formula_only`, which sets k for any design, or give a `formula` from a study "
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
