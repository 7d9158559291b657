import os
import signal
import sys
import threading
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import reference
from hypothesis import given, settings
from hypothesis import strategies as st
from made_up import logistic_bank, mixed_bank, three_parameter_bank
from sampling import assert_same_rates
from scipy.stats import norm
from scripted import any_engine, replay

from itemcast import Design, ItemcastError, simulate
from itemcast.cat.block_runner import RanOutError
from itemcast.cat.simulator import Simulator

MANY = 41_000
"""Examinees enough for several blocks."""


def test_every_pick_and_estimate_matches_catr(oracles, oracle_bank):
    engine = any_engine(oracle_bank)
    for _, test in pd.read_csv(oracles / "catr_traces.csv").groupby("examinee"):
        replayed = replay(engine, test.response)
        assert list(replayed.id) == list(test.id)
        assert list(replayed.estimate) == pytest.approx(list(test.eap), abs=1e-4)
        assert list(replayed.se) == pytest.approx(list(test.eap_se), abs=1e-4)


def test_exposure_matches_mirtcat(oracles, oracle_bank, oracle_k):
    ours = Simulator(oracle_bank, Design(theta=3)).run(oracle_k.k_theta3, 100_000).exposure_rate
    assert_same_rates(pd.read_csv(oracles / "mirtcat_exposure.csv").exposure, ours, 3000)


@pytest.mark.slow
@pytest.mark.parametrize("seed, group_size", [(0, 1), (1, 1), (2, 4)])
def test_rates_match_a_plain_implementation(seed, group_size):
    random = np.random.default_rng(seed)
    bank, k = three_parameter_bank(70, seed), random.uniform(0.2, 1.5, 70).clip(max=1)
    # Quantiles, because a chance shift in random abilities would move every item's rate at once.
    abilities = norm.ppf((np.arange(2500) + 0.5) / 2500, 0.5, 1.2)
    design = Design(length=8, population_mean=0.5, population_sd=1.2)
    if group_size > 1:
        design = design.replace(selection="randomesque", group_size=group_size)
    slow = reference.rates(bank, design, k, abilities, random)
    tally = Simulator(bank, design).run(k, 100_000)
    assert_same_rates(slow[0], tally.selection_rate, 2500)
    assert_same_rates(slow[1], tally.exposure_rate, 2500)


@pytest.mark.slow
@settings(max_examples=20)
@given(
    st.integers(0, 999),
    st.sampled_from(["eap", "map", "wle", "ml"]),
    st.sampled_from(["information", "nearest-b", "randomesque", "mcbride-martin"]),
    st.sampled_from([None, 0.4]),
    st.sampled_from(["random", "bank-order"]),
)
def test_any_mix_of_options_follows_the_rules(seed, estimator, selection, stop_se, ties):
    bank, content = mixed_bank(90, seed), {"x": 0.5, "y": 0.2, "z": 0.3}
    k = np.random.default_rng(seed).uniform(0.5, 1, 90)
    design = Design(length=10, estimator=estimator, selection=selection, seed=seed)
    design = design.replace(content_column="area", content=content, ties=ties)
    if stop_se:
        design = design.replace(stop_se=stop_se, min_length=4)
    traces = simulate(bank, design, exposure=k, examinees=2, traces=2).traces
    reference.follow(bank, design, traces, tolerance=1e-3)


def test_polytomous_scores_follow_their_probabilities():
    for item in range(8):
        bank = mixed_bank(8, 5).take(np.array([item]))
        scores = simulate(bank, length=1, theta=0.3, examinees=5000, traces=5000).traces.response
        expected = reference.probabilities(bank, 0, 0.3)[:, 0]
        assert np.bincount(scores, minlength=len(expected)) / 5000 == pytest.approx(
            expected, abs=0.025
        )


@pytest.mark.slow
def test_results_do_not_depend_on_threads_or_the_depth_of_the_tables(oracle_bank, oracle_k):
    designs = [Design(threads=1), Design(threads=2), Design(threads=7, max_exposure=1)]
    first, *others = [Simulator(oracle_bank, d).run(oracle_k.k_normal, MANY) for d in designs]
    for other in others:
        assert other.selected.tobytes() == first.selected.tobytes()
        assert other.given.tobytes() == first.given.tobytes()
        assert (other.bias, other.rmse) == (first.bias, first.rmse)
    assert Simulator(oracle_bank, Design(seed=2)).run(None, 100).bias != first.bias


