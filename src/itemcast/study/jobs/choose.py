"""Choosing one formula among the candidates that a search returns."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from snakemake.iocontainers import Snakemake

from itemcast.arrays import FloatArray
from itemcast.formula.expression import Expression, parse, size
from itemcast.formula.methods import TERMINALS, Method
from itemcast.formula.stored import Formula, predict_k
from itemcast.formula.training_range import TrainingRange
from itemcast.study.examples import example_table
from itemcast.study.results import CalibratedPool, Settings, read_calibrated_pools, read_result
from itemcast.study.score import score
from itemcast.tables import write_table

COST_OF_A_NODE = 0.003
"""The share by which each further node must lower the error."""
COPIES, JITTER = 30, 0.05


def run(
    job: Snakemake,
    *,
    learn_designs: Mapping[str, Settings],
    validation_designs: Mapping[str, Settings],
) -> None:
    files, theta = job.input, job.wildcards.theta
    formula, front = choose_formula(
        pd.concat(map(read_result, files.searches), ignore_index=True),
        job.wildcards.method,
        read_calibrated_pools(learn_designs, files.learn_pools, files.learn_k, theta),
        read_calibrated_pools(
            validation_designs, files.validation_pools, files.validation_k, theta
        ),
    )
    write_table(front, job.output.front)
    formula.save(job.output.formula)


def choose_formula(
    candidates: pd.DataFrame,
    method: Method,
    pools: Sequence[CalibratedPool],
    validation: Sequence[CalibratedPool],
) -> tuple[Formula, pd.DataFrame]:
    """The candidate with the least cost, error × (1 + COST_OF_A_NODE)^size, on `validation`.

    For `relative` the error is (mean e⁴)^¼, which weighs the worst items more. `paper` has only
    the pool that it was fitted to, where sharp edges around a few items look best and carry worst.
    So its error is the RMSE over copies of that pool with jittered parameters.

    Also returns every candidate's size, cost and scores on `validation`, smallest first.
    """
    table = example_table(method, validation, thin=False)
    judged, power = table, 4
    if method == "paper":
        judged, power = example_table(method, [_jittered(pool) for pool in validation]), 2

    rows = []
    for text in candidates["expression"].astype(str).unique():
        tree = parse(text, TERMINALS[method])
        errors = _predict(tree, method, judged) - judged["k"].to_numpy()
        error = np.average(errors**power, weights=judged["weight"]) ** (1 / power)
        cost = error * (1 + COST_OF_A_NODE) ** size(tree)
        scores = score(table["k"], _predict(tree, method, table))
        rows.append({"size": size(tree), "cost": cost, **scores, "expression": text})
    front = pd.DataFrame(rows).sort_values(["size", "cost", "expression"], ignore_index=True)

    best = int(front["cost"].argmin())
    front.insert(0, "chosen", front.index == best)
    formula = Formula(
        format_version=1,
        method=method,
        expression=front["expression"][best],
        trained_on=TrainingRange.covering([(pool.bank, pool.design) for pool in pools]),
    )
    return formula, front


def _predict(tree: Expression, method: Method, table: pd.DataFrame) -> FloatArray:
    terminals = {name: table[name].to_numpy() for name in TERMINALS[method]}
    return predict_k(tree, terminals, table["cap"].to_numpy())


def _jittered(pool: CalibratedPool) -> CalibratedPool:
    """Copies of every item with its k, and with normal noise on log a, b and the odds of c."""
    rows = np.tile(np.arange(len(pool.bank)), COPIES)
    bank = pool.bank.take(rows)
    on_a, on_b, on_c = np.random.default_rng(0).normal(0, JITTER, (3, len(rows)))
    odds = bank.c / (1 - bank.c) * np.exp(2 * on_c)
    steps = bank.steps + on_b[:, np.newaxis]
    bank = replace(bank, a=bank.a * np.exp(on_a), steps=steps, c=odds / (1 + odds))
    return replace(pool, bank=bank, k=pool.k[rows])
