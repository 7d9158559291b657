"""HiGHS's model, conflicts, forced items and the least cap, against trying every set of items."""

import numpy as np
import pytest
from every_test import every_test
from hypothesis import given, settings
from hypothesis import strategies as st
from made_up_blueprints import row
from scipy.optimize import linprog

from itemcast.blueprint.conflicts import Infeasible, require_feasible
from itemcast.blueprint.forced import find_forced, least_cap
from itemcast.blueprint.highs import HighsModel

ROWS = [
    row("Number", "DOK == 1", 1, 2),
    row("Number", "DOK == 3", 2),
    row("Number", "DOK", 1, 2),
    row("Number", "STID", 0, 1),
    row("Number", "ANCHOR == TRUE", None, 1),
    row("Number", "Per Passage", 2, 2),
    row("Number", "", 2, 2, "Passage"),
    row("Number", "", 0, 1, "Passage"),
    row("Sum", "WORDS", 125, 135),
    row("Sum", "WORDS", 161, 169),
    row("Sum", "WORDS, DOK >= 2", 100),
    row("Sum", "B", -1, 0),
    row("Mean", "WORDS", 40, 45),
    row("Mean", "WORDS[DOK == 1]", 10, 20),
    row("Mean", "LINES", 6, 8, "Passage"),
    row("Enemy", "WORDS <= 30"),
    row("Enemy", "ID in ['i4', 'i7']"),
    row("Enemy", "LINES > 0", what="Passage"),
    row("Include", "ID == 'i4'"),
    row("Include", "STID == 'p'", what="Passage"),
    row("Exclude", "WORDS >= 70"),
    row("Exclude", "STID == 'q'", what="Passage"),
    row("AllOrNone", "ID in ['i4', 'i7']"),
    row("AllOrNone", "DOK == 1"),
    row("AllOrNone", "LINES > 0", what="Passage"),
]
STIMULI = [{"STID": "p", "LINES": 5}, {"STID": "q", "LINES": 9}]


def without_each(rows):
    return [[other for other in rows if other is not each] for each in rows]


@pytest.mark.slow
@settings(max_examples=150)
@given(
    st.lists(st.sampled_from(ROWS), max_size=5),
    st.sampled_from([(3, 3), (4, 4), (2, 5)]),
    st.integers(0, 1000),
)
def test_every_answer_is_that_of_trying_every_test(small, rows, length, seed):
    blueprint = small(*rows, length=length, feasible=False, stimuli=STIMULI)
    tests = every_test(blueprint)
    objective = np.random.default_rng(seed).normal(size=blueprint.variable_count)
    best = HighsModel(blueprint).best_test(objective)
    if not len(tests):
        assert best is None
        with pytest.raises(Infeasible) as raised:
            require_feasible(blueprint)
        named = raised.value.constraints
        assert not len(every_test(blueprint, named))
        assert all(len(every_test(blueprint, fewer)) for fewer in without_each(named))
        assert all(str(each) in str(raised.value) for each in named)
        return
    assert best.tolist() == tests[(tests @ objective).argmax()].tolist()

    forced = find_forced(blueprint)
    assert [each.variable for each in forced] == np.flatnonzero(tests.all(axis=0)).tolist()
    for each in forced:
        assert every_test(blueprint, each.because)[:, each.variable].all()
        for fewer in without_each(each.because):
            assert not every_test(blueprint, fewer)[:, each.variable].all()
    assert (
        least_cap(blueprint, tests.all(axis=0)).cap
        <= best_mixture(tests[:, ~tests.all(axis=0)]) + 1e-9
    )


def best_mixture(tests):
    """The lowest highest rate that any mixture of these tests has."""
    count, width = tests.shape
    rates = np.hstack([tests.T, -np.ones((width, 1))])
    return linprog([0] * count + [1], rates, np.zeros(width), [[1] * count + [0]], [1]).fun
