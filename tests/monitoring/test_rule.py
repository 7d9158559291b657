from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from made_up import mixed_bank
from reference import Rules, Sitting
from reference_logs import IgnoringK, ReturningRejected, reference_log, starting_with, with_nodes

import itemcast
from itemcast.cat.simulator import Simulator
from itemcast.messages import settings_in
from itemcast.monitoring.alarms import Tolerances
from itemcast.monitoring.log.read import read_log
from itemcast.monitoring.rule.check import check_rule
from itemcast.monitoring.rule.wording import Gap

AREAS = {"content_column": "area", "content": {"x": 50, "y": 30, "z": 20}}


def checked(made, log, k=None, **settings):
    test = Simulator(made.bank, made.design.replace(**settings))
    return check_rule(test, [made.k if k is None else k], read_log(log, made.bank), Tolerances())


def log_of(made, examinees=120, sitting=Sitting, k=None, **settings):
    design = made.design.replace(**settings)
    return reference_log(made.bank, design, made.k if k is None else k, examinees, 1, sitting)


def test_a_sound_log_shows_every_rejection(made, sound_log):
    found = checked(made, sound_log)
    assert (found.follows, found.first_break, found.picks_checked) == (True, None, 1800)
    rejected = np.bincount(np.concatenate(sound_log["rejected"]).astype(int), minlength=60)
    assert found.draws["rejected"].to_numpy() == pytest.approx(rejected, abs=1)
    given = sound_log["id"].value_counts().reindex(made.bank.ids, fill_value=0)
    assert found.draws["accepted"].tolist() == given.tolist()


def test_unseen_rejections_among_ties_lie_between_the_counts(tied):
    log = log_of(tied, 300)
    found = checked(tied, log)
    rejected = np.bincount(np.concatenate(log["rejected"]).astype(int), minlength=len(tied.bank))
    least, unsure = found.draws["rejected"], found.draws["perhaps_rejected"]
    assert found.follows
    assert ((least <= rejected) & (rejected <= least + unsure)).all()
    assert (least < rejected).any()


@pytest.mark.parametrize(
    "settings",
    [
        AREAS,
        {"length": 9, "min_length": 3, "stop_se": 0.45},
        {"estimator": "ml", "max_step": 1.0, "final_estimator": "wle"},
        {"estimator": "wle", "selection": "nearest-b"},
        {"cut": [-0.5, 0.8], "selection": "cut", "stop_confidence": 0.8, "min_length": 2},
        {"selection": "a-stratified", "strata": 3, **AREAS},
        {"selection": "posterior-information", "estimator": "map"},
        {"enemies": [[f"i{n}", f"i{n + 30}"] for n in range(20)]},
    ],
    ids=lambda settings: "-".join(map(str, settings)),
)
def test_every_deterministic_design_is_replayed(made, settings):
    k = np.where(np.arange(60) % 4 < 2, 0.4, 1.0)
    found = checked(made, log_of(made, 40, k=k, **settings), k, **settings)
    assert (found.follows, found.ended_early, found.is_inexact) == (True, 0, False)
    ignoring = checked(made, log_of(made, 40, IgnoringK, k, **settings), k, **settings)
    assert ignoring.cause.kind == "k ignored"


def test_polytomous_items_and_identical_ones_are_replayed(made):
    other, k = replace(made, bank=mixed_bank(30, 2)), np.where(np.arange(30) % 2, 0.5, 1.0)
    assert checked(other, log_of(other, 30, k=k), k).follows


@pytest.mark.parametrize("nodes", [15, 21])
def test_a_coarser_quadrature_is_allowed(made, nodes):
    design = made.design.replace(length=12)
    rules = with_nodes(Rules(made.bank, design), nodes)
    found = checked(made, reference_log(made.bank, design, made.k, 150, rules=rules), length=12)
    assert found.follows
    assert found.is_inexact or nodes > 15


@pytest.mark.parametrize(
    ("engine", "cause"),
    [
        ({"sitting": IgnoringK}, "k ignored"),
        ({"sitting": ReturningRejected}, "rejected items return"),
        ({"sitting": starting_with(0)}, "fixed first item"),
        ({"estimator": "map"}, "another estimator"),
        ({"selection": "nearest-b"}, "another selection rule"),
        ({"selection": "randomesque"}, "another selection rule"),
        ({"first_estimate": 0.6}, "another start"),
        ({"length": 7}, "another stopping rule"),
        ({"length": 5}, "another stopping rule"),
    ],
)
def test_each_fault_is_named(made, engine, cause):
    found = checked(made, log_of(made, **engine))
    assert (found.follows, found.cause.kind) == (False, cause)
    assert found.first_break is not None


@pytest.mark.parametrize("pick", [min, max])
def test_a_first_item_that_k_should_often_reject_is_named(made, sound_log, pick):
    first_items = [made.bank.ids.index(item) for item in sound_log.query("position == 1")["id"]]
    first = pick(
        (item for item in first_items if made.k[item] < 0.9), key=lambda item: made.k[item]
    )
    assert (
        checked(made, log_of(made, sitting=starting_with(first))).cause.kind == "fixed first item"
    )


