import numpy as np
import pandas as pd
import pytest
from made_up import three_parameter_bank
from reference_logs import ReturningRejected, reference_log

import itemcast
from itemcast.monitoring.log.read import read_log

COLUMNS = ["examinee", "sitting", "position", "id", "response"]
BANK = three_parameter_bank(120, area="xyz" * 40)
DESIGN = {"length": 6, "max_exposure": 0.2, "margin": 0.05, "cut": [0.0]}
FAILED = {"sittings": 2, "retake": "failed", "growth": 0.4}
BLUEPRINT = pd.DataFrame(
    [("C1", "Number", "Item", "", 6, 6), ("C2", "Number", "Item", "area", 1, 3)],
    columns=["CONSTRAINT_ID", "TYPE", "WHAT", "CONDITION", "LB", "UB"],
)
slow = pytest.mark.slow


@pytest.fixture(scope="module")
def one():
    return itemcast.calibrate(BANK, **DESIGN)


@pytest.fixture(scope="module")
def each():
    return itemcast.calibrate(BANK, **DESIGN, **FAILED)


def traces(made, people=1500, **settings):
    settings = {"exposure": made, **FAILED, "seed": 5, **settings}
    run = itemcast.simulate(BANK, made.design, examinees=people, traces=people, **settings)
    return run.traces[COLUMNS]


def unlinked(log, retakes):
    log = log[
        (log["sitting"] == 1)
        | log["examinee"].isin(log.query("sitting == 2")["examinee"].unique()[:retakes])
    ]
    return log.assign(examinee=10 * log["examinee"] + log["sitting"]).drop(columns="sitting")


def monitored(made, log, **options):
    return itemcast.monitor(BANK, exposure=made, log=log, **options)


def assert_sound(result):
    summary = result.summary
    assert summary["likely_cause"] is None
    assert not (summary["population_moved"] or summary["unexpected_exposure"])
    assert not (summary["drifting_items"] or summary["leaked_items"])


TWICE = pd.DataFrame(
    {
        "examinee": [*"aaaaabb"],
        "position": [1, 2, 1, 2, 3, 1, 2],
        "id": ["i0", "i1", "i2", "i3", "i4", "i0", "i5"],
        "response": [1, 0, 1, 1, 0, 0, 1],
    }
)
DATED = TWICE.assign(date=["2026-01-05"] * 2 + ["2026-02-01"] * 3 + ["2026-03-01"] * 2)


@pytest.mark.parametrize(
    "log",
    [
        TWICE,
        TWICE.iloc[[0, 5, 1, 1, 2, 6, 3, 4]],
        TWICE.assign(date="2026-01-05"),
        DATED.iloc[::-1],
        DATED.drop(columns="position"),
        TWICE.assign(attempt=[1, 1, 2, 2, 2, 1, 1]).iloc[::-1],
    ],
)
def test_an_examinee_s_tests_are_told_apart(log):
    read = read_log(log, BANK, longest=3)
    assert (read.items.tolist(), read.lengths.tolist()) == ([0, 1, 2, 3, 4, 0, 5], [2, 3, 2])
    assert (read.numbers.tolist(), read.lacks_earlier.any()) == ([1, 2, 1], False)


def test_tests_that_nothing_tells_apart_are_refused():
    with pytest.raises(itemcast.ItemcastError) as caught:
        read_log(TWICE.sort_values("position"), BANK)
    assert "log_columns" in caught.value.settings


def test_an_export_that_was_joined_twice_holds_no_retakes():
    once = TWICE.tail(5)
    assert read_log(pd.concat([once, once]), BANK).numbers.tolist() == [1, 1]


@pytest.mark.parametrize(("name", "numbers"), [("attempt", [1, 2, 3]), ("session", [1, 2, 1])])
def test_only_a_count_of_attempts_shows_that_earlier_ones_are_missing(name, numbers):
    read = read_log(TWICE.assign(**{name: [1, 1, 2, 2, 2, 3, 3]}), BANK)
    assert read.numbers.tolist() == numbers


@slow
def test_our_own_engine_with_one_k_is_not_accused(one):
    engine, random, rows = itemcast.Engine(BANK, exposure=one), np.random.default_rng(0), []
    for person, theta in enumerate(random.normal(size=500)):
        right = BANK.c + (1 - BANK.c) / (1 + np.exp(-BANK.slope * (theta - BANK.b)))
        chance, seen = dict(zip(BANK.ids, right, strict=True)), []
        for sitting in (1, 2):
            session = engine.start(exclude=seen, seed=sitting, examinee=person + 1)
            for position in range(1, 7):
                item = session.next_item()
                session.record(score := int(random.random() < chance[item]))
                rows.append((person, sitting, position, item, score))
                seen = [*seen, item]
    result = monitored(one, pd.DataFrame(rows, columns=COLUMNS).drop(columns="sitting"))
    assert (result.rule.follows, result.summary["retakes"]) == (True, 500)
    assert_sound(result)


