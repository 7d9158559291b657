from dataclasses import replace
from itertools import product

import pandas as pd
import pytest
from formula_samples import formula_of

from itemcast import Design
from itemcast.study.reporting.findings import Comparisons, Findings

THETAS = ["-1", "3"]
RMSE = {"paper": 0.09, "relative": 0.015}
WORST = {"paper": 0.6, "relative": 0.1}
BOOSTING = {"paper_one": 0.1, "paper_many": 0.08, "relative_one": 0.03, "relative_many": 0.02}


def scores(rmse, worst=0.1):
    shares = {"within_01": 0.9, "within_02": 0.95}
    return {"rmse": rmse, "max_error": worst, "rmse_controlled": 2 * rmse, **shares}


def cells(pools, thetas):
    return pd.DataFrame(
        {"method": method, "pool": pool, "theta": theta, **scores(RMSE[method], WORST[method])}
        for method, pool, theta in product(RMSE, pools, thetas)
        if (method, theta) != ("paper", "normal")
    )


def for_each(table, **columns):
    combinations = (dict(zip(columns, each, strict=True)) for each in product(*columns.values()))
    return pd.concat([pd.DataFrame(table).assign(**each) for each in combinations])


def table2():
    rows = [
        ("none", "none", 0.35, 0),
        ("information", "cap", 0.18, 0.03),
        ("posterior-information", "cap", 0.18, 0.04),
        ("progressive", "acceleration_2", 0.1, 0.07),
        ("priced", "cap", 0.18, 0.02),
        ("priced", "max_overlap_0.1", 0.1, 0.03),
        ("known-ability", "cap", 0.13, 0.005),
    ]
    table = pd.DataFrame(rows, columns=["method", "setting", "overlap_rate", "cost"])
    return table.assign(pool="test1", max_exposure=0.2, rmse=0.25 + table["cost"])


def comparisons():
    populations = [*THETAS, "normal"]
    baselines = {"mean": 0.3, "inverse_load": 0.025, "precise": 0.01}
    baselines |= {f"boosting_{name}": rmse for name, rmse in BOOSTING.items()}
    controls = {
        "control": ["none", "relative", "calibrated", "calibrated_from_formula"],
        "max_exposure": [1, 0.24, 0.199, 0.199],
        "overlap_rate": 0.2,
        "theta_rmse": 0.3,
        "examinees_to_calibrate": [None, None, 400_000, 380_000],
    }
    return Comparisons(
        fresh=cells(["fresh1", "fresh2"], populations),
        baselines=pd.DataFrame({"predictor": name, **scores(x)} for name, x in baselines.items()),
        cut_off=for_each(
            [{"rounds": rounds, **scores(0.08 / rounds)} for rounds in range(1, 9)],
            start=["one", "cap"],
        ),
        times=pd.DataFrame({"formula": [0.0035], "tables": [0.002], "round": [0.002]}),
        examinees=for_each(controls, theta=populations).reset_index(drop=True),
        limits=cells(["study", "real_mine"], populations).assign(
            items=360, length=20, max_exposure=0.2, in_range=True
        ),
        table2=table2(),
        compared_at=(0.14,),
    )


@pytest.fixture
def findings():
    """A made-up study of both methods, with round numbers."""
    both = {
        "paper": formula_of("1 / info", "paper"),
        "relative": formula_of("1 / max(1, load - 0.5 * ending)"),
    }
    items = pd.DataFrame({"a": [1.0, 2.0], "b": [0.0, 1.0], "c": [0.1, 0.2]})
    front = {"size": [1, 3], "rmse": [0.3, 0.05], "chosen": [False, True]}
    rates = {"uncontrolled": [1.0, 0.0], "controlled": [0.21, 0.1]}
    counts = {f"pool_counts.{family}": 2 for family in ("learn", "validation", "fresh")}
    protocol = {"calibration.examinees": 1000, "calibration.patience": 3}
    examinees = {"report.examinees": 1000, "controls.examinees": 1000}
    return Findings(
        design=Design(scale=1.7),
        methods=("paper", "relative"),
        thetas=THETAS,
        table1=cells(["training", "test1", "test2"], THETAS),
        formulas={"-1": both, "3": both, "normal": {"relative": both["relative"]}},
        fronts=for_each(front, method=list(RMSE), theta=THETAS).reset_index(drop=True),
        predictions=for_each({"k": [1, 0.2], "k_formula": [1, 0.3]}, method=list(RMSE)),
        rounds=for_each({"round": [1, 2], "max_exposure": [1, 0.22]}, theta=THETAS),
        exposure=for_each(rates, theta=THETAS),
        pools=dict.fromkeys(["training", "test1", "test2"], items),
        pool_files={"test2": "<b>mine</b>.csv"},
        comparisons=comparisons(),
        settings={"seed": 5, **examinees, **counts, **protocol},
        seeds={"training": 123},
        versions={"pysr": "0.16.8"},
    )


@pytest.fixture
def paper_alone(findings):
    table1 = findings.table1.query("method == 'paper'")
    return replace(findings, methods=("paper",), table1=table1, comparisons=None)
