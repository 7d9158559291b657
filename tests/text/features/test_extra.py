import pytest
from text_samples import generated_items

from itemcast.errors import ItemcastError
from itemcast.text.features.extra import select_columns
from itemcast.text.items import read_items

FILE = read_items(generated_items(3).assign(WC=1, Clout=2, t_one=3, t_two=4, b=5, Passage=6))


@pytest.mark.parametrize(
    ("selector", "columns"),
    [("wc", ("WC",)), ("WC:t_one", ("WC", "Clout", "t_one")), ("T_*", ("t_one", "t_two"))],
)
def test_a_name_a_range_or_a_pattern(selector, columns):
    assert select_columns(FILE, selector, []) == columns


@pytest.mark.parametrize("selector", ["*", "WC:b", "ItemNum", "Difficulty", "Passage"])
def test_columns_that_give_the_answer_away_are_refused(selector):
    with pytest.raises(ItemcastError, match="can't be a feature"):
        select_columns(FILE, selector, ["passage"])


def test_a_pattern_must_match():
    with pytest.raises(ItemcastError, match="no column that matches liwc_"):
        select_columns(FILE, "liwc_*", [])
