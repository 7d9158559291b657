import pandas as pd
import pytest
from text_samples import EXAMPLES, item

from itemcast.errors import ItemcastError
from itemcast.text.items import label_key, read_items


@pytest.fixture
def table():
    return pd.read_csv(EXAMPLES / "items.csv", dtype=str, keep_default_na=False)


def test_options_and_keys_are_read_as_written():
    items = read_items(EXAMPLES / "items.csv").items
    assert items[7].options == ("0.33", "40", "80", "1200", "3")
    assert (items[7].key, items[7].distractors) == ("3", ("0.33", "40", "80", "1200"))
    assert items[9].options[0] == "None"


def test_a_workbook_and_a_loosely_typed_file_give_the_same_items(table, tmp_path):
    expected = read_items(table).items
    table.to_excel(tmp_path / "items.xlsx", index=False)
    assert read_items(tmp_path / "items.xlsx").items == expected

    table["Answer_Key"] = "(" + table["Answer_Key"].str.lower() + ")"
    table["ItemStem_Text"] = table["ItemStem_Text"].str.replace(". ", ".\r\n") + "\0"
    table.columns = table.columns.str.lower().str.replace("__", " ")
    (tmp_path / "items.csv").write_text("My items\n\n" + table.to_csv(sep=";", index=False))
    assert read_items(tmp_path / "items.csv").items == expected


def test_ten_options_with_a_gap(table):
    table.loc[0, [f"Answer__{letter}" for letter in "EFGHIJ"]] = ["e", "", "g", "h", "i", "j"]
    table.loc[0, ["Answer_Key", "Answer_Text"]] = ["J", "j"]
    first = read_items(table).items[0]
    assert (len(first.options), first.key_place, first.key) == (9, 8, "j")


@pytest.mark.parametrize(
    ("column", "cell", "cause"),
    [
        ("Answer_Key", "F", "names no option"),
        ("Answer_Key", "", "names no option"),
        ("Answer_Key", "AB", "names no option"),
        ("Answer_Key", "A", "repeats another option"),
        ("ItemStem_Text", " ", "blank"),
        ("ItemStem_Text", "word " * 10_001, "the limit"),
        ("Answer__K", "an eleventh", "2 to 10 options"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_item_is_named(table, column, cell, cause):
    table.loc[2, column] = cell
    with pytest.raises(ItemcastError, match=f"item M03: .*{cause}"):
        read_items(table)


@pytest.mark.parametrize("column", ["ItemStem_Text", "Answer_Key", "Answer__A"])
def test_a_missing_column_is_named(table, column):
    with pytest.raises(ItemcastError, match=f"no column {column}, for .* item M01"):
        read_items(table.drop(columns=column))


@pytest.mark.parametrize(
    ("scenario", "question"),
    [
        ("", "Why?"),
        ("A man has a fever. It is 39.5 degrees.", "What is the cause?"),
        ("It rained.", "Why did Dr. J. Smith leave the U.S. Army?"),
        ('She said, "Go."', "What did she mean?"),
    ],
)
def test_the_question_is_the_last_sentence(scenario, question):
    split = item(f"{scenario} {question}".strip())
    assert (split.scenario, split.question) == (scenario, question)


@pytest.mark.parametrize("label", ["STEP 1", "Step_1", "step  1.", "ＳＴＥＰ １"])
def test_spellings_of_one_exam(label):
    assert label_key(label) == "step 1"


def test_the_keys_text_is_checked_whatever_its_case_unless_case_tells_options_apart(table):
    columns = ["Answer__A", "Answer__B", "Answer_Key", "Answer_Text"]
    table.loc[0, columns] = ["CO", "Co", "B", "Co"]
    assert read_items(table).items[0].key == "Co"
    for cells in (["CO", "Co", "B", "CO"], ["Iron", "Tin", "B", "iron."]):
        table.loc[0, columns] = cells
        with pytest.raises(ItemcastError, match="repeats another option"):
            read_items(table)
