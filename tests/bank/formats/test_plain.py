import numpy as np
import pytest
from bank_text import EXAMPLES, assert_refused, bank_from

from itemcast.bank.model import Model
from itemcast.bank.read import read_bank


def test_every_model_in_one_table():
    bank = read_bank(EXAMPLES / "formats" / "plain.csv", 1)
    assert bank.models.tolist() == [Model.GRADED, Model.PARTIAL_CREDIT] * 2 + [Model.LOGISTIC] * 4
    assert bank.a.tolist() == [1.3, 0.8, 2, 1.25, 5.742, 1.6, 1.1, 1]
    assert bank.c.tolist() == [0, 0, 0, 0, 0.2, 0.1, 0, 0]
    assert bank.d.tolist() == [1, 1, 1, 1, 1, 0.95, 1, 1]
    np.testing.assert_array_equal(bank.steps[3:6:2], [[0.4, -0.6, np.nan], [-0.5, np.nan, np.nan]])


@pytest.mark.parametrize(
    "header",
    [
        "a,b,c",
        "a,b,g",
        "Discrimination,Difficulty,Guessing",
        "a_param,IRT b,c.par",
        "Slope (aj),Location (logits),c (guessing)",
        "a_3PL,b_3PL,Lower asymptote (c)",
    ],
)
def test_parameters_under_their_common_names(header):
    bank = bank_from(f"{header} / 1.5,-1,0.2")
    assert (bank.a, bank.b, bank.c, bank.d) == (1.5, -1, 0.2, 1)


def test_labels_that_share_a_parameter_s_name_are_ignored():
    bank = bank_from("a,b,c,difficulty,g,A1,d1,d2 / 1.5,-1,0.2,easy,8,yes,1,0", 1.7)
    assert (bank.a, bank.b, bank.c, bank.d) == (1.5, -1, 0.2, 1)


def test_a_table_of_b_alone_is_a_rasch_bank():
    assert bank_from("id,b,grade / x,0.5,8").a == [1]


@pytest.mark.parametrize(
    ("text", "model", "a"),
    [
        ("alphaj,betaj1,betaj2 / 1.5,-1,1", Model.GRADED, 1.5),
        ("alphaj,deltaj1,deltaj2 / 1.5,-1,1", Model.PARTIAL_CREDIT, 1.5),
        ("deltaj1,deltaj2 / -1,1", Model.PARTIAL_CREDIT, 1),
        ("alphaj,bj,c1,c2 / 1.5,0.5,1.5,-0.5", Model.GRADED, 1.5),
        ("lambdaj,delta1,delta2 / 0.5,-1.5,0.5", Model.PARTIAL_CREDIT, 1),
        ("type,a,b0,b1 / GRM,1.5,-1,1", Model.GRADED, 1.5),
        ("model,b1,b2 / PCM,-1,1", Model.PARTIAL_CREDIT, 1),
        ("model,a,b,b1,b2 / grm,1.5,0,-1,1", Model.GRADED, 1.5),
    ],
)
def test_polytomous_items_by_catr_s_names_or_a_model(text, model, a):
    bank = bank_from(text)
    assert (bank.models, bank.a, bank.steps.tolist()) == (model, a, [[-1, 1]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,d / 1,0.5", {"columns": {"intercept": "d"}}),
        ("id,a,hardness / x,1,0", "no column b"),
        ("id,steep,b / x,1.2,0", {"columns": {"a": "steep"}}),
        ("Extrmt1,Extrmt2 / -1,1", "no column a"),
        ("model,b / 2PL,0", "no column a"),
        ("a,b,c,g / 1,0,0.5,0.2", {"columns": {"c": "c"}}),
        ("a,b1,b2 / 1,-1,1", {"model": "graded"}),
        ("a,b1,b2 / 1,-1,1", {"model": "GPC"}),
        ("model,a,b / nominal,1,0", "nominal"),
        ("model,a,b / 3PL,1,0", "no column c"),
        ("model,a,b,c / 2PL,1,0,0.2", "c must be 0.*2PL"),
        ("model,a,b1,b2,c / GPC,1,0,1,0.2", "c must be 0.*GPC"),
        ("model,a,b1,b2 / 2PL,1,0,1", "right-or-wrong model"),
        ("model,a,b / graded,1,0", "no column b1"),
        ("model,a,b,b1,b2 / GPC,1,0.8,-1,1", {"offsets": "plus"}),
        ("a,b,d1,d2 / 1,0,0.5,-0.5", {"offsets": "minus"}),
        ("a,b,d1,d2 / 1,0,1,-1", {"offsets": "minus"}),
        ("alpha1,c1,alpha2,c2 / 1,0.5,1.5,0.2", "nominal"),
        ("a,a2,b / 1,0.5,0", "multidimensional"),
        ("a,b,d / 2,0.5,-1 / 1,-2,2", {"columns": {"d": "none"}}),
    ],
)
def test_a_table_that_could_be_misread_is_refused(text, message):
    assert_refused(text, message)
