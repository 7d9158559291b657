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
        ("3PL,1,0,", "needs 3 parameter"),
        ("2PL,1,0,0.2", "needs 2 parameter"),
        ("1PL,1,0,", "needs 1 parameter"),
        (",1,0,", "depends on its model"),
        ("GPC,1,,", "b is blank"),
    ],
)
def test_parameters_must_fit_the_model(row, message):
    assert assert_refused(f"{HEADER} / x,{row}", message).items == ("x",)


def test_a_real_pool_with_its_attributes(shared):
    bank = read_bank(
        shared / "banks" / "testdesign_itempool_bayes_320.csv",
        attributes=shared / "banks" / "testdesign_itemattrib_bayes_320.csv",
    )
    assert (bank.ids[0], bank.labels["content.area"][0]) == ("1", "CHE")


@pytest.mark.parametrize("header", ["id,cats,model,PAR1,PAR2,PAR3", "id,n,model,par.1,par.2,par.3"])
def test_irtq_s_tables_need_their_scale(header):
    text = f"{header} / x,3,GPCM,1.5,0.5,-1"
    assert_refused(text, {"scale": 1.7}, scale=None)
    assert bank_from(text, 1.7).steps.tolist() == [[0.5, -1]]


def test_concerto_s_columns_follow_the_model_given():
    bank = bank_from("id,trait,p1,p2,p3,p4 / x,t,1.5,-1,0.2,0.9", model="graded")
    assert (bank.models, bank.steps.tolist()) == (Model.GRADED, [[-1, 0.2, 0.9]])


def test_smarter_balanced_s_second_column_is_guessing_or_a_step():
    header = "ItemId,MeasurementModel_1,ScorePoints_1,a,b0_b,b1_c,b2,avg_b"
    bank = bank_from(f"{header} / x,IRT3PLN,1,0.8,-0.5,0.2,,-0.5 / y,IRTGPC,2,0.6,0.4,0.2,0,0.3")
    assert (bank.c.tolist(), bank.top_score.tolist()) == ([0.2, 0], [1, 2])
    assert bank.steps[1].tolist() == [0.4, 0.2]


def test_the_shares_of_answer_options_are_not_concerto_s_parameters():
    error = assert_refused("trait,beta,p1,p2,p3,p4 / t,-0.6,0.1,0.2,0.3,0.4", "beta")
    assert error.suggestions[0]["columns"]["b"] == "beta"
