"""The k that the monitor advises, in the population that made the log."""

import numpy as np
import pandas as pd
import pytest
from made_up import three_parameter_bank
from reference_logs import fixed_form_log

import itemcast
from itemcast.monitoring.ability_distribution import Posteriors
from itemcast.monitoring.log.read import read_log
from itemcast.monitoring.stretch import latest_stretch

BANK = three_parameter_bank(12, seed=3)


def traces(made, examinees, mean, seed):
    settings = {"examinees": examinees, "traces": examinees, "population_mean": mean, "seed": seed}
    return itemcast.simulate(made.bank, exposure=made, **settings).traces


def highest(made, k, mean):
    run = itemcast.simulate(made.bank, exposure=k, population_mean=mean, examinees=100_000)
    return run.verdict.highest


def first_of_stretch(abilities):
    table = fixed_form_log(BANK, abilities)
    table["date"] = np.datetime64("2026-01-01") + (table["examinee"].to_numpy() - 1) // 50
    log = read_log(table, BANK)
    stretch = latest_stretch(log, Posteriors.of(BANK, itemcast.Design(length=12), log), 0.05)
    return 0 if stretch is None else stretch[0]


@pytest.mark.parametrize(
    ("means", "sds", "first"),
    [(0, 1, 0), ([0, 0, 0.5], 1, 2000), ([0.5, -0.5, 0], 1, 2000), (0, [1, 1.6, 1.6], 1000)],
)
def test_the_latest_stretch_begins_at_or_just_after_the_last_change(means, sds, first):
    abilities = np.random.default_rng(1).normal(means, sds, (1000, 3)).T.ravel()
    assert first - 50 <= first_of_stretch(abilities) <= 1.15 * first


@pytest.mark.slow
def test_after_a_shift_k_is_for_the_current_examinees(made):
    before, after = traces(made, 2500, 0, 1), traces(made, 2500, 0.7, 2)
    log = pd.concat([before, after.assign(examinee=after["examinee"] + 2500)])
    log["date"] = np.datetime64("2026-01-01") + (log["examinee"].to_numpy() - 1) // 50
    result = itemcast.monitor(made.bank, exposure=made, log=log)
    since = pd.Timestamp(result.summary["population_since"])
    assert abs(since - pd.Timestamp("2026-02-20")).days <= 2
    assert result.summary["population_mean"] == pytest.approx(0.7, abs=0.08)
    assert highest(made, result.recalibrate(), 0.7) <= 0.3


@pytest.mark.slow
def test_a_shift_that_has_passed_needs_no_new_k(made):
    parts = [traces(made, 2000, mean, n + 1) for n, mean in enumerate([0, 1, 0])]
    log = pd.concat(
        each.assign(examinee=each["examinee"] + 2000 * n) for n, each in enumerate(parts)
    )
    log["date"] = np.datetime64("2026-01-01") + (log["examinee"].to_numpy() - 1) // 50
    result = itemcast.monitor(made.bank, exposure=made, log=log)
    assert result.population.has_returned
    assert (result.summary["population_moved"], result.answers[2].action) == (False, "")


@pytest.mark.slow
def test_k_from_a_short_log_holds_the_cap(made):
    logs = (traces(made, 300, 0.6, seed) for seed in range(6))
    results = [itemcast.monitor(made.bank, exposure=made, log=log) for log in logs]
    assert sum(highest(made, result.recalibrate(), 0.6) <= 0.3 for result in results) >= 5


def test_a_tiny_log_calls_for_the_cap_at_every_ability(made):
    result = itemcast.monitor(made.bank, exposure=made, log=traces(made, 40, 1, 0))
    assert result.population.advice == (True, None)
