"""The reading options, as keywords of `read_bank`, settings of a design, and flags."""

import re
import shlex

import numpy as np
import pandas as pd
import pytest
from bank_text import EXAMPLES, PUBLISHED, bank_from, refusal

import itemcast
from itemcast.cli import main
from itemcast.design.open_bank import load_test
from itemcast.errors import ItemcastError

TWO_ITEMS = "a,b,c / 1.5,-1,0.2 / 2,1,0.1"


@pytest.mark.parametrize(
    "columns", ["a=Steep,b=Where (logits)", "A = steep, b=3", {"a": 2, "b": "where_logits"}]
)
def test_columns_by_name_or_number(columns):
    bank = bank_from("a,Steep,Where (logits) / x,1.5,-1", columns=columns)
    assert (bank.a, bank.b, bank.columns_ignored) == (1.5, -1, ("a",))


def test_a_list_of_models_says_that_blank_guessing_is_none():
    assert bank_from("a,b,c / 1.5,0,0.2 / 1.5,1,", model="2PL,3PL").c.tolist() == [0.2, 0]


@pytest.mark.parametrize(
    ("options", "setting", "fact"),
    [
        ({"columns": "a=steep"}, "columns", "steep"),
        ({"columns": "slope=a"}, "columns", "ROLE=COLUMN"),
        ({"columns": "c=c,g=b"}, "columns", "c twice"),
        ({"columns": "a=b,b=b"}, "columns", "two roles"),
        ({"columns": "intercept=c,b=b"}, "columns", "no use for b"),
        ({"model": "nominal"}, "model", "nominal"),
        ({"model": "graded,GPC"}, "model", "graded,GPC"),
        ({"model": "Rasch", "columns": "c=none"}, "columns", "slopes differ"),
        ({"model": "graded"}, "columns", "b1"),
        ({"offsets": "both"}, "offsets", "both"),
    ],
)
def test_an_option_that_does_not_fit_is_refused(options, setting, fact):
    error = refusal(bank_from, TWO_ITEMS, **options)
    assert error.settings[0] == setting
    assert fact in str(error)


def test_a_model_that_the_parameters_contradict_is_refused_by_item():
    assert refusal(bank_from, TWO_ITEMS, model="2PL").items == ("1", "2")


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("id,area / x,algebra", {}),
        ("a1,g / 1.5,0.2", {}),
        ("a,b / 1.5,0", {"model": "3PL"}),
        ("a,b1,b2 / 1,0.5,1.5", {"offsets": "plus"}),
    ],
)
def test_a_column_that_only_the_user_can_name_is_no_suggestion(text, options):
    error = refusal(bank_from, text, **options)
    assert (error.settings[0], error.suggestions) == ("columns", [])


@pytest.mark.slow
def test_the_printed_flag_works_in_a_shell_and_the_k_file_opens_as_a_bank(tmp_path, capsys):
    items = pd.read_csv(EXAMPLES / "bank.csv")
    items.rename(columns={"c": "floor (it's $c)"}).to_csv(tmp_path / "bank.csv", index=False)
    command = ["calibrate", f"{tmp_path}/bank.csv", "--scale", "1.7", "-o", f"{tmp_path}/k.csv"]
    assert main(command) != 0
    flag = re.search("Give (--columns .*?) if", capsys.readouterr().err)[1]
    assert main([*command, *shlex.split(flag)]) == 0
    again = itemcast.read_bank(tmp_path / "k.csv")
    np.testing.assert_array_equal([again.slope, again.c], [1.7 * items["a"], items["c"]])


def test_a_design_file_holds_them(tmp_path):
    text = "scale: 1\noffsets: minus\nmodel: graded\nskip-unusable: true\ncolumns: {id: Code}"
    (tmp_path / "design.yaml").write_text(text)
    items = pd.DataFrame({"Code": ["x", "y"], "a": [2, -1], "b": 1, "d1": 0.5, "d2": -0.5})
    bank, design = load_test(items, tmp_path / "design.yaml", {})
    assert (bank.ids, bank.steps.tolist()) == (("x",), [[0.5, 1.5]])
    assert load_test(bank, design, {})[0] is bank
    with pytest.raises(ItemcastError, match="was read with other"):
        load_test(bank, design, {"offsets": "plus"})


@pytest.mark.parametrize(
    ("settings", "population"),
    [({}, (None, 0.6, 1.2)), ({"population_mean": 0}, (None, 0, 1.2)), ({"theta": 2}, (2, 0, 1))],
)
def test_a_file_s_group_is_the_population_unless_the_design_sets_one(settings, population):
    bank, design = load_test(PUBLISHED / "flexmirt-group-prm.txt", None, settings)
    assert (design.theta, design.population_mean, design.population_sd) == population
    assert "mean 0.6 and SD 1.2" in bank.notes[0]
