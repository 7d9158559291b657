"""Other ways to get k, against which a formula's error can be judged."""

import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingRegressor

from itemcast.arrays import FloatArray
from itemcast.cat.simulator import Simulator
from itemcast.control.sympson_hetter import Schedule, fit_k
from itemcast.formula.methods import TERMINALS, Method
from itemcast.formula.stored import Formula
from itemcast.formula.terminals import compute_terminals
from itemcast.study.calibrated_pools import CalibratedPool
from itemcast.study.examples import example_table
from itemcast.study.score import score

Predictor = Callable[[CalibratedPool], FloatArray]

CUT_OFF_ROUNDS = range(1, 13)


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


def score_cut_off(test: CalibratedPool, examinees: int) -> pd.DataFrame:
    """The scores of plain calibration, stopped after each number of rounds.

    It starts from k = 1, as the paper does, or from k = cap, which settles sooner.
    """
    simulator = Simulator(test.bank, test.design)
    rows = []
    for start, k in {"one": 1.0, "cap": test.design.max_exposure}.items():
        for rounds in CUT_OFF_ROUNDS:
            fit = fit_k(simulator, Schedule(examinees, rounds, rounds), start=k)
            rows.append({"start": start, "rounds": rounds, **score(test.k, fit.k)})
    return pd.DataFrame(rows).assign(pool=test.name)


def measure_times(formula: Formula, test: CalibratedPool, examinees: int) -> dict[str, float]:
    """Processor seconds for the formula, for a simulator's tables, and for one round."""
    simulator = Simulator(test.bank, test.design)
    return {
        "formula": _least_time(partial(formula.predict, test.bank, test.design)),
        "tables": _least_time(partial(Simulator, test.bank, test.design)),
        "round": _least_time(partial(simulator.run, test.k, examinees)),
    }


def _least_time(work: Callable[[], object], repeats: int = 5) -> float:
    times = []
    for _ in range(repeats):
        started = time.process_time()
        work()
        times.append(time.process_time() - started)
    return min(times)
