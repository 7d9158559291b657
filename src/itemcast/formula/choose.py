"""Choosing one formula among the candidates that a search returns."""

from collections.abc import Sequence

import pandas as pd

from itemcast.formula.examples import Sample, example_table
from itemcast.formula.expression import parse, size
from itemcast.formula.methods import TERMINALS, Method
from itemcast.formula.scope import Scope
from itemcast.formula.score import score
from itemcast.formula.stored import Formula, predict_k

COST_OF_A_NODE = 0.003
"""The share by which each further node must lower the RMSE."""


def choose_formula(
    candidates: pd.DataFrame,
    method: Method,
    samples: Sequence[Sample],
    validation: Sequence[Sample],
) -> tuple[Formula, pd.DataFrame]:
    """The candidate with the least RMSE × (1 + COST_OF_A_NODE)^size on the validation pools.

    Also returns every candidate's size and scores on those pools, smallest first.
    """
    table = example_table(method, validation, thin=False)
    terminals = {name: table[name].to_numpy() for name in TERMINALS[method]}
    rows = []
    for text in candidates["expression"].astype(str).unique():
        tree = parse(text, TERMINALS[method])
        k_formula = predict_k(tree, terminals, table["cap"].to_numpy())
        rows.append({"size": size(tree), **score(table["k"], k_formula), "expression": text})
    front = pd.DataFrame(rows).sort_values(["size", "rmse", "expression"], ignore_index=True)

    cost = front["rmse"] * (1 + COST_OF_A_NODE) ** front["size"]
    front.insert(0, "chosen", front.index == cost.idxmin())
    formula = Formula(
        format_version=1,
        method=method,
        expression=front["expression"][cost.idxmin()],
        trained_on=Scope.covering([(sample.bank, sample.design) for sample in samples]),
    )
    return formula, front
