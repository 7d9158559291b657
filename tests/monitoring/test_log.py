from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_up import three_parameter_bank

from itemcast import ItemcastError, read_bank
from itemcast.monitoring.log.counts import read_counts
from itemcast.monitoring.log.read import read_log
from itemcast.tables.long import LongTable

BANK = three_parameter_bank(5)
ROWS = [(2, 1, "i3", 1), (2, 2, "i0", 0), (2, 3, "i1", 1), (10, 1, "i4", 0), (10, 2, "i3", None)]
LOG = pd.DataFrame(ROWS, columns=["examinee", "position", "id", "response"])
CLEAN = "examinee,position,id,response\n2,1,i3,1\n2,2,i0,0\n2,3,i1,1\n10,1,i4,0\n10,2,i3,\n"


def contents(log):
    return [each.tolist() for each in (log.examinees, log.lengths, log.items, log.scores)]


def refusal(log, **options):
    with pytest.raises(ItemcastError) as caught:
        read_log(log, BANK, **options)
    return caught.value


EXPECTED = [["2", "10"], [3, 2], [3, 0, 1, 4, 3], [1, 0, 1, 0, -1]]


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8", **options):
        (tmp_path / "log.csv").write_bytes(text.encode(encoding))
        return read_log(tmp_path / "log.csv", BANK, **options)

    return read


@given(st.permutations(range(5)))
def test_rows_may_come_in_any_order(order):
    assert contents(read_log(LOG.iloc[order], BANK)) == EXPECTED


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        "Exported by Testing, Inc.\n\n" + CLEAN + "\n,,,\nTotal\n",
        CLEAN + CLEAN,
        CLEAN.replace("examinee,position,id,response", "Candidate ID,Seq,Item_ID,Correct"),
        CLEAN.replace("examinee,position,id,", "ID,order,item,"),
        CLEAN.replace(",1\n", ",TRUE\n").replace(",0\n", ",FALSE\n").replace(",\n", ",NA\n"),
        CLEAN.replace(",\n", ",-9\n"),
        CLEAN.replace(",\n", ",99\n"),
        CLEAN.replace(",1,", ",0,").replace(",2,", ",1,").replace(",3,", ",2,"),
        '"examinee" "position" "id" "response"\n'
        + "".join(f'"{n}" {e} {p} "{i}" {r}\n' for n, (e, p, i, r) in enumerate(ROWS)),
    ],
)
def test_a_log_as_people_export_it(read, text):
    log = read(text)
    assert contents(log) == EXPECTED
    assert log.intact.tolist() == [3, 2]


def test_other_containers(read, tmp_path):
    assert contents(read(CLEAN.replace(",", "\t"), "utf-16")) == EXPECTED
    LOG.to_excel(tmp_path / "log.xlsx", index=False)
    assert contents(read_log(tmp_path / "log.xlsx", BANK)) == EXPECTED
    assert contents(read_log(LOG.set_index(["examinee", "position"]), BANK)) == EXPECTED


def test_parts_of_a_long_log_are_joined(read, monkeypatch):
    def in_twos(table, places, max_rows, size=2, parts=LongTable.parts):
        return parts(table, places, max_rows, size)

    monkeypatch.setattr(LongTable, "parts", in_twos)
    assert contents(read(CLEAN)) == EXPECTED


def test_columns_can_be_named(read):
    text = CLEAN.replace("examinee,position,id,response", "Prüfling,Nr,Aufgabe,Punkte")
    with pytest.raises(ItemcastError, match="examinee=") as caught:
        read(text)
    assert caught.value.settings == ("log_columns",)
    assert (
        contents(read(text, columns="examinee=Prüfling,position=2,id=aufgabe,response=Punkte"))
        == EXPECTED
    )


def test_the_score_is_told_from_the_option_chosen():
    assert contents(read_log(LOG.assign(score=LOG["response"], response="B"), BANK)) == EXPECTED
    log = LOG.assign(score=1).rename(columns={"examinee": "Code"})
    offered = [each["log_columns"] for each in refusal(log, columns="examinee=Code").suggestions]
    scores = [read_log(log, BANK, columns).scores.tolist() for columns in offered]
    assert scores == [EXPECTED[-1], [1] * 5]


