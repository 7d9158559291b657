import json
import tracemalloc
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from made_up import logistic_bank, three_parameter_bank

from itemcast import ItemcastError, calibrate, simulate
from itemcast.analysis.full_audit import by_true_ability, exposure_bands
from itemcast.cat.simulator import Simulator
from itemcast.exposure.audit import cost_of_cap

BANK = three_parameter_bank(60)
K = np.where(BANK.a > 1, 0.4, 1)


def expit(x):
    return 1 / (1 + np.exp(-x))


def decisions(truth, first, second):
    chance = sum((first == level).mean() * (second == level).mean() for level in set(first))
    agree = (first == second).mean()
    return {
        "pass_rate": (first > 0).mean(),
        "true_pass_rate": (truth > 0).mean(),
        "decision_accuracy": (first == truth).mean(),
        "false_pass_rate": (first > truth).mean(),
        "false_fail_rate": (first < truth).mean(),
        "decision_consistency": agree,
        "decision_kappa": (agree - chance) / (1 - chance),
    }


def picked(summary, names):
    return {name: summary[name] for name in names}


@settings(max_examples=8, deadline=None, derandomize=True)
@given(
    seed=st.integers(0, 1000),
    estimator=st.sampled_from(["eap", "wle"]),
    cuts=st.lists(st.sampled_from([38, 45, 50, 61]), min_size=1, max_size=3, unique=True),
)
def test_the_summary_equals_plain_sums_over_the_examinees(seed, estimator, cuts):
    design = {"reporting_scale": (50, 10), "cut": cuts, "estimator": estimator, "seed": seed}
    design |= {"length": 12, "min_length": 3, "stop_se": 4, "stop_confidence": 0.9}
    run = {"examinees": 1500, "per_examinee": True}
    result, free = (simulate(BANK, design, exposure=k, **run) for k in (K, None))
    rows, summary = result.per_examinee, result.summary
    errors = rows.estimate - rows.true_theta
    expected = {
        "reliability": rows.estimate.corr(rows.true_theta) ** 2,
        "bias": errors.mean(),
        "rmse": (errors**2).mean() ** 0.5,
        "mean_se": rows.se.mean(),
        "rms_se": (rows.se**2).mean() ** 0.5,
        "interval_coverage": (errors.abs() <= 1.96 * rows.se).mean(),
        "mean_length": rows.length.mean(),
        "length_sd": rows.length.std(ddof=0),
        "stop_z": 1.6448536,
    }
    assert picked(summary, expected) == pytest.approx(expected)
    for percent, length in summary["length_percentiles"].items():
        assert length == np.percentile(rows.length, int(percent), method="inverted_cdf")
    gap = np.abs(rows.estimate.to_numpy()[:, None] - cuts).min(axis=1)
    why = np.select([gap >= 1.6448536 * rows.se, rows.se <= 4], ["confidence", "se"], "length")
    assert list(rows.stopped_by) == list(why)
    assert summary["stopped_by"] == {why_: (why == why_).mean() for why_ in summary["stopped_by"]}

    each_cut = [(row, [row["cut"]]) for row in summary["cuts"]]
    assert [cut for _, (cut,) in each_cut] == sorted(cuts)
    scores = (rows.true_theta, rows.estimate, rows.second_estimate, free.per_examinee.estimate)
    for found, among in [*each_cut, (summary, cuts)]:
        truth, first, second, uncontrolled = (sum(s >= cut for cut in among) for s in scores)
        added = (first != truth).astype(int) - (uncontrolled != truth)
        expected = decisions(truth, first, second) | {
            "added_wrong_decisions": added.mean(),
            "added_wrong_decisions_margin": 1.96 * added.sem(),
        }
        assert picked(found, expected) == pytest.approx(expected)
    levels = rows[["true_level", "level", "second_level"]]
    assert levels.to_numpy().T.tolist() == [list(truth), list(first), list(second)]


def test_decisions_from_one_item_have_a_closed_form():
    """A right answer passes. Everyone has θ = 1, and k gives each of the two items to half."""
    bank, k = logistic_bank([2, 1], 0, scale=1), [0.5, 1]
    design = {"length": 1, "theta": 1, "cut": 0, "estimator": "ml"}
    summary = simulate(bank, design, exposure=k, examinees=60_000).summary
    passing = (expit(2) + expit(1)) / 2
    expected = {
        "pass_rate": passing,
        "decision_accuracy": passing,
        "false_pass_rate": 0,
        "decision_consistency": passing**2 + (1 - passing) ** 2,
        "decision_kappa": 0,
        "added_wrong_decisions": expit(2) - passing,
        "max_exposure_at_cut": 0.5,
    }
    assert picked(summary, expected) == pytest.approx(expected, abs=0.01)
    assert summary["reliability"] is None
    assert summary["retested_examinees"] == 50_000