@slow
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"content_column": "area", "content": {"x": 50, "y": 30, "z": 20}},
        {"enemies": [[f"i{n}", f"i{n + 30}"] for n in range(20)]},
        {"selection": "randomesque"},
        {"selection": "proportional"},
        {"constraints": BLUEPRINT},
    ],
    ids=lambda settings: "-".join(settings),
)
def test_retakes_raise_no_false_alarm(settings):
    made = itemcast.calibrate(BANK, **DESIGN | {"margin": 0.1}, **FAILED, **settings)
    log = traces(made)
    for form in (log, unlinked(log, 78)):
        assert not monitored(made, form).alarm
    assert_sound(result := monitored(made, unlinked(log, 1500)))
    assert result.rule.follows is None


@slow
def test_a_few_unseen_retakes_are_excused_and_stated_ones_all(each):
    log = traces(each)
    assert monitored(each, unlinked(log, 78)).rule.follows
    stated = monitored(each, log.assign(examinee=10 * log["examinee"] + log["sitting"]))
    assert (stated.rule.follows, stated.alarm) == (True, False)
    only = monitored(each, log.query("sitting == 2"))
    assert (only.rule.follows, only.alarm, only.population) == (None, False, None)


@slow
def test_retakes_after_since_are_judged_by_the_sittings_before_it(each):
    log = traces(each)
    log = log.assign(date=np.where(log["sitting"] == 1, "2026-01-01", "2026-06-01"))
    result = monitored(each, log, since="2026-03-01")
    assert (result.rule.follows, result.exposure.as_expected, result.alarm) == (True, True, False)


@slow
def test_each_test_is_replayed_under_the_k_of_its_sitting(each):
    result = monitored(each, traces(each, exposure=each.k))
    assert (result.rule.cause.kind, result.rule.first_break.sitting) == ("other k", "2")


@slow
def test_faults_are_still_named_among_retakes(each):
    assert monitored(each, traces(each, exposure=None)).rule.cause.kind == "k ignored"
    assert monitored(each, traces(each, estimator="map")).rule.cause.kind == "another estimator"
    retakes = (
        unlinked(traces(each, 200), 10).query("examinee % 10 == 2").eval("examinee = -examinee")
    )
    faulty = reference_log(BANK, each.design, each.k, 200, 1, ReturningRejected)
    assert monitored(each, pd.concat([faulty, retakes])).rule.cause.kind == "rejected items return"


@slow
def test_an_item_that_the_engine_withholds_from_all_is_no_retake(one):
    k, rates = one.k.copy(), one.items["exposure_rate"].to_numpy()
    k[(rates * (k == 1)).argmax()] = 0
    log = itemcast.simulate(BANK, one.design, exposure=k, examinees=600, traces=600).traces
    assert monitored(one, log).rule.follows is False


@slow
def test_an_excess_that_retakers_cause_is_named_as_theirs(one):
    log = traces(one, 6000, growth=0)
    log = log.assign(date=np.where(log["sitting"] == 1, "2026-01-01", "2026-06-01"))
    result, retakes = monitored(one, log), log.query("sitting == 2")
    rates = retakes["id"].value_counts() / retakes["examinee"].nunique()
    assert_sound(result)
    assert {*rates.index[rates > 0.25]} <= {*result.summary["over_cap_in_retakes"]}
    assert {*result.summary["over_cap_in_retakes"]} <= {*rates.index[rates > 0.2]}
    assert result.summary["retakers_cause_excess"]
    assert "`sittings" in result.answers[1].action


@slow
def test_counts_may_be_of_any_mix_of_the_design_s_sittings(each):
    log = traces(each, 6000)
    tests, counts = log["position"].eq(1).sum(), log["id"].value_counts().reset_index()
    assert not itemcast.monitor(BANK, exposure=each, counts=counts, examinees=tests).alarm


@slow
def test_k_ignored_under_constraints_is_no_fixed_first_item():
    made = itemcast.calibrate(BANK, **DESIGN | {"margin": 0.1}, constraints=BLUEPRINT)
    log = itemcast.simulate(BANK, made.design, examinees=300, traces=300).traces
    assert log.query("position == 1")["id"].nunique() == 1
    assert monitored(made, log).rule.cause.kind == "k ignored"
