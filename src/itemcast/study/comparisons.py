"""What the jobs that compare a study's formulas have in common."""

from collections.abc import Iterable, Mapping

import pandas as pd

from itemcast.formula.stored import Formula
from itemcast.study.naming import ALL
from itemcast.study.results import CalibratedPool, theta_of
from itemcast.study.score import score


def read_formulas(paths: Iterable[str], thetas: Iterable[str]) -> dict[str, dict[str, Formula]]:
    """The formulas that apply at each θ, by θ and then by method."""
    fitted = [(theta_of(path), Formula.load(path)) for path in paths]
    return {
        theta: {formula.method: formula for name, formula in fitted if name in (theta, ALL)}
        for theta in thetas
    }


def score_formulas(
    formulas: Mapping[str, Formula], pool: CalibratedPool, theta: str
) -> pd.DataFrame:
    """One row a method: its scores on the pool, and whether it was trained on the like."""
    rows = [
        {
            "method": method,
            "pool": pool.name,
            "theta": theta,
            **score(pool.k, formula.predict(pool.bank, pool.design)),
            "in_range": not formula.trained_on.departures(pool.bank, pool.design),
        }
        for method, formula in formulas.items()
    ]
    return pd.DataFrame(rows)
