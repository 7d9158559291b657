import numpy as np
import pytest
from made_up_blueprints import row

from itemcast.blueprint import check
from itemcast.blueprint.check import Checker

STIMULI = [{"STID": "p", "LINES": 9}, {"STID": "q", "LINES": 5}]
TESTS = np.array([[0, 1, 6, -1], [3, 5, 0, 7], [7, 6, -1, -1], [2, 4, 1, 1]])
NONE = np.nan


@pytest.mark.parametrize(
    ("stated", "least", "most", "broken"),
    [
        (row("Number", "DOK == 1", 1, 1), [2, 2, 1, 0], None, [1, 1, 0, 1]),
        (row("Number", "DOK", 1, 2), [0, 1, 0, 0], [2, 2, 1, 3], [1, 0, 1, 1]),
        (row("Number", "", 1, 1, "Passage"), [1, 2, 0, 2], None, [0, 1, 1, 1]),
        (row("Number", "Per Passage", 2, 2), [2, 1, NONE, 1], [2, 2, NONE, 3], [0, 1, 0, 1]),
        (row("Sum", "WORDS", 120, 150), [100, 190, 150, 120], None, [1, 1, 0, 0]),
        (row("Mean", "WORDS", 30, 50), [100 / 3, 47.5, 75, 30], None, [0, 0, 1, 0]),
        (row("Mean", "WORDS, DOK == 1", 15), [80 / 3, 12.5, 35, 0], None, [0, 1, 0, 1]),
        (row("Mean", "LINES", 6, 8, "Passage"), [9, 7, NONE, 7], None, [1, 0, 0, 0]),
        (row("Enemy", "WORDS >= 70"), [1, 1, 2, 0], None, [0, 0, 1, 0]),
        (row("Include", "WORDS >= 70"), [1, 1, 2, 0], None, [1, 1, 0, 1]),
        (row("Exclude", "WORDS >= 70"), [1, 1, 2, 0], None, [1, 1, 1, 0]),
        (row("AllOrNone", "WORDS >= 70"), [1, 1, 2, 0], None, [1, 1, 0, 0]),
        (row("Order", "DOK"), [0, 0, 1, 0], None, [0, 0, 1, 0]),
        (row("Order", "LINES", what="Passage"), [0, 0, 0, 1], None, [0, 0, 0, 1]),
    ],
)
def test_each_kind_of_row(small, stated, least, most, broken):
    found = Checker(small(stated, feasible=False, stimuli=STIMULI)).values(TESTS)
    np.testing.assert_allclose(found.least[:, 1], least)
    np.testing.assert_allclose(found.most[:, 1], most or least)
    assert found.broken[:, 1].tolist() == broken


def test_length_passages_kept_together_and_repeats(small):
    found = Checker(small(length=(3, 4), stimuli=STIMULI)).values(TESTS)
    assert found.least.T.tolist() == [[3, 4, 2, 4], [0, 0, 0, 1], [0, 0, 0, 1]]
    assert found.broken.T.tolist() == [[0, 0, 1, 0], [0, 0, 0, 1], [0, 0, 0, 1]]


def test_a_stand_alone_item_can_split_a_passage_and_order_holds_within_one(small):
    checker = Checker(small(row("Order", "DOK"), stimuli=STIMULI))
    found = checker.values(np.array([[0, 6, 1], [1, 0, 6]]))
    assert found.broken[:, 1:3].tolist() == [[False, True], [True, False]]


def test_totals_are_the_same_in_any_batches(small, monkeypatch):
    rows = row("Number", "DOK == 1", 0, 2), row("Sum", "WORDS", 99, 170)
    checker = Checker(small(*rows, length=(2, 4)))
    whole = checker.compliance(TESTS)
    assert (whole.tests, whole.violations) == (4, 2)
    table = whole.table().set_index("id")
    assert table.loc["C1", "least":].tolist() == [0, 2, 0, 0.5]
    assert table.loc["C2", "least":].tolist() == [100, 190, 1, 0.25]
    monkeypatch.setattr(check, "CELLS_AT_ONCE", 1)
    in_parts = checker.compliance(TESTS[:3]) + checker.compliance(TESTS[3:])
    assert in_parts.table().equals(whole.table())
