from functools import cache
from itertools import combinations

import numpy as np
import pytest
import reference
from hypothesis import given
from hypothesis import strategies as st
from made_up import logistic_bank, three_parameter_bank
from sampling import assert_same_rates
from scipy.sparse import csr_array
from scipy.stats import norm
from scripted import any_engine

from itemcast import Design, ItemcastError, simulate
from itemcast.cat.adaptive_test import AdaptiveTest
from itemcast.cat.content import ContentSequence
from itemcast.cat.enemies import Enemies, enemy_cliques
from itemcast.cat.simulator import Simulator

GROUPS = st.lists(st.sets(st.integers(0, 9), min_size=2, max_size=3), min_size=1, max_size=8)


def neighbours_in_difficulty(bank):
    ids = [bank.ids[item] for item in np.argsort(bank.b)]
    return [ids[first : first + 2 + first % 2] for first in range(5, len(ids) - 5, 3)]


def as_matrix(groups):
    return csr_array(np.array([np.isin(range(10), list(group)) for group in groups], float))


@pytest.mark.parametrize(
    "more",
    [{}, {"selection": "randomesque"}, {"selection": "proportional"}, {"content_column": "area"}],
)
def test_giving_an_item_removes_its_enemies_and_rejecting_one_does_not(more):
    bank = three_parameter_bank(90, area=["x", "y"] * 45)
    content = {"x": 0.5, "y": 0.5} if "content_column" in more else None
    design = Design(length=8, enemies=neighbours_in_difficulty(bank), content=content, **more)
    k = np.random.default_rng(0).uniform(0.2, 1.6, 90).clip(max=1)
    traces = simulate(bank, design, exposure=k, examinees=25, traces=25).traces
    reference.follow(bank, design, traces, 1e-4)

    engine = any_engine(bank, design, exposure=k)
    session = engine.start(seed=1, examinee=1)
    for step in traces[traces.examinee == 1].itertuples():
        assert session.next_item() == step.id
        session = engine.resume(session.to_json())
        session.record(step.response)


def test_rates_match_a_plain_implementation():
    random, bank = np.random.default_rng(0), three_parameter_bank(70)
    design = Design(length=6, enemies=neighbours_in_difficulty(bank))
    k = random.uniform(0.2, 1.5, 70).clip(max=1)
    slow = reference.rates(bank, design, k, norm.ppf((np.arange(800) + 0.5) / 800), random)
    tally = Simulator(bank, design).run(k, 50_000)
    assert_same_rates(slow[0], tally.selection_rate, 800)
    assert_same_rates(slow[1], tally.exposure_rate, 800)


@given(
    GROUPS,
    st.sets(st.integers(0, 9), max_size=4),
    st.lists(st.integers(0, 1), min_size=1, max_size=4),
    st.sets(st.integers(0, 9), max_size=2),
)
def test_no_run_of_items_exhausts_a_reserve_that_is_called_enough(groups, unsure, areas, blocked):
    of_item, sure = np.arange(10) % 2, ~np.isin(range(10), list(unsure))
    content = ContentSequence(("x", "y"), np.ones(2) / 2, of_item, np.array(areas))
    enemies = Enemies(as_matrix(groups), content, np.arange(10, dtype=np.uint64))

    @cache
    def lasts(position, gone):
        if position == len(areas):
            return True
        left = [item for item in range(10) if of_item[item] == areas[position] and item not in gone]
        after = (gone.union([item], *(g for g in groups if item in g)) for item in left)
        return sure[left].any() and all(lasts(position + 1, each) for each in after)

    by_area = np.bincount(of_item[list(blocked)], minlength=2)
    assert enemies.short_area(sure, by_area) is not None or lasts(0, frozenset(blocked))


def test_enough_certain_items_let_nobody_run_out():
    bank = three_parameter_bank(60)
    design = Design(length=10, enemies=neighbours_in_difficulty(bank))
    certain = AdaptiveTest(bank, design).enough_certain(np.zeros(60, bool), np.argsort(bank.b))
    assert 10 < certain.sum() < 25
    assert Simulator(bank, design).run(certain, 2000).mean_length == 10
    with pytest.raises(ItemcastError, match="enemies"):
        any_engine(bank, design, exposure=np.isin(range(60), np.argsort(bank.b)[:10]))


def test_enemies_that_could_use_up_the_bank_are_refused():
    with pytest.raises(
        ItemcastError,
    ) as caught:
        any_engine(three_parameter_bank(4), length=3, enemies=[["i0", "i1"], ["i2", "i3"]])
    assert caught.value.settings == ("constraints",)


def test_items_with_different_enemies_are_not_identical():
    test = AdaptiveTest(logistic_bank(1, [0] * 6), Design(length=2, enemies=[["i0", "i1"]]))
    assert [np.flatnonzero(test.identical == test.identical[n]).tolist() for n in (0, 2)] == [
        [0, 1],
        [2, 3, 4, 5],
    ]


@given(GROUPS)
def test_cliques_forbid_the_same_pairs(groups):
    def pairs(sets):
        return {pair for each in sets for pair in combinations(sorted(each), 2)}

    assert pairs(map(np.flatnonzero, enemy_cliques(as_matrix(groups)).toarray())) == pairs(groups)
