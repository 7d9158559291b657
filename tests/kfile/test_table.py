import numpy as np
import pandas as pd
import pytest
from bank_text import EXAMPLES, bank_from
from hypothesis import given
from hypothesis import strategies as st
from refusals import refused

from itemcast.bank.read import read_bank
from itemcast.kfile.differences import Change
from itemcast.kfile.restore import restore_test
from itemcast.kfile.table import parameter_columns
from itemcast.tables import write_table

MIXED = read_bank(EXAMPLES / "formats" / "plain.csv", 1)
NAMED = "id,a,b / x,1,-1 / y,1,0 / z,1,1"
UNNAMED = "a,b / 1,-1 / 1,0 / 1,1"
K = [0.25, 0.5, 1]


def read_k(source, bank):
    """k in the bank's order, and the items that differ, by kind."""
    test = restore_test(bank, None, {}, source)
    return test.k, {each.kind: each.items for each in test.differences if each.items}


def k_table(bank, k=K):
    return parameter_columns(bank).assign(id=bank.ids, k=k)


@given(st.lists(st.floats(0, 1), min_size=8, max_size=8), st.permutations(range(8)))
def test_a_file_gives_back_exactly_its_k_in_any_row_order(tmp_path_factory, k, order):
    path = tmp_path_factory.mktemp("k") / "k.csv"
    write_table(k_table(MIXED, k).iloc[order], path)
    values, differing = read_k(path, MIXED)
    assert (values.tolist(), differing) == (k, {})


def test_awkward_ids_survive_the_file(tmp_path):
    bank = bank_from("id,a,b / =1+1,1,0 / 0042,1,0 / NA,1,0")
    write_table(k_table(bank), tmp_path / "k.csv")
    assert ",=1+1" not in (tmp_path / "k.csv").read_text()
    assert read_k(tmp_path / "k.csv", bank)[0].tolist() == K


def test_a_plain_id_and_k_file_works():
    k, differing = read_k(EXAMPLES / "formats" / "k.csv", MIXED)
    assert (k.tolist(), differing) == ([0.45, 1, 0.6, 1, 0.25, 0.8, 1, 1], {})


@pytest.mark.parametrize(
    ("old", "new", "exclude", "name"),
    [
        (NAMED, NAMED, ["y"], "y"),
        (NAMED, "id,a,b / x,1,-1 / z,1,1", [], "y"),
        (UNNAMED, UNNAMED, ["2"], "2"),
        (UNNAMED, "a,b / 1,-1 / 1,1", [], "2"),
    ],
)
def test_old_k_works_after_items_retire(old, new, exclude, name):
    k, differing = read_k(k_table(bank_from(old)), bank_from(new, exclude=exclude))
    assert k.tolist() == [0.25, 1]
    assert differing == {Change.ITEMS_LEFT: (name,)}


def test_changed_items_are_reported():
    k, differing = read_k(k_table(bank_from(NAMED)), bank_from(NAMED.replace("y,1,0", "y,1,0.001")))
    assert (k.tolist(), differing) == (K, {Change.PARAMETERS: ("y",)})


def test_another_scale_is_a_change_unless_a_was_converted():
    table = k_table(bank_from(NAMED, 1.7))
    assert read_k(table, bank_from(NAMED, 1))[1] == {Change.PARAMETERS: ("x", "y", "z")}
    assert read_k(table, bank_from(NAMED.replace(",1,", ",1.7,"), 1))[1] == {}


def test_digits_that_a_spreadsheet_drops_are_no_change():
    bank = bank_from("a,b / 0.6502899999999999,-0.35533000000000003 / 1.123455,0 / 2,0.39150121908")
    assert read_k(k_table(bank).round(9), bank)[1] == {}


def test_items_without_ids_are_matched_by_their_parameters():
    k, _ = read_k(k_table(bank_from(UNNAMED)), bank_from("a,b / 1,1 / 1,-1 / 1,0"))
    assert k.tolist() == [1, 0.25, 0.5]


def test_identical_items_without_ids_keep_their_own_k():
    twins = "a,b / 1,0 / 1,0 / 1,0"
    assert read_k(k_table(bank_from(twins)), bank_from(twins, exclude=["1"]))[0].tolist() == K[1:]


@pytest.mark.parametrize(
    ("table", "bank", "error"),
    [
        ({"id": ["x", "y"], "k": 1}, NAMED, {"items": ["z"]}),
        ({"id": ["42"], "k": 1}, "id,a,b / 0042,1,0", {"naming": "42 is not 0042"}),
        ({"id": ["x", "x"], "k": 1}, NAMED, {"items": ["x"]}),
        ({"id": [*"xyz"], "k": [1, 1.01, 1]}, NAMED, {"items": ["y"], "naming": "1.01"}),
        ({"id": [*"xyz"], "k": [1, -0.1, 1]}, NAMED, {"items": ["y"], "naming": "-0.1"}),
        ({"id": [*"xyz"], "k": [1, np.nan, 1]}, NAMED, {"naming": ["item y", "blank"]}),
        ({"id": [*"xyz"], "rate": 1}, NAMED, {"naming": ["column k", "rate"]}),
        ({"k": K}, NAMED, {"naming": "no ids"}),
        ({"id": [1, 2, 3], "k": K}, UNNAMED, {"naming": "no ids"}),
        ({"id": [1, 2, 3], "k": K, "a": 2, "b": [-1, 0, 1]}, UNNAMED, {"items": [*"123"]}),
    ],
)
def test_k_that_does_not_fit_the_bank_is_refused(table, bank, error):
    with refused(**error):
        read_k(pd.DataFrame(table), bank_from(bank))


def test_row_numbers_in_a_k_file_are_never_taken_for_ids():
    renumbered = bank_from("id,a,b / 1,1,1 / 2,1,-1 / 3,1,0")
    assert read_k(k_table(bank_from(UNNAMED)), renumbered)[0].tolist() == [1, 0.25, 0.5]


def test_a_parameter_that_the_file_leaves_out_has_not_changed():
    table = pd.DataFrame({"id": ["x"], "k": 1, "a": 1, "b": 0})
    assert read_k(table, bank_from("id,a,b,c,d / x,1,0,0.2,0.9"))[1] == {}