def test_exposure_at_each_cut_is_that_of_examinees_on_it():
    result = simulate(BANK, length=5, cut=[-1, 1.5], exposure=K, examinees=20_000)
    for row in result.summary["cuts"]:
        there = simulate(BANK, length=5, theta=row["cut"], exposure=K, examinees=20_000).summary
        assert row["max_exposure_at_cut"] == pytest.approx(there["max_exposure"], abs=0.02)
        assert row["overlap_rate_at_cut"] == pytest.approx(there["overlap_rate"], abs=0.01)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("population", [{"examinees": 1}, {"examinees": 50, "theta": 19.9}])
def test_undefined_figures_are_null(population):
    summary = simulate(BANK, length=3, cut=-3.5, **population).summary
    assert json.loads(json.dumps(summary, allow_nan=False)) == summary
    undefined = ("reliability", "decision_kappa", "added_wrong_decisions", "stop_z")
    assert set(picked(summary, undefined).values()) == {None}
    assert summary["cuts"][0]["decision_kappa"] is None


def test_a_calibration_has_the_evidence_too_at_any_thread_count():
    design = {"length": 4, "max_exposure": 0.3, "margin": 0.1, "cut": 0.5}
    one, three = (calibrate(BANK, design, threads=threads) for threads in (1, 3))
    assert one.summary == three.summary
    assert one.summary["true_pass_rate"] == pytest.approx(0.3085, abs=0.02)
    assert one.k.tolist() == calibrate(BANK, design, cut=None).k.tolist()


def test_memory_does_not_grow_with_the_examinees():
    def peak(examinees):
        tracemalloc.start()
        simulate(BANK, length=2, cut=0, examinees=examinees, threads=1)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    peak(10)
    assert peak(700_000) < 1.2 * peak(70_000)


def test_rows_hold_each_examinees_prior_and_the_end_of_their_trace():
    people = pd.DataFrame({"theta": [40, 60], "first_estimate": [42, 57], "prior_sd": [5, 8]})
    run = {"examinees": 40, "traces": 40, "per_examinee": True}
    result = simulate(BANK, length=4, reporting_scale=(50, 10), abilities=people, **run)
    rows, last = result.per_examinee, result.traces.groupby("examinee").last().reset_index()
    starts = rows[["true_theta", "first_estimate", "prior_sd"]].round(9).drop_duplicates()
    assert sorted(starts.to_numpy().tolist()) == people.to_numpy().tolist()
    shared = ["examinee", "true_theta", "estimate", "se"]
    pd.testing.assert_frame_equal(rows[shared], last[shared])


@pytest.mark.parametrize("size", [{"examinees": 2_000_001}, {"margin": 0.005}])
def test_too_many_rows_are_refused(size):
    with pytest.raises(ItemcastError, match="2,000,000") as raised:
        simulate(BANK, per_examinee=True, **size)
    assert raised.value.settings == ("per_examinee", "examinees")


def test_bands_count_items_by_their_exposure():
    rates = np.array([0, 1e-9, 0.005, 0.01, 0.2, 0.25])
    items = pd.DataFrame({"exposure": rates, "used": rates > 1e-6})
    bands = exposure_bands(items, np.array([0, 0, 0, 0, 0.07, 0.4]), cap=0.25)
    assert bands["high"].tolist() == [0, 0.01, 0.05, 0.1, 0.2, 0.25, 0.3, 0.5]
    assert bands["items"].tolist() == [2, 2, 0, 0, 1, 1, 0, 0]
    assert bands["uncontrolled"].tolist() == [4, 0, 0, 1, 0, 0, 0, 1]
    assert bands["share_given"][5] == pytest.approx(0.25 / 0.465)


def test_passing_by_ability_follows_the_one_items_curve():
    design = {"length": 1, "estimator": "ml", "reporting_scale": (50, 10), "cut": 50}
    result = simulate(logistic_bank([1], 0, scale=1), design, examinees=1)
    groups = by_true_ability(Simulator(result.bank, result.design), result.k)
    middle = groups[groups.theta.between(35, 65)]
    assert len(middle) > 20
    assert list(middle.reach_1) == pytest.approx(list(expit(middle.theta / 10 - 5)), abs=0.05)
    assert list(groups.mean_se) == pytest.approx(
        [10 / (expit(4) * expit(-4)) ** 0.5] * len(groups), rel=1e-4
    )


def test_item_specific_caps_cost_what_their_closed_form_says():
    bank = logistic_bank([2, 1], 0, scale=1, limit=["0.5", ""])
    design = {"length": 1, "theta": 60, "cut": 50, "estimator": "ml", "reporting_scale": (50, 10)}
    result = calibrate(bank, design, max_exposure=1, cap_column="limit")
    table = cost_of_cap(result)
    right = np.array([expit(2), result.k[0] * expit(2) + (1 - result.k[0]) * expit(1)])
    assert list(table.wrong_decisions) == pytest.approx(1 - right, abs=0.01)
    assert list(table.rmse) == pytest.approx(10 * np.sqrt(9 * right + 25 * (1 - right)), rel=0.01)
    too_tight = replace(bank, labels={"limit": ("0.5", "0.4")})
    assert len(cost_of_cap(simulate(too_tight, result.design, examinees=100))) == 1
