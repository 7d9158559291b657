"""Items that are blocked for an examinee, and items that an examinee knows."""

import numpy as np
import pytest
import reference
from made_up import logistic_bank, mixed_bank, three_parameter_bank
from made_up_blueprints import made_up_blueprint
from scripted import any_engine, finish

from itemcast import Design
from itemcast.cat.ability_grid import AbilityGrid
from itemcast.cat.block_runner import RanOutError
from itemcast.cat.cohort import Cohort, Purpose
from itemcast.cat.compiled.state import NO_ITEM
from itemcast.cat.simulator import Simulator

EXAMINEES = 40
"""More than the lanes, so that each lane must forget one examinee's items for the next."""
CONTENT = {"content_column": "area", "content": {"x": 0.5, "y": 0.2, "z": 0.3}}
IDENTICAL = logistic_bank(1, np.arange(90) % 9 / 3 - 1)
DESIGNS = {
    "default": (mixed_bank(90, 0), {}),
    "content": (mixed_bank(120, 1), {**CONTENT, "selection": "randomesque", "stop_se": 0.5}),
    "enemies": (mixed_bank(90, 2), {"enemies": [[f"i{n}", f"i{n + 45}"] for n in range(45)]}),
    "identical": (IDENTICAL, {}),
    "identical in order": (IDENTICAL, {"ties": "bank-order"}),
    "strata": (mixed_bank(90, 3), {"selection": "a-stratified"}),
    "progressive": (mixed_bank(90, 4), {"selection": "progressive"}),
    "proportional": (mixed_bank(90, 6), {"selection": "proportional"}),
    "posterior": (mixed_bank(90, 5), {"selection": "posterior-information"}),
}


def people(design, examinees=EXAMINEES, **lists):
    return Cohort(design.population, examinees, Purpose.SIMULATE, **lists)


def blocked_traces(bank, design, k, spared=()):
    """Each examinee's test without the items of their first, checked against a live session's."""
    simulator, engine = Simulator(bank, design), any_engine(bank, design, exposure=k)
    first = simulator.outcomes(k, people(design), with_items=True).items
    blocked = np.where(np.isin(first, spared), NO_ITEM, first)
    cohort = people(design, blocked=blocked)
    traces = simulator.trace(k, cohort, EXAMINEES)
    for examinee, test in traces.groupby("examinee"):
        exclude = {bank.ids[item] for item in blocked[examinee - 1] if item != NO_ITEM}
        session = engine.start(seed=design.seed, examinee=examinee, exclude=exclude)
        assert exclude.isdisjoint(test.id)
        assert list(finish(session, test.response).id) == list(test.id)
        assert session.done
    return traces, blocked, simulator.run_cohorts(k, [cohort])[0]


@pytest.mark.parametrize("name", DESIGNS)
def test_blocked_items_are_passed_over_and_not_counted_as_selected(name):
    bank, settings = DESIGNS[name]
    design = Design(length=6, **settings)
    k = np.random.default_rng(0).uniform(0.4, 1.6, len(bank)).clip(max=1)
    traces, blocked, tally = blocked_traces(bank, design, k)
    reference.follow(bank, design, traces[traces.examinee > 37], 1e-3, blocked)
    selected = [*traces.id, *"|".join(traces.rejected).split("|")]
    assert list(tally.selected) == [selected.count(item) for item in bank.ids]


@pytest.mark.parametrize("more", [{"logic": True}, {"passages": 6}, {"min_length": 4}])
def test_a_shadow_test_rules_blocked_items_out(more):
    case = made_up_blueprint(0, items=100, length=8, rows=6, sums=0, **more)
    _, _, tally = blocked_traces(case.bank, case.design, np.full(100, 0.7), spared=case.planted)
    assert (tally.compliance.tests, tally.compliance.violations) == (EXAMINEES, 0)


