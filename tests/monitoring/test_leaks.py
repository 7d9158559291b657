"""Leaks, against the examinees and the items that made the responses."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from html_pages import Page
from made_up import mixed_bank, three_parameter_bank
from scipy.optimize import approx_fprime

import itemcast
from itemcast.cat.cohort import Cohort
from itemcast.cat.items import probabilities
from itemcast.cat.simulator import Simulator
from itemcast.cli import main
from itemcast.monitoring.ability_distribution import Posteriors, Preknowledge
from itemcast.monitoring.leaks import check
from itemcast.monitoring.leaks.check import check_leaks
from itemcast.monitoring.leaks.mixture import Mixture
from itemcast.monitoring.log.read import read_log

BANK, MIXED = three_parameter_bank(40, seed=3), mixed_bank(40, 1)
LEAKED = np.arange(0, 40, 4)


def random_forms(bank, tests, share=0.0, recall=1.0, truth=None, abilities=None):
    """Each examinee answers about half of the items, and the first ones know those of LEAKED."""
    random = np.random.default_rng(5)
    abilities = random.normal(size=tests) if abilities is None else abilities
    below = probabilities(truth or bank, abilities).cumsum(axis=2)
    scores = np.minimum((random.random((tests, 40, 1)) > below).sum(axis=2), bank.top_score)
    knows = (np.arange(tests) < share * tests)[:, None] & np.isin(np.arange(40), LEAKED)
    scores = np.where(knows & (random.random(knows.shape) < recall), bank.top_score, scores)
    who, item = np.nonzero(random.random(scores.shape) < 0.5)
    table = {"examinee": who + 1, "id": np.array(bank.ids)[item], "response": scores[who, item]}
    log = read_log(pd.DataFrame(table), bank)
    return bank, log, Posteriors.of(bank, itemcast.Design(length=20), log)


def test_the_likelihood_and_its_gradient_are_the_plain_ones():
    bank, log, posteriors = random_forms(MIXED, 80)
    model, random = Mixture(bank, log, posteriors, 80), np.random.default_rng(0)
    leak = Preknowledge(0.3, random.uniform(0, 0.9, model.count))
    fit, known = model.at(0 * model.precision, leak), np.zeros(40)
    known[model.items] = leak.chances
    chances = probabilities(bank, model.nodes)
    for test in range(5):
        rows = slice(*log.first_row[test : test + 2])
        items, scores = log.items[rows], log.scores[rows]
        honest = chances[:, items, scores]
        informed = (1 - known[items]) * honest + known[items] * (scores == bank.top_score[items])
        plain = (0.7 * honest.prod(axis=1) + 0.3 * informed.prod(axis=1)) @ fit.population[0]
        assert fit.log_likelihoods[test] == pytest.approx(np.log(plain), abs=1e-4)
    point = random.normal(0, 0.2, len(model.precision))
    slopes = approx_fprime(point, lambda x: model.at(x, leak).objective, 0.002)
    assert model.at(point, leak).gradient == pytest.approx(slopes, abs=0.3)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("bank", "share", "recall"),
    [(BANK, 0.15, 1), (MIXED, 0.1, 1), (MIXED, 0.3, 0.6), (MIXED, 0.85, 1)],
    ids=["3PL", "polytomous", "partly remembered", "most examinees"],
)
def test_a_leak_is_named_and_sized(bank, share, recall):
    leak = check_leaks(*random_forms(bank, 4000, share, recall), 0).found
    wanted = {bank.ids[item] for item in LEAKED}
    assert len(wanted & set(leak.items)) >= 8 > 2 >= len(set(leak.items) - wanted)
    assert leak.share[0] < share < leak.share[1]
    are_informed = leak.suspects["examinee"].astype(int) <= share * 4000
    assert are_informed.mean() == pytest.approx(leak.suspects["chance_informed"].mean(), abs=0.1)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_errors_in_the_bank_and_a_skewed_population_are_no_leak(seed):
    random, bank = np.random.default_rng(seed), [BANK, MIXED][seed % 2]
    shifts = random.normal(0, 0.2, 40) - 0.5 * (seed > 1) * np.isin(np.arange(40), LEAKED)
    truth = replace(
        bank, steps=bank.steps + shifts[:, None], a=bank.a * random.lognormal(0, 0.15, 40)
    )
    abilities = random.gamma(4, 0.5, 8000) - 2
    assert check_leaks(*random_forms(bank, 8000, truth=truth, abilities=abilities), 0).found is None


@pytest.mark.slow
def test_a_longer_log_could_miss_less_and_a_tiny_one_cannot_tell():
    tiny, short, long = (check_leaks(*random_forms(BANK, n), 0).missable for n in (45, 1000, 8000))
    assert tiny is None
    assert 2 * long.share < short.share


@pytest.fixture(scope="module")
def leaking():
    """An adaptive test of variable length, whose first 900 of 3,000 examinees know 15 items."""
    design = {"length": 16, "stop_se": 0.33, "max_exposure": 0.3, "margin": 0.1}
    made = itemcast.calibrate(three_parameter_bank(120), **design)
    items = np.flatnonzero(made.k < 0.9)[::2][:15]
    known = np.where(np.arange(3000)[:, None] < 900, items, -1)
    cohort = Cohort(made.design.population, 3000, 0, known=known)
    log = Simulator(made.bank, made.design).trace(made.k, cohort, 3000)
    log = log.assign(examinee="Person " + log["examinee"].astype(str))
    return made, log[["examinee", "position", "id", "response"]], {made.bank.ids[i] for i in items}


@pytest.mark.slow
def test_a_leak_is_not_taken_for_a_moved_population(leaking):
    made, log, items = leaking
    result = itemcast.monitor(made.bank, exposure=made, log=log)
    summary = result.summary
    assert [answer.is_well for answer in result.answers][2:] == [True, False]
    assert len(items ^ set(summary["leaked_items"])) <= 2
    assert summary["leak_share"][0] < 0.3 < summary["leak_share"][1]
    assert summary["population_mean"] == pytest.approx(0, abs=0.06)
    assert "a leak, or a group that finds these items easier" in result.answers[3].text
    words = set(Page(itemcast.monitor_page(result)).text.split())
    assert summary["leaked_items"][0] in words
    assert len(words & set(made.bank.ids)) <= 25


@pytest.mark.slow
def test_suspects_are_listed_only_on_request(leaking, tmp_path, monkeypatch, capsys):
    made, log, _ = leaking
    monkeypatch.chdir(tmp_path)
    itemcast.write_table(made.items, "k.csv")
    made.items[["id", "a", "b", "c"]].to_csv("bank.csv", index=False)
    log.to_csv("log.csv", index=False)
    command = ["monitor", "bank.csv", "--exposure", "k.csv", "--log", "log.csv", "-o", "out"]
    assert main([*command, "--report", "out/page.html"]) == 3
    written = [path.read_text() for path in (tmp_path / "out").rglob("*.*")]
    assert not any("Person" in text for text in [*written, capsys.readouterr().out])
    assert main([*command, "--suspects"]) == 3
    first = pd.read_csv("out/suspects.csv").head(50)
    assert (first["examinee"].str[7:].astype(int) <= 900).mean() > 0.9
    assert (first["leaked_top_scores"] == first["leaked_given"]).mean() > 0.9


@pytest.mark.slow
@pytest.mark.parametrize(("size", "share"), [(111, 0.1), (89, 0.25)])
def test_a_leak_of_most_items_in_use_is_not_fitted_inside_out(size, share):
    bank = itemcast.read_bank(Path(__file__).parents[2] / "examples/bank.csv", 1.7)
    made = itemcast.calibrate(bank, length=20, max_exposure=0.2, margin=0.15)
    items = np.argsort(-made.items["exposure_rate"].to_numpy())[:size]
    known = np.where(np.arange(5000)[:, None] < share * 5000, items, -1)
    cohort = Cohort(made.design.population, 5000, 41, known=known)
    table = Simulator(bank, made.design).trace(made.k, cohort, 5000)
    log = read_log(table[["examinee", "position", "id", "response"]], bank)
    leak = check_leaks(bank, log, Posteriors.of(bank, made.design, log), 0).found
    assert (leak.suspects["examinee"].astype(int) <= share * 5000).mean() > 0.85
    assert np.isin(leak.items, np.array(bank.ids)[items]).mean() > 0.8


@pytest.mark.slow
def test_rival_fits_raise_an_alarm_and_name_nothing(leaking, monkeypatch):
    search = check.likeliest_leaks

    def with_its_opposite(*arguments):
        best = max(search(*arguments), key=lambda each: each.log_evidence)
        return [best, replace(best, log_odds=-best.log_odds, log_evidence=best.log_evidence - 1)]

    monkeypatch.setattr(check, "likeliest_leaks", with_its_opposite)
    made, log, _ = leaking
    result = itemcast.monitor(made.bank, exposure=made, log=log)
    assert (result.answers[3].is_well, result.summary["leak_found"]) == (False, True)
    assert result.summary["leaked_items"] == []
    assert result.suspects.empty
    assert result.items["leak_chance"].isna().all()
    assert itemcast.monitor_page(result)


def with_retakers(made, items, retakes, informed):
    """After 3,000 honest first sittings. The first few retakers know the items."""
    rows, parts = np.flatnonzero(np.isin(made.bank.ids, list(items))), []
    for sitting, count, knowing in (1, 3000, 0), (2, retakes, informed):
        known = np.where(np.arange(count)[:, None] < knowing, rows, -1)
        cohort = Cohort(made.design.population, count, sitting, known=known)
        log = Simulator(made.bank, made.design).trace(made.k, cohort, count)
        log = log.assign(sitting=sitting, examinee=log["examinee"] + 3000 * (sitting - 1))
        parts.append(log[["examinee", "sitting", "position", "id", "response"]])
    return itemcast.monitor(made.bank, exposure=made, log=pd.concat(parts))


@pytest.mark.slow
@pytest.mark.parametrize("informed", [600, 2000])
def test_a_leak_among_retakers_alone_is_found(leaking, informed):
    made, _, items = leaking
    result = with_retakers(made, items, 2000, informed)
    assert (result.answers[3].is_well, result.summary["leak_in_retakes"]) == (False, True)
    named = set(result.summary["leaked_items"])
    assert len(named & items) >= 10 > 2 >= len(named - items)
    who, chances = result.suspects["examinee"].astype(int), result.suspects["chance_informed"]
    assert who.between(3001, 3000 + informed).sum() == pytest.approx(chances.sum(), rel=0.1)
    assert itemcast.monitor_page(result)


@pytest.mark.slow
def test_too_few_retakes_are_said_to_be_left_out(leaking):
    result = with_retakers(leaking[0], leaking[2], 50, 0)
    assert result.answers[3].is_well
    assert "first sittings only" in result.answers[3].text
