import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from bank_text import EXAMPLES, assert_refused, assert_same_items, bank_from
from hypothesis import given
from hypothesis import strategies as st

from itemcast.bank.read import read_bank
from itemcast.errors import ItemcastError

FORMATS = EXAMPLES / "formats"
THREE_ITEMS = "id,a,b / 01,1,-1 / 02,1,0 / 03,1,1"


@pytest.mark.parametrize(
    ("name", "ids"),
    [
        ("catr.txt", "Q5 Q6 Q7 Q8"),
        ("catr_graded.csv", "Q1 Q3"),
        ("flexmirt-prm.txt", "Q1 Q3 Q5 Q7"),
        ("mirt_irtpars.csv", "Q5 Q6 Q7 Q8"),
        ("mirt_slope_intercept.csv", "Q1 Q2 Q3 Q4 Q5 Q6"),
        ("testdesign_pool.csv", "Q1 Q2 Q3 Q4 Q5 Q7 Q8"),
    ],
)
def test_every_example_format_holds_the_plain_table_s_items(name, ids):
    plain = read_bank(FORMATS / "plain.csv", 1)
    rows = np.array([plain.ids.index(item) for item in ids.split()])
    assert_same_items(read_bank(FORMATS / name, 1), plain.take(rows))


@pytest.mark.parametrize(
    ("name", "scale", "models"),
    [
        ("catr_tcals.txt", 1, [85]),
        ("flexmirt_3pl-prm.txt", None, [12]),
        ("flexmirt_sample-prm.txt", None, [50, 5]),
        ("naep_math8.csv", 1.7, [442]),
        ("naep_pool_test1.csv", 1.7, [360]),
        ("naep_pool_test2.csv", 1.7, [360]),
        ("naep_pool_training.csv", 1.7, [360]),
        ("testdesign_itempool_bayes_320.csv", None, [320]),
        ("testdesign_itempool_reading_303.csv", None, [270, 0, 33]),
    ],
)
def test_real_banks_open_unchanged(shared, name, scale, models):
    assert np.bincount(read_bank(shared / "banks" / name, scale).models).tolist() == models


@given(
    columns=st.permutations(["id", "a", "b", "c", "content"]),
    case=st.sampled_from([str.lower, str.upper, str.title]),
    marks=st.sampled_from([",.", ";,", ";.", "\t,", "\t."]),
    top=st.sampled_from(["", "\ufeff", "Item bank, spring\n\n"]),
    line_end=st.sampled_from(["\n", "\r\n", "\n\n"]),
)
def test_any_way_of_saving_gives_the_same_bank(columns, case, marks, top, line_end):
    frame = pd.DataFrame(
        {"id": ["0042", "7"], "a": [1.234, 2], "b": [-0.5, 1], "c": [0.2, 0], "content": ["x", "y"]}
    )
    saved = frame[columns].rename(columns=case)
    text = saved.to_csv(index=False, sep=marks[0], decimal=marks[1], lineterminator=line_end)
    bank = bank_from(top + text)
    assert bank.ids == ("0042", "7")
    assert [*bank.a, *bank.b, *bank.c] == [1.234, 2, -0.5, 1, 0.2, 0]
    assert bank.labels == {"content": ("x", "y")}


@pytest.mark.parametrize("name", ["plain.csv", "mirt_slope_intercept.csv", "testdesign_pool.csv"])
def test_a_frame_or_a_workbook_gives_the_file_s_bank(tmp_path, name):
    frame = pd.read_csv(FORMATS / name)
    frame.to_excel(tmp_path / "bank.xlsx", index=False)
    expected = read_bank(FORMATS / name, 1)
    for source in (frame, tmp_path / "bank.xlsx"):
        bank = read_bank(source, 1)
        assert bank.ids == expected.ids
        assert_same_items(bank, expected)


@pytest.mark.parametrize("text", ["a,b / 1,0", "a,b,c,d / 1,0,0,1", "a,b,g / 1,0,0.2"])
def test_a_plain_table_needs_its_scale(text):
    assert_refused(text, {"scale": 1.7}, scale=None)
    assert bank_from(text, 1.7).slope == [1.7]


@pytest.mark.parametrize(
    "text", ["a1,d / 1,0", "a,b,g,u / 1,0,0,1", "ID,MODEL,PAR1 / x,1PL,0", "1,x,1,1,2,2,0,1"]
)
def test_other_formats_fix_the_scale_and_refuse_another(text):
    assert bank_from(text, None).scale == 1
    assert_refused(text, {"columns": {"scale": "none"}, "scale": 1.7}, scale=1.7)


def test_excluded_items_leave_and_are_not_checked():
    bank = bank_from("id,a,b,area / x,1,0,p / y,-1,,q / z,2,1,r", exclude=["y"])
    assert (bank.ids, bank.a.tolist(), bank.labels) == (("x", "z"), [1, 2], {"area": ("p", "r")})


def test_items_without_ids_keep_their_row_numbers_when_others_leave():
    bank = bank_from("a,b / 1,0 / 2,0 / 3,0", exclude=["2"])
    assert (bank.ids, bank.has_ids) == (("1", "3"), False)


def test_a_wrong_exclusion_is_refused():
    assert assert_refused(THREE_ITEMS, "02 is not 2", exclude=["2"]).items == ("2",)
    with pytest.raises(ItemcastError, match="every item"):
        bank_from(THREE_ITEMS, exclude=["01", "02", "03"])


def test_attributes_are_matched_by_id():
    attributes = pd.DataFrame({"ID": ["03", "99", "01", "02"], "Area": ["r", "s", "p", "e\u0301"]})
    assert bank_from(THREE_ITEMS, attributes=attributes).labels == {"area": ("p", "é", "r")}


@pytest.mark.parametrize(
    ("bank", "attributes", "message"),
    [
        (THREE_ITEMS, {"id": ["01", "02"]}, "no row for item 03"),
        (THREE_ITEMS, {"id": ["01", "01"]}, "01 is repeated"),
        (THREE_ITEMS, {"area": ["p"]}, "no column called id"),
        ("a,b / 1,0", {"id": ["1"]}, "has no ids"),
    ],
)
def test_attributes_that_do_not_match_are_refused(bank, attributes, message):
    with pytest.raises(ItemcastError, match=message):
        bank_from(bank, attributes=pd.DataFrame(attributes))


@pytest.mark.slow
def test_the_limit_is_fifty_thousand_items():
    assert len(bank_from("a,b" + " / 1,0" * 50_000)) == 50_000
    assert_refused("a,b" + " / 1,0" * 50_001, "more than 50,000")


@given(st.data())
def test_a_damaged_file_gives_a_bank_or_a_message_and_never_a_crash(data):
    text = data.draw(st.sampled_from(sorted(FORMATS.iterdir()))).read_text()
    start = data.draw(st.integers(0, len(text)))
    end = start + data.draw(st.integers(0, 20))
    damaged = text[:start] + data.draw(st.text(',\t\n"-.019eab', max_size=4)) + text[end:]
    try:
        bank = bank_from(damaged)
    except ItemcastError as error:
        assert "bank.csv" in str(error)
    else:
        assert np.isfinite([bank.a, bank.b, bank.c, bank.d]).all()


@pytest.mark.slow
def test_readers_import_nothing_heavy():
    script = "import sys, itemcast.kfile.table; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"numba", "scipy", "matplotlib", "openpyxl"} & set(modules)
