"""Repeat sittings, against people who are followed through an Engine."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from made_up import three_parameter_bank
from made_up_blueprints import row
from refusals import refused
from scipy.stats import norm
from scripted import any_engine, finish

from itemcast import (
    CapError,
    Design,
    Engine,
    UnverifiedError,
    calibrate,
    monitor,
    simulate,
    write_table,
)
from itemcast.cat.items import probabilities

BANK = three_parameter_bank(80)
TEST = {"length": 5, "max_exposure": 0.25, "margin": 0.1}
FAILED = {**TEST, "cut": -1.0, "retake": "failed", "sittings": 4, "growth": 0.4}


@pytest.fixture(scope="module")
def windows():
    return calibrate(BANK, **TEST, sittings=3, growth=0.3)


@pytest.fixture(scope="module")
def licensure():
    return calibrate(BANK, **FAILED)


def delivered(result, people):
    """Each sitting's tests, by people who answer by the model and return by the design."""
    engine, design, random = Engine(BANK, exposure=result), result.design, np.random.default_rng(5)
    rows = []
    for person, theta in enumerate(norm.ppf((np.arange(people) + 0.5) / people)):
        seen = []
        for sitting in range(1, design.sittings + 1):
            chances = probabilities(BANK, theta + design.growth * (sitting - 1))[:, 1]
            session = engine.start(sitting=sitting, exclude=seen, seed=77, examinee=person + 1)
            while not session.done:
                item = BANK.ids.index(session.next_item())
                session.record(int(random.random() < chances[item]))
            rows += [(person, sitting, item) for item in session.items]
            seen += session.items
            if design.retake == "failed" and session.cuts_passed:
                break
    return pd.DataFrame(rows, columns=["person", "sitting", "id"])


@pytest.mark.slow
@pytest.mark.parametrize("name", ["windows", "licensure"])
def test_each_sitting_s_figures_are_those_of_people_who_take_the_live_test(name, request):
    result, people = request.getfixturevalue(name), 6000
    tests = delivered(result, people)
    assert not tests.duplicated(["person", "id"]).any()
    for sitting in result.sittings:
        given = tests[tests["sitting"] == sitting.number]
        takers = given["person"].nunique()
        assert takers / people == pytest.approx(sitting.share, abs=0.02)
        rates = given["id"].value_counts().reindex(BANK.ids, fill_value=0) / takers
        noise = 4 * np.sqrt(0.25 * 0.75 / takers) + 0.015
        assert rates.tolist() == pytest.approx(sitting.exposure.tolist(), abs=noise)
        assert sitting.max_exposure <= 0.25
    ever = tests["id"].value_counts().reindex(BANK.ids, fill_value=0) / people
    assert ever.tolist() == pytest.approx(result.items["share_ever_seen"].tolist(), abs=0.04)


def test_one_k_for_all_breaks_the_cap_among_retakers(licensure):
    first_only = licensure.items.drop(columns=["k_2", "k_3", "k_4"])
    audit = simulate(BANK, exposure=first_only, seed=3)
    assert (audit.sittings[0].verdict.holds, audit.verdict.holds) == (True, False)
    assert audit.verdict.highest == max(each["max_exposure"] for each in audit.summary["sittings"])
    with pytest.raises(UnverifiedError):
        Engine(BANK, exposure=first_only)
    assert simulate(BANK, exposure=licensure.items, seed=3).verdict.holds


def test_first_sittings_have_the_k_that_they_would_have_alone(windows):
    alone = calibrate(BANK, **TEST)
    assert (windows.k.tolist(), alone.verdict.sittings) == (alone.k.tolist(), "first sittings")
    assert "first sittings" in str(alone.verdict)
    assert [each["sitting"] for each in alone.summary["sittings"]] == [1]


def test_rare_sittings_share_a_k(licensure):
    shares, items = [each.share for each in licensure.sittings], licensure.items
    assert shares[1] > 0.05 > shares[2] > shares[3] > 0
    assert items["k_3"].equals(items["k_4"])
    assert not items["k_2"].equals(items["k_3"])


@pytest.mark.parametrize("abilities", [None, np.linspace(-2, 2, 41)], ids=["normal", "listed"])
def test_retakers_who_are_sampled_directly_are_like_those_who_are_followed(abilities):
    test = {**FAILED, "sittings": 2, "abilities": abilities, "max_exposure": 1}
    direct = calibrate(BANK, **{**test, "margin": 0.025}).sittings[1]
    traces = simulate(BANK, **test, examinees=30_000, traces=30_000, seed=4).traces
    last = traces.groupby(["sitting", "examinee"]).last()
    assert set(last.loc[2].index) == set(last.loc[1].query("estimate < -1.0").index)
    gains = (last.loc[2, "true_theta"] - last.loc[1, "true_theta"]).dropna()
    assert gains.tolist() == pytest.approx([0.4] * len(gains))
    rmse = ((last.loc[2, "estimate"] - last.loc[2, "true_theta"]) ** 2).mean() ** 0.5
    rates = traces.query("sitting == 2")["id"].value_counts() / len(gains)
    assert direct.rmse == pytest.approx(rmse, rel=0.05)
    assert direct.exposure == pytest.approx(rates.reindex(BANK.ids, fill_value=0), abs=0.03)