@pytest.mark.slow
def test_memory_does_not_grow_with_examinees():
    # Python's cache of attribute names would fill up to its fixed size during the long run.
    design = Design(length=1, threads=1)
    simulator = Simulator(three_parameter_bank(200), design, lambda _: sys._clear_type_cache())
    simulator.run(None, 1)
    tracemalloc.start()
    simulator.run(None, 2_500_000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    # Keeping one byte an examinee, or one tally a block, would each take more.
    assert peak < 1_000_000


@pytest.mark.parametrize("selection", ["information", "nearest-b", "randomesque", "mcbride-martin"])
@pytest.mark.parametrize("b", [[0] * 12, [0, 1, 0, -1] * 3])
def test_a_test_as_long_as_the_bank_gives_each_item_once(selection, b):
    design = Design(length=12, max_exposure=1, selection=selection)
    assert list(Simulator(logistic_bank(1, b, 0.2), design).run(None, 500).given) == [500] * 12


def test_length_one_gives_one_item(oracle_bank):
    tally = Simulator(oracle_bank, Design(length=1)).run(None, 100)
    assert tally.given.sum() == tally.given[oracle_bank.ids.index("I201")] == 100


@pytest.mark.parametrize("selection", ["information", "randomesque"])
@pytest.mark.parametrize("size, k", [(21, 0.01), (21, 0), (900, 0.001)])
def test_running_out_of_items_is_an_error(selection, size, k):
    simulator = Simulator(three_parameter_bank(size), Design(selection=selection))
    with pytest.raises(RanOutError, match=f"0 of {size} items"):
        simulator.run(np.full(size, k), 50_000)


@pytest.mark.parametrize("selection", ["randomesque", "mcbride-martin"])
def test_the_best_five_are_drawn_equally_often(oracle_bank, selection):
    design = Design(length=1, selection=selection)
    best = np.argsort(-reference.Rules(oracle_bank, design).criteria(0.0))[:5]
    tally = Simulator(oracle_bank, design).run(None, 100_000)
    assert tally.selected[best].sum() == tally.selected.sum() == 100_000
    assert tally.exposure_rate[best] == pytest.approx(0.2, abs=0.005)


def test_examinees_of_one_ability_are_independent():
    count, bank = 25_000, logistic_bank([2, 1], 0)
    traces = simulate(
        bank, length=1, theta=0, exposure=[0.5, 1], examinees=count, traces=count
    ).traces
    answers, draws = traces.response.to_numpy(), (traces.id == "i0").to_numpy()
    assert (answers.mean(), draws.mean()) == pytest.approx((0.5, 0.5), abs=0.015)
    assert abs(np.corrcoef(answers, draws)[0, 1]) < 0.03
    for lag in (1, 2, 16, 8192):
        for one, other in [(answers, answers), (draws, draws), (answers, draws), (draws, answers)]:
            assert abs(np.corrcoef(one[lag:], other[:-lag])[0, 1]) < 0.03


@pytest.mark.parametrize("k", [[1.0], [0.5, 1.5], [0.5, np.nan], [-0.1, 1]])
def test_bad_k_is_refused(k):
    with pytest.raises(ItemcastError, match="2 numbers from 0 to 1"):
        Simulator(logistic_bank(1, [0, 1]), Design(length=1)).run(k, 1)


def test_two_designs_with_one_seed_meet_the_same_examinees_with_the_same_answers():
    bank = mixed_bank(150, 2)
    k = np.random.default_rng(0).uniform(0.3, 1, 150)
    k = dict(zip(bank.ids, k, strict=True))
    other = {"length": 30, "estimator": "wle", "max_exposure": 0.01, "exclude": bank.ids[:9]}
    one, two = (
        simulate(bank, design, exposure=k, examinees=700, traces=700, seed=4).traces
        for design in ({"length": 10}, other)
    )
    both = one.merge(two, on=["examinee", "id"])
    assert len(both) > 3000
    assert list(both.true_theta_x) == list(both.true_theta_y)
    assert list(both.response_x) == list(both.response_y)
    rejected = two.assign(id=two.rejected.str.split("|")).explode("id")
    assert one.merge(rejected, on=["examinee", "id"]).empty


@pytest.fixture
def ctrl_c_interrupts():
    """A process that a shell starts in the background ignores SIGINT."""
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, previous)


@pytest.mark.slow
@pytest.mark.usefixtures("ctrl_c_interrupts")
def test_an_interrupt_calls_off_the_blocks_under_way():
    """Left to finish, a block of these tests would keep its thread for minutes."""
    bank = three_parameter_bank(20_000)
    simulator = Simulator(bank, Design(length=400, max_exposure=1, threads=2))
    k = np.r_[np.full(19_600, 0.001), np.ones(400)]
    simulator.run(k, 1)
    others = set(threading.enumerate())
    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        simulator.run(k, 1_000_000)
    for thread in set(threading.enumerate()) - others:
        thread.join(20)
        assert not thread.is_alive()
