import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from itemcast.tables import read_numbers, read_table, table_text, write_table


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-A1", "@SUM(A1)", "-1+1"])
def test_a_formula_is_written_as_text(text):
    assert table_text(pd.DataFrame({text: [text]})) == f"'{text}\n'{text}\n"


@pytest.mark.parametrize("text", ["0042", "NA", "-5", "1e3", "a=b", "'quoted'"])
def test_ordinary_ids_are_written_as_typed(text):
    assert table_text(pd.DataFrame({"id": [text], "b": [-0.5]})) == f"id,b\n{text},-0.5\n"


def test_a_carriage_return_cannot_start_a_row():
    assert table_text(pd.DataFrame({"id": ["x\r=1+1"]})) == 'id\n"x\n=1+1"\n'


ids = st.text('=+-@"01aé,;|\t\n ', min_size=1).filter(lambda text: text == text.strip())


@given(st.lists(st.tuples(ids, st.floats(allow_nan=False, allow_infinity=False)), min_size=1))
def test_any_ids_and_numbers_come_back_exactly(tmp_path_factory, rows):
    path = tmp_path_factory.mktemp("tables") / "table.csv"
    write_table(pd.DataFrame(rows, columns=["id", "k"]), path)
    table = read_table(path, ["id", "k"])
    assert list(zip(table["id"], read_numbers(table, "k", "table"), strict=True)) == rows
