from functools import partial

import pytest
from bank_text import assert_refused, bank_from, bank_of, follow
from hypothesis import given
from hypothesis import strategies as st

from itemcast.messages import settings_in

BOOKLETS = {
    "place": [1, 2, 3, 1, 2, 3],
    "question": [71, 72, 73, 73, 72, 71],
    "a": [1, 1.5, 2, 2, 1.5, 1],
    "b": [-1, 0.5, 2, 2, 0.5, -1],
}


@given(st.lists(st.integers(0, 5), min_size=1))
def test_rows_that_repeat_an_item_are_one(rows):
    bank = bank_of({"id": rows, "a": [1 + row for row in rows], "b": [-row for row in rows]})
    assert bank.ids == tuple(map(str, dict.fromkeys(rows)))
    assert bank.b.tolist() == [-int(item) for item in bank.ids]


def test_labels_that_differ_among_an_item_s_rows_are_all_kept():
    bank = bank_from("id,b,area,form / x,0,p,blue / x,0,p,pink")
    assert bank.labels == {"area": ("p",), "form": ("blue; pink",)}


def test_identical_rows_without_ids_are_a_question():
    assert follow(partial(bank_of, BOOKLETS), 0).ids == ("71", "72", "73")
    assert len(follow(partial(bank_of, BOOKLETS), 1)) == 6
    assert len(bank_of({"b": BOOKLETS["b"]})) == 6


def test_an_id_that_is_only_a_position_leads_to_the_real_one():
    bank = follow(partial(bank_of, {"item": BOOKLETS["place"], **BOOKLETS}), 0)
    assert bank.ids == ("71", "72", "73")


def test_excluding_an_item_removes_all_its_rows():
    assert bank_from("id,b / x,0 / y,1 / x,0", exclude=["x"]).ids == ("y",)


@pytest.mark.parametrize("second", ["GPC,1,0,1", "graded,1,0,"])
def test_a_repeat_must_match_in_every_parameter(second):
    assert_refused(f"id,model,a,b1,b2 / x,graded,1,0,1 / x,{second}", "other parameters")


def booklets(rasch=False, items=12):
    rows = [(item, booklet) for booklet in (1, 2, 3) for item in range(items)]
    return {
        "id": range(1, len(rows) + 1),
        "a": [1 if rasch else 1 + item / 10 for item, _ in rows],
        "b": [item / 4 - 1 for item, _ in rows],
    }, rows


@pytest.mark.parametrize("rasch", [False, True])
@pytest.mark.parametrize("name", ["item_code", "code", "Aufgabe"])
def test_a_row_key_hides_no_repeats(rasch, name):
    columns, rows = booklets(rasch)
    read = partial(bank_of, columns | {name: [f"M{item}" for item, _ in rows]})
    assert follow(read, 0).ids == tuple(f"M{item}" for item in range(12))
    assert len(follow(read, 1)) == 36


@pytest.mark.parametrize(
    ("rasch", "form"), [(False, "R{1}x{0}"), (True, "M{0}_{1}"), (True, "B{1}-M{0}")]
)
def test_repeats_with_no_column_that_identifies_them(rasch, form):
    columns, rows = booklets(rasch)
    ids = [form.format(*row) for row in rows]
    read = partial(bank_of, columns | {"id": ids})
    assert len(read()) == 36
    assert dict(settings_in(read().notes[-1])) == {"columns": {"repeats": "merge"}}
    assert read(columns="repeats=merge").ids == tuple(ids[:12])
    assert read(columns="repeats=merge", exclude=ids[:1]).ids == tuple(ids[1:12])


def test_ties_that_are_no_repeats_open():
    assert len(bank_of(booklets(items=3)[0])) == 9
    assert len(bank_of(booklets(rasch=True)[0] | {"score": [*range(12)] * 3})) == 36
    assert len(bank_of(booklets()[0] | {"k": 1, "exposure_rate": 0.1})) == 36
