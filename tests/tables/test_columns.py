import numpy as np
import pandas as pd
import pytest

from itemcast.errors import ItemcastError
from itemcast.messages import list_some
from itemcast.tables import find_column, read_numbers


def numbers(*cells, **options):
    return read_numbers(pd.DataFrame({"b": cells}), "b", "bank.csv", "xyz", **options)


def test_numbers_as_people_type_them():
    assert numbers("-1,5", "−2", "1,234").tolist() == [-1.5, -2, 1.234]
    assert numbers(".5", "+1E-2", "0,25").tolist() == [0.5, 0.01, 0.25]


def test_blanks_are_nan_only_when_allowed():
    assert np.isnan(numbers("", "NA", "NaN", allow_blank=True)).all()
    with pytest.raises(ItemcastError, match=r"bank\.csv, item y: b is blank"):
        numbers("1", "")


@pytest.mark.parametrize("cell", ["inf", "1e999", "1_0", "#DIV/0!", "1,234.5", "about 1"])
def test_other_text_is_refused_by_item_and_column(cell):
    with pytest.raises(ItemcastError, match=r"bank\.csv, item y: b is '") as caught:
        numbers("1", cell, allow_blank=True)
    assert caught.value.items == ("y",)


def test_a_comma_that_may_mark_thousands_is_refused():
    with pytest.raises(ItemcastError, match=r"item y: b is 1,234.*one decimal mark"):
        numbers("0.5", "1,234")


def test_columns_are_found_in_any_spelling_and_in_order_of_preference():
    table = pd.DataFrame(columns=["Item", "Item ID"])
    assert find_column(table, ["id", "item_id", "item"]) == "Item ID"
    assert find_column(table, ["k"]) is None


def test_a_list_for_a_message_is_one_short_line():
    assert list_some(["a\nb", "c", "d", "e"], most=2) == "a b, c and 2 more"
    assert len(list_some(["x" * 1000])) == 60
