import highspy
import numpy as np
import pandas as pd
import pytest
from made_up_blueprints import made_up_blueprint
from reference import information
from testdesign_examples import EXAMPLES, read_example

from itemcast.blueprint.build import build_blueprint
from itemcast.blueprint.check import Checker
from itemcast.blueprint.highs import HighsModel, Undecided
from itemcast.errors import ItemcastError


@pytest.mark.slow
@pytest.mark.parametrize("name", EXAMPLES)
def test_the_best_tests_are_testdesign_s(shared, name):
    bank, design = read_example(shared, name)
    model = HighsModel(build_blueprint(bank, design))
    fixed = pd.read_csv(shared / "testdesign" / "fixed.csv").query("example == @name")
    assert len(fixed) == 5
    for theirs in fixed.itertuples():
        objective = np.array([information(bank, item, theirs.theta) for item in range(len(bank))])
        held = model.best_test(objective.ravel())[: len(bank)]
        assert [bank.ids[item] for item in np.flatnonzero(held)] == theirs.ids.split()
        assert objective[held].sum() == pytest.approx(theirs.information)


def test_the_caller_may_solve_with_other_thread_counts_before_and_after(small):
    def callers_solve(threads):
        highs = highspy.Highs()
        highs.setOptionValue("output_flag", False)
        highs.setOptionValue("threads", threads)
        highs.addVar(0, 1)
        return highs.run()

    for threads in (2, 3):
        assert callers_solve(threads) == highspy.HighsStatus.kOk
        best = HighsModel(small()).best_test(np.arange(8.0))
        assert np.flatnonzero(best).tolist() == [5, 6, 7]


def test_a_failed_solve_is_neither_an_answer_nor_a_lack_of_time(small, monkeypatch):
    model = HighsModel(small())
    monkeypatch.setattr(highspy.Highs, "run", lambda _: highspy.HighsStatus.kError)
    with pytest.raises(ItemcastError) as caught:
        model.any_test(1)
    assert not isinstance(caught.value, Undecided)


def test_each_solve_has_the_same_time_limit(small, monkeypatch):
    model, run, limits = HighsModel(small()), highspy.Highs.run, []

    def noting_the_limit(highs):
        limits.append(highs.getOptions().time_limit)
        return run(highs)

    monkeypatch.setattr(highspy.Highs, "run", noting_the_limit)
    assert all(model.any_test(5).sum() == 3 for _ in range(3))
    assert limits == [5, 5, 5]


def test_bounds_and_lengths_last_for_one_solve(small):
    model, objective = HighsModel(small(length=(2, 4))), np.arange(8.0)

    def best(**more):
        return np.flatnonzero(model.best_test(objective, **more)).tolist()

    first, all_but_last = np.eye(8)[0], 1 - np.eye(8)[7]
    assert best(lower=first, upper=all_but_last, lengths=(3, 3)) == [0, 5, 6]
    assert model.best_test(objective, lower=first, upper=1 - first) is None
    assert best() == [4, 5, 6, 7]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(6))
def test_a_made_up_blueprint_is_met_by_its_planted_test_and_its_best(seed):
    made_up = made_up_blueprint(
        seed,
        passages=seed * 2,
        sums=2,
        tight=seed > 3,
        logic=True,
        order=True,
        min_length=12 - seed,
    )
    blueprint = made_up.blueprint()
    assert Checker(blueprint).compliance(made_up.planted[None]).violations == 0
    objective = made_up.bank.a
    best = HighsModel(blueprint).best_test(objective)[: blueprint.item_count]
    assert objective[best].sum() >= objective[made_up.planted].sum()
