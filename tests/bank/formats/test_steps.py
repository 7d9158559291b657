from functools import partial

import numpy as np
import pytest
from bank_text import assert_refused, bank_from, follow

from itemcast.bank.model import Model


@pytest.mark.parametrize("names", ["d1,d2", "Tau 1,Tau 2", "Step_1,Step_2", "b1,b2", "c1,c2"])
@pytest.mark.parametrize(("sign", "thresholds"), [("minus", [0.5, 1.5]), ("plus", [1.5, 0.5])])
def test_offsets_need_their_sign(names, sign, thresholds):
    text = f"a,b,{names} / 2,1,0.5,-0.5 / 1,-1,,"
    assert_refused(text, {"offsets": sign})
    bank = bank_from(text, offsets=sign)
    assert bank.models.tolist() == [Model.PARTIAL_CREDIT, Model.LOGISTIC]
    np.testing.assert_array_equal(bank.steps, [thresholds, [-1, np.nan]])


def test_offsets_may_be_graded():
    bank = bank_from("a,b,d1,d2 / 2,1,0.5,-0.5", offsets="minus", model="graded")
    assert (bank.models, bank.steps.tolist()) == (Model.GRADED, [[0.5, 1.5]])


@pytest.mark.parametrize(
    "text",
    [
        "b,d1,d2,d3 / 1,0,0,0 / 1,0.5,-0.5,0 / 1,0.5,0,-0.5",
        "b,d0,d1,d2,d3 / 1,0,,, / 1,0,0.5,-0.5, / 1,0,0.5,0,-0.5",
        "ncat,b,d1,d2,d3 / 2,1,0,0, / 3,1,0.5,-0.5,0 / 4,1,0.5,0,-0.5",
    ],
)
def test_zeros_that_fill_cells_are_no_categories(text):
    assert bank_from(text, offsets="plus").top_score.tolist() == [1, 2, 3]


def test_zeros_that_may_fill_cells_are_a_question():
    read = partial(bank_from, "a,b1,b2,b3 / 1,-1,1,0 / 1,1,2,0 / 1,1,2,3", model="GPC")
    assert follow(read, 0).top_score.tolist() == [3, 3, 3]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("b,tau1 / 1,0.5", {"offsets": "plus"}, "one offset"),
        ("a,b,b1,b2 / 1,1,0.5,1.5", {"offsets": "plus"}, "`offsets`"),
        ("a,b1,b2 / 1,0.5,1.5", {"offsets": "plus"}, "no location"),
        ("a,cb1,cb2,NCAT / 1,0.5,1.5,4", {}, "4 categories"),
        ("a,b1,b2,c1,c2 / 1,0.5,1.5,-0.5,-1.5", {}, {"columns": {"b1": "b1", "b2": "b2"}}),
        (
            "a,S1,S2,S3 / 1,0.5,1.5,2.5",
            {"columns": "b1=S1,b2=S2", "model": "GPC"},
            {"columns": {"b1": "S1", "b2": "S2", "b3": "S3"}},
        ),
    ],
)
def test_unclear_category_parameters_are_refused(text, options, message):
    assert_refused(text, message, **options)


@pytest.mark.parametrize("numbers", ["-1,0.5", "2,-1"])
def test_d1_and_d2_alone_are_thresholds_if_they_rise_and_intercepts_if_they_fall(numbers):
    bank = follow(partial(bank_from, f"slope,d1,d2,D,model / 2,{numbers},1,GRM"), 0)
    assert bank.steps.tolist() == [[-1, 0.5]]
