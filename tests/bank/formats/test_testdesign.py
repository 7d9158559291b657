import pytest
from bank_text import assert_refused, bank_from

from itemcast.bank.model import Model
from itemcast.bank.read import read_bank

HEADER = "ID,MODEL,PAR1,PAR2,PAR3"


@pytest.mark.parametrize("name", ["PC", "4"])
def test_partial_credit_items_have_no_slope(name):
    bank = bank_from(f"{HEADER} / x,{name},0.5,-1,")
    assert (bank.models, bank.a, bank.steps.tolist()) == (Model.PARTIAL_CREDIT, 1, [[0.5, -1]])


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("3PL,1,0,", "up to PAR3"),
        ("2PL,1,0,0.2", "up to PAR2"),
        ("1PL,1,0,", "up to PAR1"),
        (",1,0,", "need a MODEL"),
        ("GPC,1,,", "b is blank"),
    ],
)
def test_parameters_must_fit_the_model(row, message):
    assert_refused(f"{HEADER} / x,{row}", f"item x: .*{message}")


def test_a_real_pool_with_its_attributes(shared):
    bank = read_bank(
        shared / "banks" / "testdesign_itempool_bayes_320.csv",
        attributes=shared / "banks" / "testdesign_itemattrib_bayes_320.csv",
    )
    assert (bank.ids[0], bank.labels["content.area"][0]) == ("1", "CHE")
