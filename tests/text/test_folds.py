import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import GroupKFold, KFold
from text_samples import item

from itemcast.text.folds import group_rows, make_folds

ITEMS = [item(f"Question {number}") for number in range(40)]


def held_out(folds):
    return [rows.tolist() for _, rows in folds]


def test_ungrouped_folds_are_the_papers():
    folds = make_folds(group_rows(ITEMS, [""] * 40), 10, 15012024)
    assert held_out(folds) == held_out(KFold(10, shuffle=True, random_state=15012024).split(ITEMS))


@given(st.permutations([f"G{number % 17}" for number in range(40)]))
def test_grouped_folds_are_scikit_learns_for_the_labels(labels):
    expected = GroupKFold(5, shuffle=True, random_state=3).split(ITEMS, groups=labels)
    assert held_out(make_folds(group_rows(ITEMS, labels), 5, 3)) == held_out(expected)


def test_a_repeated_item_joins_its_groups_and_blank_labels_join_nothing():
    items = [item("One", "ab"), item("one", "ba"), item("Two"), item("Three"), item("Four")]
    groups = group_rows(items, ["x", "y", "y", "", ""])
    assert groups[0] == groups[1] == groups[2]
    assert len(np.unique(groups)) == 3
