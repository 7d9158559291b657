import numpy as np
import pytest
from text_samples import generated_items

from itemcast.errors import ItemcastError
from itemcast.text.dataset import read_dataset
from itemcast.text.settings import TextSettings


def read(items, test=None, **settings):
    return read_dataset(items, test, TextSettings(**settings))


def test_blank_targets_are_counted_and_left_out_for_that_target_alone():
    items = generated_items(40).assign(b=[None] * 5 + list(range(35)))
    dataset = read(items)
    assert dataset.targets == ("Difficulty", "Response_Time", "b")
    assert [len(dataset.known(np.arange(40), target)) for target in range(3)] == [40, 40, 35]
    assert "b is blank in 5 of 40 rows" in dataset.notes[0]


def test_an_empty_usual_target_is_skipped_unless_it_was_asked_for():
    items = generated_items(40).assign(Response_Time=None)
    assert read(items).targets == ("Difficulty",)
    with pytest.raises(ItemcastError, match="Response_Time is known for 0 items"):
        read(items, targets=["Difficulty", "Response_Time"])


def test_a_non_numeric_target_names_its_item():
    items = generated_items(40).astype(object)
    items.loc[12, "Difficulty"] = "hard"
    with pytest.raises(ItemcastError, match="item 0-12: Difficulty is 'hard'"):
        read(items)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"targets": "Speed"}, "no column Speed"),
        ({"targets": "ItemNum"}, "can't be a target"),
        ({"group": "Passage"}, "no column Passage"),
    ],
)
def test_impossible_requests_are_explained(settings, cause):
    with pytest.raises(ItemcastError, match=cause):
        read(generated_items(40), **settings)


@pytest.mark.parametrize(
    ("dropped", "settings", "named"),
    [
        ([], {"group": "EXAM"}, ("folds", "group")),
        ([], {"group": "EXAM", "folds": 2}, ("group",)),
        (["Difficulty", "Response_Time", "b"], {}, ("targets",)),
    ],
)
def test_an_error_names_the_settings_that_would_settle_it(dropped, settings, named):
    with pytest.raises(ItemcastError) as caught:
        read(generated_items(40).drop(columns=dropped, errors="ignore"), **settings)
    assert caught.value.settings == named


def test_test_items_are_in_no_fold_and_need_no_targets():
    items = generated_items(40)
    dataset = read(items, items.head(3).drop(columns=["Difficulty", "Response_Time"]))
    assert max(np.concatenate([np.concatenate(fold) for fold in dataset.splits[:-1]])) == 39
    assert dataset.splits[-1].held_out.tolist() == [40, 41, 42]
    assert "3 of the test items are also training items" in dataset.notes[0]


def test_test_items_keep_their_groups_and_one_shared_with_training_is_noted():
    items = generated_items(40).assign(Passage=np.arange(40) // 2)
    test = generated_items(24, seed=1).assign(Passage=19 + np.arange(24) // 2)
    dataset = read(items, test, group="passage")
    assert len(set(dataset.groups[40:])) == 12
    assert dataset.notes == (
        "2 of the test items share a passage with training items, which flatters their score.",
    )


def test_a_target_that_the_test_items_lack_is_noted():
    test = generated_items(10, seed=1).rename(columns={"Difficulty": "Diff"})
    (note,) = read(generated_items(40), test).notes
    assert note.startswith("Difficulty is not scored")
    assert note.endswith("it has 0.")


def test_a_target_too_large_to_square_names_its_item():
    items = generated_items(40)
    items.loc[3, "Difficulty"] = -1e200
    with pytest.raises(ItemcastError, match=r"item 0-3: Difficulty is -1e\+200"):
        read(items)
