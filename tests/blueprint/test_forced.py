import numpy as np
import pytest
from made_up_blueprints import row
from testdesign_examples import read_example

from itemcast.blueprint.build import build_blueprint
from itemcast.blueprint.forced import find_forced, least_cap


def ids(constraints):
    return [each.id for each in constraints]


@pytest.mark.slow
def test_science_includes_two_items_and_implies_a_third(shared):
    forced = find_forced(build_blueprint(*read_example(shared, "science")))
    # At most 4 of standard 3, yet 3 and 2 of its objectives: one item must count outside it.
    assert {each.id: ids(each.because) for each in forced} == {
        "SC00003": ["C34"],
        "SC00004": ["C34"],
        "SC00421": ["C7", "C18", "C19"],
    }


def test_an_included_item_forces_its_passage(small):
    forced = find_forced(small(row("Include", "ID == 'i4'"), row("Number", "Per Set", 1, 3)))
    assert [(each.id, each.is_passage, ids(each.because)) for each in forced] == [
        ("i4", False, ["C1"]),
        ("q", True, ["C1"]),
    ]


@pytest.mark.parametrize(
    ("rows", "cap", "because"),
    [
        ([], 3 / 8, ["L"]),
        ([row("Number", "DOK == 1", 2, 3), row("Number", "DOK == 2", 0, 2)], 2 / 3, ["C1"]),
        ([row("Include", "ID == 'i0'")], 2 / 7, ["L"]),
        ([row("Exclude", "DOK == 1")], 3 / 5, ["L", "C1"]),
        ([row("Number", "", 1, 2, "Passage")], 1 / 2, ["C1"]),
        ([row("Include", "DOK == 1")], 0, []),
    ],
)
def test_the_least_cap_and_its_cause(small, rows, cap, because):
    blueprint = small(*rows)
    least = least_cap(
        blueprint,
        np.isin(
            range(blueprint.variable_count), [each.variable for each in find_forced(blueprint)]
        ),
    )
    assert (least.cap, ids(least.because)) == (pytest.approx(cap), because)
