"""The checks of every bank, on other files than those in tests/faults."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from bank_text import FAULTS, assert_refused, bank_from, bank_of, follow, refusal

A, B = np.linspace(0.5, 2, 10), np.linspace(-2, 2, 10)


@pytest.mark.parametrize(
    ("cells", "options"),
    [
        ({"x": 50 + 10 * B}, {"columns": "b=x"}),
        ({"a": A, "b1": 48 + 10 * B, "b2": 52 + 10 * B}, {"model": "graded"}),
        ({"ID": range(10), "MODEL": "2PL", "PAR1": A, "PAR2": 50 + 10 * B}, {}),
        ({"a1": A, "d": -A * (50 + 10 * B), "g": 0, "u": 1}, {}),
    ],
)
def test_scale_scores_are_refused_in_any_layout(cells, options):
    error = refusal(bank_of, cells, **options)
    assert "scale scores" in str(error)
    columns = ",".join(filter(None, [options.get("columns"), "locations=logits"]))
    np.testing.assert_allclose(bank_of(cells, **options | {"columns": columns}).b, 50 + 10 * B)


@pytest.mark.parametrize(
    "text",
    [
        "id,b / Y1$1,-1 / Y1$2,0.5 / Y2$1,0.2",
        "id,x / beta I1.c1,-1 / beta I1.c2,0.5",
        "id,a,b / i_step1,1.2,-1 / i_step2,1.2,0.5",
        "item,step,b / x,1,-1 / x,2,0.5 / y,1,0.2",
        "item_id,item_score,beta / x,1,-1 / x,2,0.5",
    ],
)
def test_a_row_for_each_step_is_refused(text):
    assert assert_refused(text, "one step").suggestions == []


def test_items_that_are_only_named_like_steps_open_when_the_user_says_so():
    assert len(bank_from("id,b / i_step1,-1 / i_step2,0.5", columns="rows=items")) == 2


def test_easiness_is_not_read_as_b():
    error = refusal(bank_from, "id,easiness / x,1.5", columns="b=easiness")
    assert bank_from("id,easiness / x,1.5", **error.suggestions[0]).b == -1.5


@pytest.mark.parametrize(
    "text",
    [
        "id,cats,model,par.1,par.2 / x,2,1PLM,1.2,0 / y,2,1PLM,0.7,1",
        "model,a,b1,b2 / PC,1.2,0,1 / PC,0.7,1,2",
    ],
)
def test_a_model_of_one_slope_is_asked_about_if_they_differ(text):
    assert follow(partial(bank_from, text), -1).a.tolist() == [1.2, 0.7]


def test_offsets_of_the_wrong_sign_are_noticed():
    cells = {"a": A, "b": B, "d1": 0.5, "d2": -0.5}
    assert refusal(bank_of, cells, offsets="plus").suggestions[0] == {"offsets": "minus"}


def test_graded_offsets_are_offered_with_their_sign():
    read = partial(bank_of, {"a": A, "b": B, "d1": 0.5, "d2": -0.5})
    assert refusal(read).suggestions[-1] == {"offsets": "minus", "model": "graded"}
    np.testing.assert_allclose(follow(read, -1).steps[:, 0], B - 0.5)


def test_a_column_of_ones_that_is_no_scale_is_set_aside_with_the_scale():
    assert follow(partial(bank_from, "a,b,scale / 1,0,1", scale=None), 1).scale == 1.7


@pytest.mark.parametrize("seed", range(10))
def test_a_sound_rasch_calibration_passes_and_a_rescaled_one_does_not(seed):
    rng = np.random.default_rng(seed)
    theta = rng.normal(rng.uniform(-1, 1), rng.uniform(0.3, 3), (rng.integers(200, 5000), 1))
    p = 1 / (1 + np.exp(B - theta))
    se = (p * (1 - p)).sum(axis=0) ** -0.5

    def ifile(unit):
        cells = {"ENTRY": range(10), "MEASURE": B * unit, "COUNT": len(theta)}
        return pd.DataFrame(cells | {"SCORE": p.sum(axis=0).round(), "MODLSE": se * abs(unit)})

    np.testing.assert_allclose(bank_of(ifile(1).round(2)).b, B, atol=0.006)
    for unit in (0.3, 2.5, -1):
        refusal(bank_of, ifile(unit).round(2))
        refusal(bank_of, ifile(unit).round(2).drop(columns="ENTRY"), columns="b=MEASURE")


def test_winsteps_hard_items_are_named():
    error = refusal(bank_from, (FAULTS / "winsteps-hard-pcm.txt").read_text())
    assert error.items == ("CR3 scored 0-3", "CR4 scored 0-2")


@pytest.mark.parametrize("row", ["PC,1,-0.5,0.7,", "GPC,1.2,0.3,0.5,-0.5"])
def test_numbered_parameters_of_an_unknown_program_are_not_guessed_at(row):
    assert assert_refused(f"id,model,parm1,parm2,parm3,parm4 / x,{row}", "b1, b2").items == ("x",)


def test_numbered_parameters_without_models_are_not_offered_as_thresholds():
    text = "id,param1,param2,param3 / x,1.2,-0.5,0.2"
    assert refusal(bank_from, text).settings == ("model",)
    assert bank_from(text, model="3PL").c == 0.2


def test_thresholds_added_to_winsteps_hard_items_settle_it():
    text = "ENTRY,MEASURE,COUNT,SCORE,MODLSE,tau1,tau2 / 1,0.3,500,215,0.1,, / 2,1.4,500,240,0.07,"
    refusal(bank_from, text + ",")
    bank = follow(partial(bank_from, text + "-0.5,0.5"), 0)
    np.testing.assert_allclose(bank.steps, [[0.3, np.nan], [0.9, 1.9]])


@pytest.mark.parametrize("text", ['{"items": [{"b": 1}]}', '[{"b": 1}', "[[1, 0.5]]"])
def test_other_json_is_refused_as_json(text):
    assert_refused(text, "JSON")


def test_any_ruled_report_is_called_one():
    rule = "=" * 40
    assert_refused(f"{rule} / item b / {rule} / x 0.5 (0.1) ok / {rule}", "printed report")


def test_tam_s_table_has_a_note_on_guessing():
    assert "guessing" in bank_from("item,alpha,beta / x,1.2,0.5").notes[0]
