"""Other ways to get k, against which a formula's error can be judged."""

from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingRegressor
from snakemake.iocontainers import Snakemake

from itemcast.arrays import FloatArray
from itemcast.formula.methods import TERMINALS, Method
from itemcast.formula.terminals import compute_terminals
from itemcast.study.examples import example_table
from itemcast.study.results import (
    CalibratedPool,
    Settings,
    files_at,
    read_calibrated_pools,
    read_result,
    stack_by_theta,
)
from itemcast.study.score import score
from itemcast.tables import write_table

Predictor = Callable[[CalibratedPool], FloatArray]


def run(
    job: Snakemake,
    *,
    thetas: Sequence[str],
    designs: Mapping[str, Settings],
    parallel_designs: Mapping[str, Settings],
) -> None:
    files = job.input
    tables = {}
    for theta in thetas:
        training, *tests = read_calibrated_pools(
            designs, files.pools, files_at(files.k, theta), theta
        )
        parallel = read_calibrated_pools(
            parallel_designs, files.parallel_pools, files.parallel_k, theta
        )
        precise = [read_result(path, theta)["k"] for path in files.precise_k]
        noise = [
            {"predictor": "precise", "pool": test.name, **score(test.k, k)}
            for test, k in zip(tests, precise, strict=True)
        ]
        tables[theta] = pd.concat([score_baselines(training, parallel, tests), pd.DataFrame(noise)])
    write_table(stack_by_theta(tables), job.output[0])


def score_baselines(
    training: CalibratedPool, parallel: Sequence[CalibratedPool], tests: Sequence[CalibratedPool]
) -> pd.DataFrame:
    """Each baseline's scores on each test pool.

    Boosting learns each method's terminals from the training pool alone ("one") and from the
    `parallel` pools ("many"), which tells what the terminals give from what more pools do.
    """
    rows = [
        {"predictor": name, "pool": test.name, **score(test.k, predictor(test))}
        for name, predictor in _predictors(training, parallel)
        for test in tests
    ]
    return pd.DataFrame(rows)


def _predictors(
    training: CalibratedPool, parallel: Sequence[CalibratedPool]
) -> Iterator[tuple[str, Predictor]]:
    yield "mean", lambda test: np.full(len(test.bank), training.k.mean())
    for method in TERMINALS:
        yield f"boosting_{method}_one", _boosting(method, [training])
        yield f"boosting_{method}_many", _boosting(method, parallel)
    yield "inverse_load", _inverse_load


def _boosting(method: Method, pools: Sequence[CalibratedPool]) -> Predictor:
    names = list(TERMINALS[method])
    examples = example_table(method, pools, thin=False)
    model = HistGradientBoostingRegressor(
        max_iter=200, max_leaf_nodes=15, min_samples_leaf=5, early_stopping=False, random_state=0
    ).fit(examples[names], examples["k"])

    def predict(test: CalibratedPool) -> FloatArray:
        terminals = example_table(method, [test], thin=False)[names]
        return np.clip(model.predict(terminals), test.design.max_exposure, 1)

    return predict


def _inverse_load(test: CalibratedPool) -> FloatArray:
    load = compute_terminals("relative", test.bank, test.design)["load"]
    return np.clip(1 / load, test.design.max_exposure, 1)