@pytest.mark.parametrize("selection", ["information", "progressive"])
def test_a_first_item_that_is_one_of_many_allowed_is_named(tied, selection):
    k, middle = np.ones(len(tied.bank)), 17 + 8
    log = log_of(tied, 30, starting_with(middle), k, selection=selection)
    assert checked(tied, log, k, selection=selection).cause.kind == "fixed first item"


def test_another_estimator_comes_with_the_setting_that_describes_it(made):
    cause = checked(made, log := log_of(made, estimator="map")).cause
    assert checked(made, log, **dict(settings_in(cause.suggestion))).follows


def test_another_scale_is_named(made):
    log = log_of(replace(made, bank=replace(made.bank, scale=1.0)))
    assert checked(made, log).cause.kind == "another scale"


def test_other_k_are_named(made):
    assert checked(made, log_of(made, 300, k=made.k**0.3)).cause.kind == "other k"


@pytest.mark.parametrize(("designed", "live"), [("random", "bank-order"), ("bank-order", "random")])
def test_another_tie_rule_is_named(tied, designed, live):
    log = log_of(tied, 200, ties=live)
    assert checked(tied, log, ties=live).follows
    assert checked(tied, log, ties=designed).cause.kind == "another tie rule"


def test_k_ignored_is_seen_where_every_item_ties(tied):
    assert checked(tied, log_of(tied, 200, IgnoringK)).cause.kind == "k ignored"


def test_content_and_enemies_that_are_not_enforced_are_named(made, sound_log):
    assert checked(made, sound_log, **AREAS).cause.kind == "content not balanced"
    enemies = [sound_log["id"].iloc[[0, 2]].tolist()]
    found = checked(made, sound_log, enemies=enemies)
    assert (found.cause.kind, found.first_break[:3]) == ("enemies together", ("1", "", 3))


def test_one_broken_test_is_named_with_its_position(made, sound_log):
    log = sound_log.copy()
    never_used = next(item for item in made.bank.ids if item not in set(log["id"]))
    log.loc[(log["examinee"] == 217) & (log["position"] == 4), "id"] = never_used
    found = checked(made, log.sample(frac=1, random_state=0))
    assert (found.follows, found.tests_broken) == (False, 1)
    assert found.first_break[:3] == ("217", "", 4)


@pytest.mark.parametrize(
    "selection", ["randomesque", "mcbride-martin", "progressive", "proportional"]
)
def test_random_selection_gives_no_verdict_unless_it_is_broken(made, selection):
    log = log_of(made, 40, selection=selection)
    found = checked(made, log, selection=selection)
    assert found.follows is None
    assert found.unchecked == (Gap.RANDOM_SELECTION,)
    log.loc[1, "id"] = log.loc[0, "id"]
    assert checked(made, log, selection=selection).cause.kind == "items repeated"


def test_too_little_evidence_gives_no_verdict(made, sound_log):
    assert checked(made, sound_log.head(6 * 20)).follows is None
    assert checked(made, sound_log.drop(columns="position")).follows is None
    assert checked(made, sound_log.drop(columns="response")).follows is None


def test_abandoned_tests_and_lost_rows_break_nothing(made, sound_log):
    log = sound_log.assign(last=1 + sound_log["examinee"] % 4)
    log = log.query("examinee % 5 > 0 or position <= last").copy()
    log.loc[(log["examinee"] % 5 == 0) & (log["position"] == log["last"]), "response"] = None
    log.loc[(log["examinee"] == 1) & (log["position"] == 2), "response"] = None
    log.loc[(log["examinee"] == 2) & (log["position"] == 2), "id"] = "lost"
    found = checked(made, log.query("examinee != 3 or position != 2"))
    assert (found.follows, found.ended_early) == (True, 60)
    assert "lengths" not in found.checked
    assert "20.0%" in found.unchecked[-1]


def test_many_lost_rows_or_ends_at_one_length_give_no_verdict(made, sound_log):
    assert checked(made, sound_log.query("examinee % 5 > 0 or position < 4")).follows is None
    found = checked(made, sound_log.query("examinee % 10 > 0 or position != 2"))
    assert found.follows is None
    assert found.misfits > 3


BY_SE = {"length": 9, "min_length": 7, "stop_se": 0.42}
BY_CUT = {"length": 9, "min_length": 2, "cut": [0.0], "stop_confidence": 0.95}


@pytest.mark.parametrize(
    ("designed", "live"),
    [
        (BY_SE, {"min_length": 5}),
        (BY_SE, {"length": 8}),
        (BY_SE, {"stop_se": 0.44}),
        (BY_SE, {"stop_se": 0.41}),
        (BY_CUT, {"stop_confidence": 0.9}),
    ],
)
def test_another_stopping_rule_is_not_taken_for_abandonment(made, designed, live):
    def found(settings):
        design = made.design.replace(**settings)
        run = itemcast.simulate(made.bank, design, exposure=made.k, examinees=1000, traces=1000)
        return checked(made, run.traces, **designed)

    assert found(designed).follows
    assert found(designed | live).cause.kind == "another stopping rule"


