"""The population and drift, against the values that made the responses."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from made_up import three_parameter_bank
from reference_logs import fixed_form_log
from scipy.optimize import minimize_scalar

import itemcast
from itemcast.monitoring.ability_distribution import Posteriors
from itemcast.monitoring.drift import check_drift
from itemcast.monitoring.log.read import read_log

FAULTS = Path(__file__).parents[1] / "faults"
BANK = three_parameter_bank(12, seed=3)
DESIGN = itemcast.Design(length=12)


def normal(count, seed=0):
    draws = np.random.default_rng(seed).normal(size=count)
    return (draws - draws.mean()) / draws.std()


def fitted(table):
    log = read_log(table, BANK)
    return log, Posteriors.of(BANK, DESIGN, log)


def traces(made, examinees, **population):
    run = itemcast.simulate(
        made.bank, exposure=made, examinees=examinees, traces=examinees, seed=9, **population
    )
    return run.traces


def test_the_population_is_not_shrunken_and_keeps_its_shape():
    abilities = np.where(np.arange(6000) % 4, -0.7, 1.6) + 0.4 * normal(6000)
    _, posteriors = fitted(fixed_form_log(BANK, abilities))
    nodes, weights = posteriors.nodes, posteriors.population
    mean, _ = posteriors.mean_of(nodes)
    assert mean == pytest.approx(abilities.mean(), abs=0.04)
    assert (weights @ (nodes - mean) ** 2) ** 0.5 == pytest.approx(abilities.std(), abs=0.05)
    assert weights[nodes > 0.5].sum() == pytest.approx(0.25, abs=0.03)
    assert np.interp(0.5, nodes, weights) < 0.7 * np.interp(1.6, nodes, weights)


def test_the_means_standard_error_is_its_spread_over_samples():
    samples = (np.random.default_rng(n).normal(size=400) for n in range(40))
    fits = [fitted(fixed_form_log(BANK, each, 100 + n))[1] for n, each in enumerate(samples)]
    means, errors = np.array([fit.mean_of(fit.nodes) for fit in fits]).T
    assert means.std() == pytest.approx(np.median(errors), rel=0.3)


def test_a_shift_is_that_of_a_plain_marginal_likelihood():
    table = fixed_form_log(BANK, normal(800), shifts=-0.6 * (np.arange(12) == 4))
    log, posteriors = fitted(table)
    scores, nodes = table["response"].to_numpy().reshape(800, 12, 1), posteriors.nodes

    def deviance(shift):
        z = BANK.slope[:, None] * (nodes - (BANK.b + shift * (np.arange(12) == 4))[:, None])
        right = BANK.c[:, None] + (1 - BANK.c[:, None]) / (1 + np.exp(-z))
        return -np.log(
            np.where(scores, right, 1 - right).prod(axis=1) @ posteriors.population
        ).sum()

    found = check_drift(BANK, log, posteriors, 0.25).table.iloc[4]
    best = minimize_scalar(deviance, bounds=(-2, 2), method="bounded")
    assert found["b_shift"] == pytest.approx(best.x, abs=0.01)
    assert 2 * (deviance(found["shift_upper"]) - best.fun) == pytest.approx(2.576**2, abs=0.4)


def test_only_a_shift_beyond_the_tolerance_is_flagged():
    shifts = np.zeros(12)
    shifts[[2, 6, 10]] = -0.9, 0.15, 0.5
    log, posteriors = fitted(fixed_form_log(BANK, normal(8000), shifts=shifts))
    assert check_drift(BANK, log, posteriors, 0.25).drifting == ["i2", "i10"]
    assert check_drift(BANK, log, posteriors, 1.0).drifting == []


def test_a_late_leak_is_found_and_dated():
    shifts = np.zeros((4000, 12))
    shifts[3600:, 2] = -1.2
    table = fixed_form_log(BANK, normal(4000), shifts=shifts)
    assert check_drift(BANK, *fitted(table), 0.25).drifting == []
    table["date"] = np.datetime64("2026-01-01") + (table["examinee"].to_numpy() - 1) // 40
    found = check_drift(BANK, *fitted(table), 0.25)
    assert found.drifting == ["i2"]
    assert abs(pd.Timestamp(found.table["since"][2]) - pd.Timestamp("2026-04-01")).days <= 1
    assert found.table["b_shift"][2] == pytest.approx(-1.2, abs=0.3)


def test_a_moved_population_is_no_fault_of_the_engine_or_the_items(made):
    log = traces(made, 4000, population_mean=0.5)
    result = itemcast.monitor(made.bank, exposure=made, log=log)
    summary = result.summary
    assert [answer.is_well for answer in result.answers] == [True, False, False, True]
    assert summary["population_mean"] == pytest.approx(0.5, abs=0.06)
    truth = itemcast.simulate(made.bank, exposure=made, population_mean=0.5, examinees=50_000)
    assert summary["max_exposure_in_population"] == pytest.approx(truth.verdict.highest, abs=0.02)


def test_examinee_specific_priors_are_kept_in_the_abilities(made):
    thetas = normal(2000)
    people = pd.DataFrame({"theta": thetas, "prior_mean": 0.8 * thetas + 0.4 * normal(2000, 1)})
    log = traces(made, 3000, abilities=people)
    result = itemcast.monitor(made.bank, exposure=made, log=log, abilities=people)
    assert [answer.is_well for answer in result.answers] == [True] * 4
    found = result.abilities.corr()["theta"]["prior_mean"]
    assert found == pytest.approx(people.corr()["theta"]["prior_mean"], abs=0.05)
    without = log[["examinee", "position", "id", "response"]]
    assert (
        itemcast.monitor(made.bank, exposure=made, log=without, abilities=people).rule.follows
        is None
    )


def test_abilities_are_read_and_written_on_the_reporting_scale(made, sound_log):
    plain, scaled = (
        itemcast.monitor(made.bank, exposure=made, log=sound_log, reporting_scale=scale)
        for scale in (None, (50, 10))
    )
    in_theta = plain.summary
    assert scaled.summary["population_mean"] == pytest.approx(50 + 10 * in_theta["population_mean"])
    assert scaled.summary["population_sd"] == pytest.approx(10 * in_theta["population_sd"])
    assert scaled.population.design.abilities == pytest.approx(
        plain.population.design.abilities, abs=1e-5
    )


def test_blanks_count_as_wrong_where_the_replay_shows_it(made):
    log = traces(made, 2000)[["examinee", "position", "id", "response"]]
    omitted = (log["response"] == 0) & (np.random.default_rng(0).random(len(log)) < 0.4)
    blanked = log.assign(response=log["response"].mask(omitted))
    whole, shown, hidden = (
        itemcast.monitor(made.bank, exposure=made, log=each)
        for each in (log, blanked, blanked.drop(columns="position"))
    )
    assert shown.population.mean == pytest.approx(whole.population.mean)
    assert not shown.alarm
    assert (hidden.population.moved, hidden.abilities, hidden.alarm) == (None, None, False)
    assert hidden.population.depends_on_blanks
    assert "blank" in hidden.answers[2].text


@pytest.mark.slow
def test_a_new_shape_is_a_move_that_recalibration_mends(made):
    people = pd.DataFrame({"theta": np.resize([-0.99, 0.99], 1000) + 0.15 * normal(1000)})
    result = itemcast.monitor(made.bank, exposure=made, log=traces(made, 6000, abilities=people))
    assert (result.population.moved, result.population.is_reshaped) == (True, True)
    assert "result.recalibrate()" in itemcast.monitor_page(result)
    before, after = (
        itemcast.simulate(made.bank, exposure=k, abilities=people, examinees=30_000).verdict.highest
        for k in (made, result.recalibrate())
    )
    assert after < 0.33 < 0.35 < before


@pytest.mark.slow
def test_a_wide_population_has_moved_and_no_item_has():
    bank, k, log = (FAULTS / f"wide-population.{name}.csv" for name in ("bank", "k", "log"))
    design = {"scale": 1, "length": 8, "prior_sd": 3, "max_exposure": 1}
    summary = itemcast.monitor(bank, design, exposure=k, log=log).summary
    assert summary["population_moved"]
    assert summary["population_sd"] == pytest.approx(3, abs=0.3)
    assert summary["drifting_items"] == summary["leaked_items"] == []