@settings(max_examples=8)
@given(
    st.sampled_from(["information", "randomesque", "progressive", "a-stratified"]),
    st.sampled_from([{}, {"enemies": [["i0", "i1"], ["i2", "i3", "i4"]]}, {"stop_se": 0.6}]),
    st.integers(2, 4),
)
def test_an_engine_repeats_every_traced_sitting_and_nobody_sees_an_item_twice(rule, more, count):
    test = {"length": 5, "selection": rule, "sittings": count, "max_exposure": 1, **more}
    traces = simulate(BANK, **test, examinees=4, traces=4).traces
    assert not traces.duplicated(["examinee", "id"]).any()
    engine, seen = any_engine(BANK, **test), []
    for sitting, steps in traces.query("examinee == 4").groupby("sitting"):
        session = engine.start(seed=1, examinee=4, sitting=sitting, exclude=seen)
        assert list(finish(session, steps["response"]).id) == list(steps["id"])
        seen += session.items


def test_results_depend_on_neither_threads_nor_pickling(licensure):
    again = pickle.loads(pickle.dumps(calibrate(BANK, **FAILED, threads=1)))
    assert again.items.equals(licensure.items)


def test_blocked_items_are_ruled_out_under_a_blueprint():
    rows = [row("Number", "", 4, 4), row("Number", "B > 0", 2, 2)]
    result = calibrate(BANK, constraints=rows, max_exposure=0.3, margin=0.2, sittings=2)
    audit = simulate(BANK, exposure=result, examinees=2000, traces=2000, seed=2)
    assert not audit.traces.duplicated(["examinee", "id"]).any()
    assert audit.traces.groupby(["sitting", "id"]).size().max() / 2000 <= 0.3
    is_hard = audit.traces["id"].map(dict(zip(BANK.ids, BANK.b > 0, strict=True)))
    assert set(is_hard.groupby([audit.traces["examinee"], audit.traces["sitting"]]).sum()) == {2}


@pytest.mark.slow
def test_the_cap_holds_at_every_ability_in_every_sitting():
    test = {"length": 3, "max_exposure": 0.4, "margin": 0.2, "ability_range": (-1, 1)}
    result = calibrate(BANK, **test, sittings=2, conditional=True)
    for theta in (-1, 0.95):
        at = simulate(BANK, exposure=result, theta=theta, conditional=False, examinees=20_000)
        assert 0.25 < at.sittings[1].max_exposure <= 0.4
    with refused("conditional", "retake"):
        calibrate(BANK, **FAILED, conditional=True)


@pytest.mark.parametrize(
    ("design", "most"),
    [
        ({"length": 25}, 3),
        ({"constraints": [row("Number", "", 4, 4), row("Number", "INDEX <= 5", 2, 2)]}, 2),
        ({"constraints": [row("Number", "", 4, 4), row("Include", "INDEX == 1")]}, 1),
    ],
)
def test_a_bank_too_small_for_so_many_tests_is_refused(design, most):
    for run in (calibrate, simulate):
        with pytest.raises(ValueError, match="sittings") as caught:
            run(BANK, **design, sittings=4, max_exposure=1)
        assert caught.value.suggestions == [{"sittings": most}]


def test_a_sitting_that_nobody_reaches_is_refused():
    with pytest.raises(ValueError, match="sitting 2") as caught:
        simulate(BANK, **{**FAILED, "cut": -3.9}, examinees=10)
    assert caught.value.suggestions == [{"sittings": 1}]
    with refused("retake", "cut"):
        Design(sittings=2, retake="failed")


@pytest.mark.slow
def test_the_cap_that_an_error_offers_holds_in_every_sitting():
    test = {**TEST, "length": 12, "sittings": 3}
    with pytest.raises(CapError) as caught:
        calibrate(BANK, **{**test, "max_exposure": 0.16})
    cap = pickle.loads(pickle.dumps(caught.value)).workable_cap
    assert calibrate(BANK, **{**test, "max_exposure": cap}).verdict.holds


def test_a_stored_retake_resumes_under_its_own_k(windows, tmp_path):
    write_table(windows.items, tmp_path / "k.csv")
    engine = Engine(BANK, exposure=tmp_path / "k.csv")
    for examinee in range(1, 20):
        whole, half = (
            engine.start(sitting=3, exclude=["i1"], seed=1, examinee=examinee) for _ in range(2)
        )
        finish(whole, [1, 0, 1, 0, 1])
        finish(half, [1, 0])
        resumed = Engine(BANK, exposure=windows).resume(half.to_json())
        finish(resumed, [1, 0, 1])
        assert (resumed.items, resumed.sitting) == (whole.items, 3)
    for sitting in (0, 4, 1.5):
        with refused("sitting"):
            engine.start(sitting=sitting, exclude=[])
    for nothing in (None, []):
        with refused("exclude", "sitting"):
            engine.start(sitting=2, exclude=nothing)
    with pytest.raises(UnverifiedError):
        Engine(BANK, exposure=windows.items.assign(k_2=windows.items["k_2"].round(1)))


@pytest.mark.slow
def test_the_monitor_names_retakes_that_are_not_blocked_or_not_told_apart(windows):
    def log(seed):
        plain = simulate(BANK, exposure=windows, sittings=1, seed=seed, examinees=300, traces=300)
        return plain.traces[["examinee", "position", "id", "response"]]

    both = pd.concat([log(1).assign(sitting=1), log(2).assign(sitting=2)])
    found = monitor(BANK, exposure=windows, log=both)
    again = both[both.duplicated(["examinee", "id"])]["examinee"].nunique()
    assert (found.rule.cause.kind, found.rule.tests_broken) == ("items repeated", again)
    with refused("log_columns"):
        monitor(BANK, exposure=windows, log=both[["examinee", "id", "response"]])
