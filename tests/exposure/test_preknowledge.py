"""What friends pass on, against closed forms and candidates briefed one by one in Sessions."""

import json

import numpy as np
import pytest
import reference
from made_up import logistic_bank, three_parameter_bank
from refusals import refused

import itemcast
from itemcast.cat.cohort import Cohort
from itemcast.cli.app import main
from itemcast.exposure.preknowledge import passed_on

QUICK = {"examinees": 100, "margin": 0.1}


def leaks(bank, **settings):
    return itemcast.simulate(bank, **{**QUICK, **settings}).summary["preknowledge"]


def test_in_a_fixed_form_each_friend_passes_on_a_random_twenty():
    found = leaks(three_parameter_bank(50), length=50, friends=[5, 1, 2])
    assert [row["friends"] for row in found] == [1, 2, 5]
    expected = [1 - 0.6**friends for friends in (1, 2, 5)]
    assert [row["known_share"] for row in found] == pytest.approx(expected, abs=0.01)


def test_a_short_fixed_form_is_known_whole_and_gets_the_top_score():
    bank = logistic_bank(1.0, np.linspace(-1, 1, 10))
    top, _ = reference.Rules(bank, itemcast.Design()).estimate(tuple((n, 1) for n in range(10)))
    (found,) = leaks(bank, length=10, friends=1, reporting_scale=(50, 10), cut=55)
    assert (found["known_share"], found["pass_rate"]) == (1, 1)
    # The mean EAP estimate is the prior's mean.
    assert found["gain"] == pytest.approx(10 * top, abs=0.4)


def test_a_shorter_test_is_passed_on_whole():
    tests = np.where(np.arange(30) < np.array([[7], [25]]), np.arange(30), -1)
    short, long = map(set, passed_on(tests, 1, Cohort(None, 2, 0)).tolist())
    assert short == {-1, *range(7)}
    assert len(long) == 20
    assert long < set(range(25))


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*Check the cap with")
def test_figures_are_those_of_candidates_briefed_one_by_one():
    bank, random = three_parameter_bank(60), np.random.default_rng(5)
    settings = {"length": 6, "exposure": np.where(bank.a > 1, 0.4, 1), "cut": 0.5}
    engine = itemcast.Engine(bank, unverified=True, **settings)
    right = {item: reference.probabilities(bank, n, 0.2)[1, 0] for n, item in enumerate(bank.ids)}
    numbers = iter(range(1, 10**6))

    def sit(known=()):
        session = engine.start(seed=77, examinee=next(numbers))
        while not session.done:
            item = session.next_item()
            session.record(int(item in known or random.random() < right[item]))
        return session

    rows = []
    for _ in range(2500):
        one, other = sit(), sit()
        briefed = sit(known := {*one.items, *other.items})
        share, gain = len(known & {*briefed.items}) / 6, briefed.estimate - one.estimate
        rows.append((share, gain, briefed.cuts_passed, one.cuts_passed))
    (found,) = leaks(bank, theta=0.2, friends=2, margin=0.025, **settings)
    ours = [found[name] for name in ("known_share", "gain", "pass_rate", "pass_rate_without")]
    assert (np.abs(ours - np.mean(rows, axis=0)) < 4 * np.std(rows, axis=0) / 50).all()


def test_friends_share_the_candidates_prior():
    """Under a prior too narrow to move, the first estimate alone decides the test."""
    bank, starts = logistic_bank(1.0, np.linspace(-3, 3, 61)), [-2.0, 2.0]
    priors = {"abilities": [0, 0], "first_estimates": starts, "prior_means": starts}
    (found,) = leaks(bank, length=1, friends=1, **priors)
    assert found["known_share"] == 1


def test_neither_threads_nor_other_counts_change_a_figure():
    bank = three_parameter_bank(80)
    alone = leaks(bank, length=25, friends=5, threads=1)
    assert alone == leaks(bank, length=25, friends=(1, 5, 20), threads=3)[1:2]


@pytest.mark.parametrize("friends", [0, -1, 2.5, 101, "1,5", True, [1, None], float("nan")])
def test_a_count_that_is_none_is_refused(friends):
    with refused("friends"):
        itemcast.simulate(three_parameter_bank(30), friends=friends)


@pytest.mark.slow
def test_compare_gives_one_friends_gain_with_its_interval():
    bank = logistic_bank(1.0, np.linspace(-1, 1, 10))
    top, _ = reference.Rules(bank, itemcast.Design()).estimate(tuple((n, 1) for n in range(10)))
    settings = {"max_exposure": 1, "reporting_scale": (50, 10)}
    designs = itemcast.compare(bank, vary={"length": [10, 5]}, **settings).designs
    assert designs["friend_gain"][0] == pytest.approx(10 * top, abs=0.25)
    (short,) = leaks(bank, length=5, friends=1, margin=0.025, **settings)
    low, high = designs.loc[1, ["friend_gain_diff_low", "friend_gain_diff_high"]]
    assert low - 0.3 < short["gain"] - 10 * top < high + 0.3
    assert 0 < high - low < 0.3


@pytest.mark.slow
def test_the_command_and_its_page_show_the_friends_asked_for(tmp_path):
    command = ["simulate", "examples/bank.csv", "--scale", "1.7", "--margin", "0.1", "--cut", "0"]
    page = tmp_path / "page.html"
    assert main([*command, "--friends", "7,2", "--report", str(page), "-o", str(tmp_path)]) == 0
    found = json.loads((tmp_path / "summary.json").read_text())["preknowledge"]
    assert [row["friends"] for row in found] == [2, 7]
    assert all(f"{row['gain']:.3f} ±" in page.read_text(encoding="utf-8") for row in found)