def test_a_column_called_scored_holds_scores_or_flags():
    renamed = LOG.rename(columns={"response": "scored"})
    assert contents(read_log(renamed, BANK)) == EXPECTED
    assert contents(read_log(renamed.assign(response=LOG["response"]), BANK)) == EXPECTED
    assert read_log(LOG.assign(scored=LOG["id"] != "i1"), BANK).lengths.tolist() == [2, 2]
    offered = [each["log_columns"] for each in refusal(renamed.assign(scored=1)).suggestions]
    logs = [read_log(renamed.assign(scored=1), BANK, columns) for columns in offered]
    assert [log.has_responses for log in logs] == [True, False]


def test_a_type_marks_pretest_rows_and_other_columns_are_listed():
    types = ["operational", "MC", "Field test", "", "operational"]
    found = read_log(LOG.assign(item_type=types, seconds=9), BANK)
    assert (found.set_aside, found.ignored_columns) == ({"marked as pretest": 1}, ("seconds",))


def test_a_start_is_an_estimate_unless_it_is_a_time():
    assert read_log(LOG.assign(start="-0,5"), BANK).priors["first_estimate"].tolist() == [-0.5] * 2
    assert read_log(LOG.assign(start="2026-01-02 09:30"), BANK).priors == {}


def test_what_is_set_aside_is_counted():
    extra = [(2, 1, "i3", 1), (10, 3, "new", 1), (10, 4, "i2", 1), (2, 4, "i2", 1), (7, 1, "", 0)]
    log = pd.concat([LOG, pd.DataFrame(extra, columns=LOG.columns)], ignore_index=True)
    found = read_log(log.assign(pretest=log.index == 8), BANK)
    assert found.set_aside == {
        "with no item": 1,
        "that repeat another": 1,
        "marked as pretest": 1,
        "with an id that the bank lacks": 1,
    }
    assert (found.lengths.tolist(), found.intact.tolist()) == ([3, 3], [3, 2])


@pytest.mark.parametrize(
    ("log", "fact", "settings"),
    [
        (LOG.assign(response=LOG["response"] + 1), "column response", ("log_columns",)),
        (LOG.assign(response="A"), "column response", ("log_columns",)),
        (LOG.assign(examinee=1).sort_values("position"), "sitting=", ("log_columns",)),
        (LOG.assign(examinee=None), "column examinee", ()),
        (LOG.assign(position=1.5), "1.5", ()),
        (LOG.assign(first_estimate=500), "column first_estimate", ("reporting_scale",)),
        (LOG.assign(start="(1.25)"), "(1.25)", ()),
        (LOG.assign(id=None), "column id", ()),
        (LOG.head(0), "no rows", ()),
    ],
)
def test_a_log_that_may_be_misread_is_refused(log, fact, settings):
    error = refusal(log)
    assert fact in str(error)
    assert set(settings) <= set(error.settings)


def test_a_log_of_another_bank_is_refused_with_its_ids():
    error = refusal(LOG.assign(id=LOG["id"].str.upper()))
    assert error.items == ("I0", "I1", "I3", "I4")
    assert "i0" in str(error)


def test_dates_that_can_t_be_read_can_be_left_out():
    (offered,) = refusal(log := LOG.assign(date="soon")).suggestions
    assert read_log(log, BANK, offered["log_columns"]).dates is None


def test_ambiguous_dates_are_refused_with_both_formats():
    log = LOG.assign(date="01/02/2026")
    days = [read_log(log, BANK, **offered).day(0) for offered in refusal(log).suggestions]
    assert days == ["2026-02-01", "2026-01-02"]


@pytest.mark.parametrize(
    ("early", "late", "form"),
    [
        ("2026-01-02", "2026-03-20 23:10", None),
        ("2026-01-02T09:00:00+01:00", "2026-03-20T09:00:00+02:00", None),
        ("02/01/2026", "20/03/2026", None),
        ("1/2/2026 9:05", "3/20/2026 14:00", None),
        ("1/2/26", "3/20/26", None),
        ("2 Jan 2026", "20 Mar 2026", None),
        ("02.01.2026", "20.03.2026", "%d.%m.%Y"),
        (20260102, 20260320, None),
        (46024, 46101, None),
        (pd.Timestamp("2026-01-02"), pd.Timestamp("2026-03-20"), None),
    ],
)
def test_dates_order_the_tests_and_set_a_window(early, late, form):
    log = LOG.assign(date=[late] * 3 + [early] * 2)
    whole = read_log(log, BANK, date_format=form)
    assert whole.examinees.tolist() == ["10", "2"]
    assert whole.dates.astype("datetime64[D]").astype(str).tolist() == ["2026-01-02", "2026-03-20"]
    window = read_log(log, BANK, since="2026-03-20", date_format=form)
    assert contents(window) == [["2"], [3], [3, 0, 1], [1, 0, 1]]
    assert window.set_aside == {"before the window, or undated": 2}


