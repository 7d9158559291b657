"""Columns under unknown names are never dropped, and doing as the message says reads them."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from bank_text import bank_of, follow, refusal
from hypothesis import given
from hypothesis import strategies as st

from itemcast.errors import ItemcastError

RANDOM = np.random.default_rng(0)
A, B = RANDOM.lognormal(0, 0.35, 30).round(3), RANDOM.normal(0, 1, 30).round(3)
C, D = RANDOM.uniform(0.05, 0.3, 30).round(3), RANDOM.uniform(0.85, 1, 30).round(3)
SHARES = RANDOM.uniform(0.1, 0.9, 30).round(2)
IN_HALF = np.tile([1, np.nan], 15)
PARAMETERS = {"a": A, "b": B, "c": C, "d": D}
UNKNOWN_NAMES = st.text("fjqvwxyЖ _", min_size=2, max_size=8).map(lambda text: f"q{text}q")


def assert_parameters(bank, a=1, b=B, c=0, d=1):
    np.testing.assert_allclose(
        [bank.a, bank.b, bank.c, bank.d], np.broadcast_arrays(a, b, c, d), atol=1e-9
    )


@pytest.mark.slow
@given(names=st.lists(UNKNOWN_NAMES, min_size=4, max_size=4, unique=True), data=st.data())
def test_any_parameters_under_any_unknown_names(names, data):
    roles = data.draw(st.sampled_from(["ab", "abc", "abcd"]))
    hidden = data.draw(st.sets(st.sampled_from(roles), min_size=1))
    heading = {role: names[n] + "w" * n for n, role in enumerate(roles) if role in hidden}
    columns = {heading.get(role, role): PARAMETERS[role] for role in roles}
    assert_parameters(follow(partial(bank_of, columns), 0), *columns.values())


@pytest.mark.parametrize(
    "name",
    ["guess_rate", "gamma", "p_guess", "c_fit", "base_level", "lucky_pct", "x=y, or 'z'", "`luck`"],
)
def test_guessing_under_a_name_that_sounds_harmless(name):
    read = partial(bank_of, {"a": A, "b": B, name: C})
    assert_parameters(follow(read, 0), A, B, C)
    assert_parameters(follow(read, -1), A, B)


@pytest.mark.parametrize("known", ["b", "ab", "abc"])
def test_statistics_and_codes_are_ignored(known):
    names = [
        *("b_se", "seb", "Std. Error", "b_lower", "p", "p_value", "PTBIS"),
        *("pct_correct", "item_total", "prop_A", "infit", "Outfit MNSQ", "S_X2", "RMSEA", "k"),
        *("time", "mean_rt", "DIF_gender", "exposure", "omit_rate", "weight", "content_code"),
        "difficulty",
        *(name for role, name in (("a", "SE(a)"), ("c", "guess_se")) if role in known),
    ]
    extras = {**dict.fromkeys(names, SHARES), "anything": range(30), "colour": "red"}
    parameters = {role: PARAMETERS[role] for role in known}
    bank = bank_of(parameters | extras)
    assert_parameters(bank, **parameters)
    assert bank.columns_ignored == tuple(extras)


def test_a_model_settles_what_is_absent():
    columns = {"a": A, "b": B, "gamma": C}
    assert_parameters(bank_of(columns | {"model": "2PL"}), A, B)
    assert_parameters(bank_of(columns, model="2PL"), A, B)
    assert_parameters(follow(partial(bank_of, columns, model="3PL"), 0), A, B, C)


@pytest.mark.parametrize("names", [("Schwelle 1", "Schwelle 2"), ("t1", "t2"), ("one", "two")])
def test_offsets_under_unknown_names_survive_a_question_about_blank_guessing(names):
    offsets = dict(zip(names, [SHARES * IN_HALF, -SHARES * IN_HALF], strict=True))
    bank = follow(partial(bank_of, {"a": A, "b": B, "c": C * IN_HALF[::-1]} | offsets), 0, 0, 0)
    np.testing.assert_allclose(bank.steps[::2], np.column_stack([B - SHARES, B + SHARES])[::2])
    np.testing.assert_allclose(bank.c, np.nan_to_num(C * IN_HALF[::-1]))


def test_a_slope_survives_a_question_about_the_model():
    bank = follow(partial(bank_of, {"steep": A, "b1": B + 1, "b2": B}), 0, -1, 0, -1)
    np.testing.assert_array_equal(bank.a, A)


def test_thresholds_that_centre_on_zero_may_lack_their_location():
    read = partial(bank_of, {"a": A, "mid": B, "b1": -SHARES, "b2": SHARES}, model="GPC")
    np.testing.assert_allclose(follow(read, 0, 1).steps[:, 0], B - SHARES)


@pytest.mark.parametrize(
    ("columns", "questions"),
    [
        ({"guess %": C * 100, "u": D}, 0),
        ({"c": C, "slip": 1 - D}, 1),
        ({"c": C, "slipping": 1 - D}, 1),
        ({"c": np.log(C / (1 - C)), "d": D}, 1),
        ({"low": np.log(C / (1 - C)), "d": D}, 2),
    ],
)
def test_asymptotes_in_other_forms(columns, questions):
    read = partial(bank_of, {"a": A, "b": B} | columns)
    assert_parameters(follow(read, *[0] * questions), A, B, C, D)


@pytest.mark.parametrize("order", ["b", "ab", "ba", "abc", "bac", "abcd"])
def test_a_table_with_no_header(order):
    columns = {role: PARAMETERS[role] for role in order}
    bank = follow(partial(bank_of, {"id": [f"Q{n}" for n in range(30)]} | columns, header=False), 0)
    assert bank.ids[0] == "Q0"
    assert_parameters(bank, **columns)


def test_an_answer_key_makes_no_header_of_a_data_row():
    with pytest.raises(ItemcastError, match="gabarito, x, y"):
        bank_of({"gabarito": ["A", "B", "C"] * 10, "x": A, "y": B})


@pytest.mark.parametrize(
    "name", ["pc", "P_c", "pct_c", "ci", "Var3", "X2", "c_form", "level", "p", "min_accuracy"]
)
def test_guessing_under_a_name_like_a_statistic_s(name):
    assert_parameters(follow(partial(bank_of, {"a": A, "b": B, name: C}), 0), A, B, C)


def test_pc_is_a_share_only_beside_those_of_the_other_options():
    read = partial(bank_of, {"pa": A, "pb": B, "pc": C})
    assert_parameters(read(columns="a=pa,b=pb,c=pc"), A, B, C)
    assert_parameters(follow(partial(read, columns="a=pa,b=pb"), 0), A, B, C)
    assert_parameters(bank_of({"a": A, "b": B, "pA": C, "pB": 1 - 2 * C, "pC": C}), A, B)


@pytest.mark.parametrize("name", ["guess_level", "luck"])
@pytest.mark.parametrize("cell", ["1/4", "25%", "1 in 4"])
def test_guessing_in_other_notations_among_zeros(name, cell):
    read = partial(bank_of, {"a": A, "b": B, name: [cell, "0", "0"] * 10})
    assert_parameters(follow(read, 0), A, B, [0.25, 0, 0] * 10)


@pytest.mark.parametrize(
    ("name", "cell"),
    [("guess_level", "4-Jan"), ("luck", "~0.2"), ("more", '{"c": 0.2}'), ("more", "c=0.2;d=1")],
)
def test_guessing_that_cannot_be_read_is_not_dropped(name, cell):
    with pytest.raises(ItemcastError, match="Put a finite number"):
        follow(partial(bank_of, {"a": A, "b": B, name: cell}), 0)


@pytest.mark.parametrize(
    "extra",
    [{"c": C}, {"gamma": C}, {"b": B + 1}, {"u": D}, {"b2": B}, {"ncat": 3}, {"type": "GPCM"}],
)
def test_parameters_among_the_attributes_are_a_question(extra):
    ids = {"id": [f"Q{n}" for n in range(30)]}
    harmless = {"a": A, "difficulty": SHARES, "area": "algebra"}
    read = partial(bank_of, ids | {"a": A, "b": B})
    assert_parameters(read(attributes=pd.DataFrame(ids | harmless)), A, B)
    assert_parameters(follow(partial(read, attributes=pd.DataFrame(ids | extra)), 0), A, B)


def test_a_scale_in_words_must_agree():
    error = refusal(bank_of, {"a": A, "b": B, "metric": "normal"}, scale=1)
    assert error.suggestions == [{"scale": 1.7}, {"columns": {"scale": "none"}, "scale": 1}]
