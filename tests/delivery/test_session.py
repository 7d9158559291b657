from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from made_up import logistic_bank, mixed_bank, three_parameter_bank
from refusals import refused
from scripted import any_engine, finish

from itemcast import ItemcastError, simulate

BANK = three_parameter_bank(60)


@settings(max_examples=20)
@given(
    st.integers(0, 999),
    st.sampled_from(["eap", "map", "wle", "ml"]),
    st.sampled_from(["information", "nearest-b", "randomesque", "mcbride-martin"]),
    st.sampled_from(["random", "bank-order"]),
)
def test_a_session_repeats_its_simulated_examinee(seed, estimator, selection, ties):
    bank, k = mixed_bank(90, seed), np.random.default_rng(seed).uniform(0.5, 1, 90)
    design = {"estimator": estimator, "selection": selection, "ties": ties, "length": 10}
    design |= {"stop_se": 0.4, "content_column": "area", "content": {"x": 50, "y": 20, "z": 30}}
    traces = simulate(bank, design, exposure=k, seed=seed, examinees=600, traces=600).traces
    engine = any_engine(bank, design, exposure=k)
    for examinee in (1, 17, 600):
        test = traces[traces.examinee == examinee].reset_index()
        session = engine.start(seed=seed, examinee=examinee)
        live = finish(session, test.response)
        assert live.equals(test[live.columns])
        assert session.done
        assert (session.items, session.scores) == (tuple(test.id), tuple(test.response))


def test_live_draws_follow_k_and_not_the_design_s_seed():
    engine = any_engine(logistic_bank([2, 1.5, 1], 0), length=1, exposure=[0.4, 0.5, 1], seed=1)
    counts = Counter(engine.start().next_item() for _ in range(10_000))
    assert counts == pytest.approx({"i0": 4000, "i1": 3000, "i2": 3000}, abs=300)


def test_sessions_on_one_engine_are_independent_across_threads():
    engine = any_engine(BANK, length=20, exposure=np.r_[np.full(40, 0.5), np.ones(20)])

    def sit(examinee):
        scores = np.random.default_rng(examinee).integers(0, 2, 20)
        return list(finish(engine.start(seed=3, examinee=examinee), scores).id)

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(sit, range(1, 200))) == [sit(each) for each in range(1, 200)]


def test_before_any_answer_the_estimate_is_the_design_s():
    session = any_engine(BANK, first_estimate=0.5, prior_sd=2).start()
    assert (session.estimate, session.se, session.done) == (0.5, 2, False)
    assert any_engine(BANK, estimator="ml").start().se == np.inf


@pytest.mark.parametrize("score", [2, -1, 0.5, np.nan, np.inf, "1", None, [1], np.array([1, 1])])
def test_a_wrong_score_leaves_the_session_as_it_was(score):
    session = any_engine(BANK).start()
    item, before = session.next_item(), session.to_json()
    with pytest.raises(ItemcastError, match=f"item {item} takes a whole number from 0 to 1"):
        session.record(score)
    assert (session.next_item(), session.to_json()) == (item, before)


@pytest.mark.parametrize("score", [True, np.True_, 1.0, np.int8(1), np.float32(1)])
def test_a_right_answer_in_any_numeric_form(score):
    session = any_engine(BANK).start()
    finish(session, [score])
    assert session.scores == (1,)


def test_calls_out_of_turn_leave_the_session_as_it_was():
    session = any_engine(BANK, length=2).start()

    def refused(message, call, *arguments):
        before = session.to_json()
        with pytest.raises(ItemcastError, match=message):
            call(*arguments)
        assert session.to_json() == before

    refused("next_item", session.record, 1)
    finish(session, [1])
    refused("next_item", session.record, 1)
    finish(session, [0])
    refused("is over", session.next_item)
    refused("is over", session.record, 1)


def test_a_retaker_meets_no_earlier_item():
    engine = any_engine(BANK, exclude="i0")
    earlier = list(finish(engine.start(), [1, 0] * 10).id)
    again = finish(engine.start(exclude=[*earlier, *earlier, "i0"]), [1, 0] * 10)
    assert len(again) == 20
    assert not set(again.id) & set(earlier)


@pytest.mark.parametrize(
    "arguments, named, facts",
    [
        ({"seed": 1}, ["seed", "examinee"], []),
        ({"examinee": 1}, ["seed", "examinee"], []),
        ({"seed": -1, "examinee": 1}, ["seed"], ["-1"]),
        ({"seed": 1, "examinee": 0}, ["examinee"], ["0"]),
        ({"exclude": "I7"}, [], ["I7", "i7"]),
        ({"exclude": BANK.ids[:41]}, [], ["20", "19"]),
    ],
)
def test_a_start_that_cannot_be_meant_is_refused(arguments, named, facts):
    with refused(*named, naming=facts):
        any_engine(BANK).start(**arguments)


def test_a_test_that_starts_never_runs_out():
    engine, lengths = any_engine(BANK, length=20, exposure=np.full(60, 0.33)), Counter()
    for examinee in range(1, 100):
        try:
            session = engine.start(seed=1, examinee=examinee)
        except ItemcastError:
            lengths["refused"] += 1
        else:
            lengths[finish(session, [1] * 20).id.nunique()] += 1
    assert lengths.keys() == {"refused", 20}


def test_k_that_no_test_can_finish_under_is_refused():
    with refused(naming="19"):
        any_engine(BANK, length=20, exposure=np.arange(60) < 19)