def test_three_sittings_share_no_item_whatever_the_blocks_and_threads():
    bank, design = three_parameter_bank(200), Design(length=10, stop_se=0.45)
    cohort, seen = people(design, 3000), np.empty((3000, 0), int)
    for _ in range(3):
        cohort = cohort._replace(blocked=seen)
        out = Simulator(bank, design).outcomes(None, cohort, with_items=True)
        assert list((out.items != NO_ITEM).sum(axis=1)) == list(out.lengths)
        seen = np.hstack([seen, out.items])
    ordered = np.sort(seen)
    assert not ((np.diff(ordered) == 0) & (ordered[:, 1:] != NO_ITEM)).any()
    other = Simulator(bank, design.replace(threads=3, max_exposure=0.005))
    assert (other.outcomes(None, cohort, with_items=True).items == out.items).all()
    assert other.outcomes(None, cohort).items.shape == (3000, 0)


def test_known_items_get_their_top_score_and_other_answers_stay():
    bank, design = mixed_bank(30, 0), Design(length=30, max_exposure=1, theta=-2)
    known = np.random.default_rng(0).integers(NO_ITEM, 30, (EXAMINEES, 12))
    plain, briefed = (
        Simulator(bank, design).trace(None, people(design, known=each), EXAMINEES)
        for each in (None, known)
    )
    reference.follow(bank, design, briefed[briefed.examinee == 1], 1e-3)
    both = plain.merge(briefed, on=["examinee", "id"])
    rows = both.id.map(bank.ids.index).to_numpy()
    is_known = (known[both.examinee - 1] == rows[:, None]).any(axis=1)
    assert len(both) == EXAMINEES * 30
    assert list(both.response_y) == list(np.where(is_known, bank.top_score[rows], both.response_x))


def test_an_item_that_is_blocked_twice_and_known_is_only_blocked():
    design, lists = Design(length=3, max_exposure=1), np.zeros((EXAMINEES, 2), int)
    cohort = people(design, blocked=lists, known=lists)
    (tally,) = Simulator(logistic_bank(1, [0] * 4), design).run_cohorts(None, [cohort])
    assert list(tally.selected) == [0, EXAMINEES, EXAMINEES, EXAMINEES]


@pytest.mark.parametrize("selection", ["information", "progressive"])
def test_an_examinee_who_runs_out_is_named_with_their_items(selection):
    design, blocked = Design(length=8, selection=selection), np.full((EXAMINEES, 3), NO_ITEM)
    blocked[35] = [7, 2, 4]
    simulator = Simulator(three_parameter_bank(10), design)
    with pytest.raises(RanOutError, match=r"position 8.*examinee 36") as caught:
        simulator.outcomes(None, people(design, blocked=blocked))
    assert caught.value.items == ("i2", "i4", "i7")


def test_an_examinee_for_whom_no_test_meets_the_blueprint_is_named():
    case = made_up_blueprint(0, items=60, length=7, sums=0, logic=True)
    included, simulator = case.planted[-1], Simulator(case.bank, case.design)
    for items in ([included], np.setdiff1d(range(55), included)):
        blocked = np.full((3, len(items)), NO_ITEM)
        blocked[1] = items
        with pytest.raises(RanOutError, match=r"blueprint.*examinee 2") as caught:
            simulator.outcomes(None, people(case.design, 3, blocked=blocked))
        assert caught.value.items == tuple(case.bank.ids[item] for item in items)


@pytest.mark.parametrize("field", ["blocked", "known"])
@pytest.mark.parametrize("lists", [[[0], [30]], [[0], [-2]], [[0]], [0, 1], [[0.0], [1.0]]])
def test_lists_that_do_not_fit_the_cohort_or_the_bank_are_refused(field, lists):
    cohort = people(Design(), 2, **{field: np.array(lists)})
    with pytest.raises(ValueError, match="blocked and known"):
        Simulator(three_parameter_bank(30), Design()).outcomes(None, cohort)


def test_importance_sampling_is_refused():
    bank, design = three_parameter_bank(30), Design()
    grid = AbilityGrid.of(bank, design, np.linspace(-1, 1, 5))
    with pytest.raises(ValueError, match="importance sampling"):
        Simulator(bank, design).run_cohorts(None, [Cohort(grid, 2, 0, known=np.zeros((2, 1), int))])