def test_k_ignored_lately_is_named_with_its_onset(made, sound_log):
    late = log_of(made, 15, IgnoringK).assign(examinee=lambda log: log["examinee"] + 300)
    log = pd.concat([sound_log, late])
    assert checked(made, log).follows
    found = checked(made, log.assign(date=np.where(log["examinee"] > 290, 20260301, 20260101)))
    assert (found.cause.kind, found.since) == ("k ignored", "2026-03-01")
    assert int(found.first_break.examinee) == pytest.approx(301, abs=2)


@pytest.mark.parametrize(("setting", "value"), [("prior_sd", 1.3), ("prior_mean", 0.2)])
def test_another_prior_is_named(made, setting, value):
    cause = checked(made, log_of(made, first_estimate=0, **{setting: value})).cause
    assert cause.kind == "another prior"
    assert list(dict(settings_in(cause.text))) == [setting]
    named = cause.text.split()[-1]
    assert float(named) == pytest.approx(value, abs=0.06)


@pytest.mark.parametrize("role", ["first_estimate", "prior_mean"])
@pytest.mark.parametrize("max_step", [None, 0.3])
def test_examinee_specific_priors_may_be_rounded(made, role, max_step):
    thetas = np.random.default_rng(0).normal(size=500)
    listed = pd.DataFrame({"theta": thetas, role: 0.7 * thetas})
    design = made.design.replace(abilities=listed, max_step=max_step)
    log = itemcast.simulate(made.bank, design, exposure=made.k, examinees=500, traces=500).traces
    log = log[["examinee", "position", "id", "response", role]]
    assert checked(made, log.round(1), max_step=max_step).follows


@pytest.mark.parametrize("pretest", [False, True])
def test_a_stopping_rule_that_changed_lately_is_named(made, pretest):
    def traces(stop_se, seed, count):
        settings = {"stop_se": stop_se, "seed": seed, "examinees": count, "traces": count}
        return itemcast.simulate(made.bank, made.design, exposure=made.k, **settings).traces

    late = traces(0.62, 2, 250)
    log = pd.concat([traces(0.4, 1, 750), late.assign(examinee=late["examinee"] + 750)])
    log = log[["examinee", "position", "id", "response"]]
    if pretest:
        extra = log.query("position == 1").assign(id="P1")
        log = pd.concat([extra, log.assign(position=log["position"] + 1)])
    days = pd.Timestamp("2026-01-01") + pd.to_timedelta((log["examinee"] - 1) // 50, "D")
    found = checked(made, log.assign(date=days.dt.strftime("%Y-%m-%d")), stop_se=0.4)
    assert (found.follows, found.cause.kind) == (False, "another stopping rule")


def test_rows_lost_in_export_are_no_early_ends(made, sound_log):
    assert checked(made, sound_log.query("position != 3")).ended_early == 0


@pytest.mark.parametrize("blank", [False, True])
def test_a_log_without_responses_shows_no_population(made, sound_log, blank):
    log = sound_log[["examinee", "position", "id"]]
    found = itemcast.monitor(
        made.bank, exposure=made, log=log.assign(response="") if blank else log
    )
    assert (found.alarm, found.population, found.abilities) == (False, None, None)


def test_pretest_items_hide_no_fault(made, sound_log):
    def with_pretest(log):
        extra = log.query("position == 1").assign(id="pretest")
        return pd.concat([extra, log.assign(position=log["position"] + 1)])

    assert checked(made, with_pretest(sound_log)).picks_checked == 1800
    faulty = with_pretest(log_of(made, sitting=ReturningRejected))
    assert checked(made, faulty).cause.kind == "rejected items return"


def test_a_retake_may_block_the_items_seen_before(made, sound_log):
    first = sound_log.head(600)
    seen = first.groupby("examinee")["id"].agg(lambda ids: [*map(made.bank.ids.index, ids)])
    second = reference_log(made.bank, made.design, made.k, 100, 5, excluded=seen.tolist())
    assert checked(made, pd.concat([first.assign(sitting=1), second.assign(sitting=2)])).follows
    assert checked(made, second).follows is None


def test_a_log_gives_each_examinee_a_start(made):
    logs = []
    for group, start in enumerate((-1.0, 0.7)):
        log = log_of(made, 60, first_estimate=start, prior_mean=start, prior_sd=0.8)
        logs.append(log.assign(sitting=group, start=start, prior_mean=start, prior_sd=0.8))
    log = pd.concat(logs).assign(examinee=lambda log: log["examinee"] + 100 * log["sitting"])
    assert checked(made, log).follows
    assert checked(made, log[["examinee", "position", "id", "response"]]).follows is False


@pytest.mark.parametrize(
    ("name", "cause"), [("mirtcat_log", None), ("mirtcat_log_one_preamble", "fixed first item")]
)
def test_logs_from_mirtcat(oracles, name, cause):
    k = oracles / "mirtcat_log_k.csv"
    summary = itemcast.monitor(k, exposure=k, log=oracles / f"{name}.csv").summary
    assert (summary["follows_rule"], summary["likely_cause"]) == (cause is None, cause)
    assert summary["alarm"] == (cause is not None)
