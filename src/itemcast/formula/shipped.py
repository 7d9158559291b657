"""The study's `relative` formula, which comes with the package."""

from functools import cache
from pathlib import Path

from itemcast.formula.stored import Formula


@cache
def shipped_formula() -> Formula:
    return Formula.load(Path(__file__).parent / "data" / "theta_all.json")
