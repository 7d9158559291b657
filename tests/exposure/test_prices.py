"""Priced selection, and the cap on overlap."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import reference
from html_pages import Page
from hypothesis import given, settings
from hypothesis import strategies as st
from made_up import logistic_bank, mixed_bank, three_parameter_bank
from made_up_blueprints import row
from refusals import refused
from sampling import assert_same_rates
from scipy.stats import norm
from scripted import finish

import itemcast
from itemcast import Design, Engine, UnverifiedError, calibrate, simulate, write_table
from itemcast.bank.pricing import Pricing
from itemcast.cat.cohort import Cohort
from itemcast.cat.simulator import Simulator
from itemcast.exposure.overlap import overlap_variance
from itemcast.exposure.verdict import Overlap

BANK = three_parameter_bank(80, 3)
TEST = {"length": 6, "max_exposure": 0.25, "margin": 0.1}
CONTENT = {"content_column": "area", "content": {"x": 0.5, "y": 0.2, "z": 0.3}}


def with_made_up_prices(bank, seed, noise):
    prices = np.random.default_rng(seed).exponential(0.2, len(bank))
    return replace(bank, pricing=Pricing(prices, (-2, 0, 2), (2, 0.8, 1.5), noise))


@pytest.fixture(scope="module")
def fitted():
    return calibrate(BANK, selection="priced", **TEST)


@settings(max_examples=8)
@given(st.integers(0, 999), st.sampled_from([20, 90, 700]), st.sampled_from([{}, CONTENT]))
def test_the_bounds_skip_no_item_that_a_plain_search_would_pick(seed, size, content):
    bank = with_made_up_prices(mixed_bank(size + 20, seed), seed, noise=0)
    design = Design(length=5, selection="priced", seed=seed, **content)
    k = np.random.default_rng(seed).uniform(0.1, 1.5, len(bank)).clip(max=1)
    traces = Simulator(bank, design).trace(k, Cohort(design.population, 2, 0), 2)
    assert len(traces) == 10
    reference.follow(bank, design, traces, tolerance=1e-3)


@pytest.mark.slow
def test_rates_under_the_random_term_match_a_plain_implementation():
    random, bank = np.random.default_rng(1), with_made_up_prices(three_parameter_bank(40), 1, 0.3)
    design, k = Design(length=5, selection="priced"), random.uniform(0.3, 1.5, 40).clip(max=1)
    slow = reference.rates(bank, design, k, norm.ppf((np.arange(1500) + 0.5) / 1500), random)
    assert_same_rates(slow[0], Simulator(bank, design).run(k, 50_000).selection_rate, 1500)


def test_prices_hold_the_cap_for_less_than_k_alone(fitted):
    plain = calibrate(BANK, **TEST)
    ours, theirs = (simulate(BANK, exposure=k, examinees=60_000, seed=5) for k in (fitted, plain))
    assert ours.verdict.holds
    assert ours.tally.rms_se < theirs.tally.rms_se
    assert fitted.k.min() > 0.8 > plain.k.min()
    assert fitted.price_gain.information == pytest.approx(theirs.tally.rmse, abs=0.01)


def test_the_order_of_rows_and_the_threads_change_no_price(fitted):
    order = np.random.default_rng(0).permutation(len(BANK))
    other = calibrate(BANK.take(order), selection="priced", threads=1, **TEST)
    assert list(other.items["price"]) == list(fitted.items["price"][order])
    assert list(other.k) == list(fitted.k[order])


def test_identical_items_get_one_price():
    twins = logistic_bank(np.tile(np.linspace(0.5, 2, 30), 2), np.tile(np.sin(np.arange(30)), 2))
    prices = calibrate(twins, selection="priced", **TEST).items["price"].to_numpy()
    assert list(prices[:30]) == list(prices[30:])
    assert prices.max() > 0


def test_an_engine_runs_the_priced_test_from_its_file(fitted, tmp_path):
    write_table(fitted.items, path := tmp_path / "k.csv")
    traces = simulate(path, exposure=path, examinees=5, traces=5).traces
    engine = Engine(BANK, exposure=path)
    for number, test in traces.groupby("examinee"):
        session = engine.start(seed=1, examinee=number)
        finish(session, test.response[:3])
        session = engine.resume(session.to_json())
        finish(session, test.response[3:])
        assert list(session.items) == list(test.id)


@pytest.mark.parametrize(
    "edit",
    [
        lambda table: table.assign(price=table["price"].round(1)),
        lambda table: table.assign(k_design=table["k_design"].str.replace("noise: ", "noise: 1")),
    ],
)
def test_edited_prices_are_not_delivered(fitted, edit):
    with pytest.raises(UnverifiedError):
        Engine(BANK, exposure=edit(fitted.items))


def test_k_is_never_run_without_its_prices_or_prices_without_k(fitted):
    with pytest.raises(itemcast.ItemcastError, match="price"):
        simulate(BANK, exposure=fitted.items.drop(columns="price"))
    with refused("selection", "exposure"):
        simulate(fitted.bank, selection="priced")
    with pytest.raises(UnverifiedError):
        Engine(BANK, exposure=fitted, selection="information")
    assert "price" not in calibrate(fitted.bank, **TEST).items


def test_a_cap_on_overlap_implies_prices_and_holds():
    result = calibrate(BANK, max_overlap=0.12, **TEST)
    assert (result.design.selection, result.verdict.holds) == ("priced", True)
    tests = simulate(BANK, exposure=result, examinees=3000, traces=3000, seed=9).traces
    given = pd.crosstab(tests.examinee, tests.id).to_numpy()
    common = (given @ given.T)[np.triu_indices(3000, 1)]
    assert 0.105 < common.mean() / 6 < 0.12
    assert result.verdict.overlap.at_one_ability > result.verdict.overlap.upper
    with refused("max_overlap", "selection"):
        calibrate(BANK, max_overlap=0.12, selection="progressive", **TEST)


def test_an_overlap_out_of_reach_names_one_that_holds():
    with pytest.raises(itemcast.ItemcastError) as caught:
        calibrate(BANK, max_overlap=0.07, **TEST)
    (suggestion,) = caught.value.suggestions
    assert 6 / 80 < suggestion["max_overlap"] < 0.11
    assert calibrate(BANK, **suggestion, **TEST).verdict.holds


def test_an_audit_fails_on_overlap_alone(fitted):
    audit = simulate(BANK, exposure=fitted, max_overlap=0.1, examinees=60_000)
    assert audit.verdict.upper < 0.25
    assert (audit.verdict.holds, audit.summary["cap_holds"]) == (False, False)
    assert audit.verdict.sentences[0] == str(audit.verdict.overlap)
    with pytest.raises(UnverifiedError):
        Engine(BANK, exposure=audit)
    assert replace(audit.verdict, overlap=Overlap(0.1, 0.1, 0.09, 0.11, 1, 0)).holds is None


@pytest.mark.parametrize("rules", [{}, {"stop_se": 0.5}])
def test_the_variance_of_overlap_is_that_over_repeated_cohorts(rules):
    simulator = Simulator(BANK, Design(length=6, selection="progressive", **rules))
    people = simulator.design.population
    rates = [
        t.overlap_rate
        for t in simulator.run_cohorts(None, [Cohort(people, 100, n) for n in range(400)])
    ]
    tests = simulator.outcomes(None, Cohort(people, 4000, 999), with_items=True).items
    assert overlap_variance(tests, 100) == pytest.approx(np.var(rates), rel=0.25)


@pytest.mark.slow
@pytest.mark.parametrize(
    "rules",
    [
        CONTENT,
        {"enemies": [["i1", "i2", "i3"]], "estimator": "wle"},
        {"stop_se": 0.45},
        {"cut": 0.3, "stop_confidence": 0.9, "min_length": 3},
        {"sittings": 2, "max_overlap": 0.2},
        {"conditional": True, "max_exposure": 0.5},
        {"abilities": [-1, 0, 1.5], "prior_means": [-1, 0, 1]},
        {"max_exposure": 1},
        {"constraints": [row("Number", "", 6, 6), row("Number", 'area == "x"', 2, 3)]},
    ],
)
def test_the_cap_holds_again_under_any_design(rules):
    bank = mixed_bank(90, 2)
    result = calibrate(bank, selection="priced", **TEST | {"margin": 0.2} | rules)
    audit = simulate(bank, exposure=result.items, seed=4)
    assert (audit.differences, audit.verdict.holds) == ([], True)
    assert Engine(bank, exposure=result.items).notes == []


@pytest.mark.slow
def test_prices_that_gain_nothing_say_so():
    gain = calibrate(
        logistic_bank(1, np.linspace(-3, 3, 200)), selection="priced", **TEST
    ).price_gain
    assert not gain.is_clear
    assert itemcast.ItemcastError(str(gain)).suggestions == [{"selection": "information"}]


@pytest.mark.slow
def test_the_audit_comparison_and_monitor_take_prices(fitted):
    assert "Prices against information" in Page(itemcast.audit_page(fitted)).everything
    vary = {"selection": ["information", "priced"]}
    designs = itemcast.compare(BANK, TEST, vary=vary, examinees=20_000).designs
    assert designs["mean_se"].is_monotonic_decreasing
    log = simulate(BANK, exposure=fitted, examinees=2000, traces=2000).traces
    found = itemcast.monitor(
        BANK, exposure=fitted, log=log[["examinee", "position", "id", "response"]]
    )
    assert False not in [answer.is_well for answer in found.answers]


def test_overlap_is_never_left_unchecked_where_no_item_has_a_cap():
    bank = three_parameter_bank(80, 3, limit=("1",) * 80)
    for cap in (1, 0.25):
        with refused("max_overlap"):
            calibrate(bank, length=6, cap_column="limit", max_exposure=cap, max_overlap=0.15)


@pytest.mark.slow
def test_the_monitor_finds_overlap_over_its_cap_while_exposure_is_within_its_own():
    made = calibrate(BANK, length=6, max_exposure=0.9, max_overlap=0.12, margin=0.1)
    for sd, is_over in ((1, False), (0.1, True)):
        tally = simulate(BANK, exposure=made, population_sd=sd, examinees=20_000).tally
        counts = pd.DataFrame({"id": BANK.ids, "count": tally.given})
        found = itemcast.monitor(BANK, exposure=made, counts=counts, examinees=20_000)
        assert found.summary["overlap_rate"] == pytest.approx(tally.overlap_rate)
        assert (found.exposure.overlap.lower > 0.12, found.summary["over_cap"]) == (is_over, [])