def test_recent_periods_halve_the_log_but_split_no_date():
    log = pd.DataFrame({"examinee": range(80), "id": "i0"})
    daily = np.datetime64("2026-01-01") + np.arange(80)
    assert read_log(log.assign(date=daily), BANK).recent_periods == [40, 60, 70]
    assert read_log(log.assign(date=daily.astype("datetime64[M]")), BANK).recent_periods == [31, 59]
    assert read_log(log.assign(date="2026-01-01"), BANK).recent_periods == []


def test_a_window_needs_dates_and_tests():
    dated = LOG.assign(date="2025-01-01")
    assert refusal(LOG, since="2026-01-01").settings == ("since", "log_columns")
    assert refusal(dated, since="2026-01-01").settings == ("since",)
    assert refusal(dated, since="01/02/2024").settings == ("since",)


def test_counts_as_people_type_them():
    table = pd.DataFrame({"Item": ["i1", "i4", "i0", "old"], "N": ["1,200", "1 500", "30.0", "7"]})
    counts = read_counts(table, 2000, BANK)
    np.testing.assert_array_equal(counts.given, [30, 1200, 0, 0, 1500])
    assert counts.set_aside == {"with an id that the bank lacks": 1}


@pytest.mark.parametrize(("count", "examinees"), [("0.200", 500), (-1, 500), (501, 500), (5, None)])
def test_counts_that_are_none_are_refused(count, examinees):
    with pytest.raises(ItemcastError) as caught:
        read_counts(pd.DataFrame({"id": ["i0"], "count": [count]}), examinees, BANK)
    at_fault = (("i0",), ()) if examinees else ((), ("counts", "examinees"))
    assert (caught.value.items, caught.value.settings) == at_fault


FAULTS = Path(__file__).parents[1] / "faults"


def test_scores_under_an_unknown_name_are_asked_about():
    log, bank = FAULTS / "log-fraction.csv", read_bank(FAULTS / "logs.bank.csv", 1)
    with pytest.raises(ItemcastError) as caught:
        read_log(log, bank)
    named, unread = (each["log_columns"] for each in caught.value.suggestions)
    assert read_log(log, bank, named).scores.tolist()[:6] == [0, 0, 1, 0, 0, 1]
    assert read_log(log, bank, unread).ignored_columns == ("fraction",)


def test_positions_under_an_unknown_name_are_asked_about():
    log = LOG.rename(columns={"position": "slot"})
    named = refusal(log).suggestions[0]["log_columns"]
    assert contents(read_log(log, BANK, columns=named)) == EXPECTED


@pytest.mark.parametrize(
    ("role", "values"),
    [
        ("response", [2, 1, 2, 2, 1]),
        ("response", [100, 0, 100, 0, 0]),
        ("position", [3, 4, 5, 3, 4]),
    ],
)
def test_a_column_under_another_coding_is_asked_about_too(role, values):
    assert refusal(LOG.drop(columns=role).assign(column_x=values)).settings == ("log_columns",)


def test_columns_that_are_neither_positions_nor_scores_raise_no_question():
    others = {"female": [1, 1, 1, 0, 0], "area": [1, 0, 0, 0, 1], "seconds": [31, 8, 12, 40, 9]}
    log = LOG[["examinee", "id"]].assign(row=range(1, 6), **others)
    assert read_log(log, BANK).ignored_columns == ("row", *others)


@pytest.mark.parametrize("columns", [None, "examinee=ID", "examinee=ID,id=L1"])
def test_a_wide_log_is_called_wide(columns):
    with pytest.raises(ItemcastError, match="is a wide table") as caught:
        read_log(FAULTS / "log-wide.csv", read_bank(FAULTS / "logs.bank.csv", 1), columns)
    assert caught.value.settings == ()


def test_a_log_with_a_column_for_each_position_is_called_wide():
    log = pd.DataFrame([[1, "i0", "i1", "i2"]], columns=["examinee", "item1", "item2", "item3"])
    assert "is a wide table" in str(refusal(log))
