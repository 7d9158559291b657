"""The column Passage, from the file to the folds and the predictions."""

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from text_samples import generated_items

from itemcast.text.api import fit, predict
from itemcast.text.dataset import read_dataset
from itemcast.text.items import read_items
from itemcast.text.settings import TextSettings

PASSAGE = "A fox saw some grapes. It could not reach them"


def read_one(passage, stem="It left. Why?"):
    return read_items(generated_items(1).assign(passage=passage, ItemStem_Text=stem)).items[0]


def test_the_passage_opens_the_scenario_and_is_never_the_question():
    assert read_one(PASSAGE).scenario == f"{PASSAGE} It left."
    item = read_one(PASSAGE, "Why?")
    assert (item.scenario, item.question) == (PASSAGE, "Why?")
    assert item.text.startswith(f"{PASSAGE} Why?\n")


def test_a_passage_that_the_stem_repeats_is_read_once():
    assert read_one(PASSAGE, f"{PASSAGE}. Why?").scenario == f"{PASSAGE}."


@pytest.mark.parametrize(
    ("cell", "key"), [("P12", "p12"), ("Passage 12", "passage 12"), ("NA", ""), ("-", ""), ("", "")]
)
def test_a_name_is_not_read_and_a_blank_is_no_passage(cell, key):
    assert (read_one(cell).scenario, read_one(cell).passage_key) == ("It left.", key)


@settings(max_examples=10, deadline=None)
@given(st.permutations([*range(8)] * 3 + [None] * 6))
def test_items_that_share_a_passage_share_a_fold_however_it_was_typed(numbers):
    spellings = ["The fox's tale, part {}.", "the fox’s tale,\r\npart {}"]
    passages = ["" if n is None else spellings[row % 2].format(n) for row, n in enumerate(numbers)]
    dataset = read_dataset(generated_items(30).assign(Passage=passages), None, TextSettings())
    assert len(set(dataset.groups)) == 8 + 6
    for train, held_out in dataset.splits:
        assert {numbers[row] for row in train} & {numbers[row] for row in held_out} <= {None}


def test_notes_tell_of_merged_cells_and_of_test_items_on_a_known_passage():
    passages = [f"{PASSAGE} {row}" if row % 3 == 0 else "" for row in range(30)]
    training = generated_items(30).assign(Passage=passages)
    test = generated_items(30, seed=1).assign(Passage=passages)
    notes = "\n".join(read_dataset(training, test, TextSettings()).notes)
    assert "No two items share a Passage, and 20 have none" in notes
    assert "10 of the test items share a Passage" in notes


def test_a_passage_counts_as_if_it_opened_the_stem(tiny_encoder):
    apart = generated_items(30)
    apart["Passage"] = apart["ItemStem_Text"].str.replace("?", " river stone.")
    apart["ItemStem_Text"] = "Which?"
    joined = apart.assign(ItemStem_Text=apart["Passage"] + " Which?").drop(columns="Passage")
    options = {"encoder": tiny_encoder, "models": "ridge", "folds": 2, "threads": 1}
    model = fit(apart, targets="Response_Time", **options).model

    predicted = predict(model, apart).table
    pd.testing.assert_frame_equal(predicted, predict(model, joined).table)
    assert predicted["Response_Time"].corr(apart["Response_Time"]) > 0.9
    assert "fitted with passages" in predict(model, joined).notes[0]


def test_a_model_fitted_without_passages_leaves_them_out_and_says_so(planted_fit):
    items = generated_items(2)
    given = predict(planted_fit.model, items.assign(Passage=PASSAGE))
    pd.testing.assert_frame_equal(given.table, predict(planted_fit.model, items).table)
    assert "fitted without passages" in given.notes[0]
