from functools import partial

import numpy as np
import pandas as pd
import pytest
from bank_text import PUBLISHED, follow, refusal

from itemcast import Design
from itemcast.bank.options import parse_columns
from itemcast.errors import ItemcastError
from itemcast.population.read import read_abilities


def read(tmp_path, text, columns=""):
    (tmp_path / "abilities.csv").write_text(text)
    return read_abilities(tmp_path / "abilities.csv", parse_columns(columns or {}))[:2]


@pytest.mark.parametrize(
    "text",
    [
        "0.5\n-1.25\n",
        "theta\n0,5\n-1,25\n",
        "Last year\nperson;Ability\nA;0,5\nB;-1,25\n",
        '"","x"\n"1",0.5\n"2",-1.25\n',
        "x\n0.5\n-1.25\n",
        '"F1","SE_F1"\n0.5,0.3\n-1.25,0.3\n',
    ],
)
def test_abilities_with_or_without_a_header(tmp_path, text):
    assert read(tmp_path, text) == ((0.5, -1.25), None)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("person,score\n1,0.5\n", "no column called theta"),
        ("X,score\n1,0.5\n", "no column called theta"),
        ("1,0.5\n2,0.7\n", "no column called theta"),
        ("theta\n0.5\n-999\n", "row 2: .*-999"),
        ("theta;count\n0,5;1.200\n1;800\n", "no thousands separator"),
        ("theta,weight\n0.5,1\n1,-1\n", "must be 0 or more"),
        ("theta,weight\n0.5,1\n1,\n2,3\n", "row 2: weight is blank"),
        ("theta\n0.5\nNA\n", "row 2: theta is NA"),
    ],
)
def test_unclear_abilities_are_refused(tmp_path, text, message):
    with pytest.raises(ItemcastError, match=f"abilities.csv.*{message}"):
        read(tmp_path, text)


@pytest.mark.parametrize("name", ["weight", "Freq", "count", "N"])
def test_weights_are_used(tmp_path, name):
    assert read(tmp_path, f"theta,{name}\n-1,1\n0.5,2\n2,3\n") == ((-1, 0.5, 2), (1, 2, 3))


@pytest.mark.parametrize("name", ["W_FSTUWT", "n_students", "anzahl", "count"])
def test_a_column_that_could_be_weights_is_a_question(tmp_path, name):
    abilities = partial(
        read, tmp_path, f"id,theta,se,{name}\n7,0.5,0.3,20\n9,-1,0.4,5\n4,2,0.5,9\n"
    )
    assert follow(abilities, 0)[1] == (20, 5, 9)
    assert follow(abilities, 1)[1] is None


@pytest.mark.parametrize("header", ["", "node,people\n", "theta,true_theta\n"])
def test_the_messages_lead_to_a_grid_under_any_header(tmp_path, header):
    assert follow(partial(read, tmp_path, f"{header}-0.5,30\n0.5,10\n"), 0, 0) == (
        (-0.5, 0.5),
        (30, 10),
    )


def test_a_file_s_counts_weight_its_abilities_unless_the_user_says_not():
    path = PUBLISHED / "abilities-counts.csv"
    thetas, weights, _ = read_abilities(path)
    assert len(thetas) == 25
    assert np.cov(thetas, aweights=weights, ddof=0) ** 0.5 == pytest.approx(0.99, abs=0.005)
    assert read_abilities(path, {"weight": "none"})[:2] == (thetas, None)


def test_weights_belong_to_their_abilities():
    assert Design(abilities=[-1, 1], ability_weights=[1, 3]).at(1).ability_weights is None
    with pytest.raises(ItemcastError, match="ability_weights"):
        Design(abilities=[-1, 0, 1], ability_weights=[1, 2])


@pytest.mark.parametrize(
    ("cells", "weights"),
    [
        (["5.4%", "90 %", "0"], (5.4, 90, 0)),
        (["970", "19 970", "1\xa0019\xa0970"], (970, 19970, 1019970)),
        (["970", "19'970", "1,019,970"], (970, 19970, 1019970)),
    ],
)
@pytest.mark.parametrize(
    ("name", "questions"),
    [("weight", 0), ("share", 0), ("%", 0), ("Anzahl", 1), ("n in group", 1), ("n_valid", 1)],
)
def test_weights_that_are_not_plain_numbers(tmp_path, cells, weights, name, questions):
    text = f"theta;{name}\n" + "".join(f"{n};{cell}\n" for n, cell in enumerate(cells))
    assert follow(partial(read, tmp_path, text), *[0] * questions)[1] == weights


@pytest.mark.parametrize("name", ["frequency", "Anzahl"])
@pytest.mark.parametrize("cells", [("<5", "20", "<5"), ("5%", "20", "7"), ("5", "", "", "", "7")])
def test_unclear_weights_stop_the_run(tmp_path, name, cells):
    text = f"theta,{name}\n" + "".join(f"{n},{cell}\n" for n, cell in enumerate(cells))
    with pytest.raises(ItemcastError, match=name):
        read(tmp_path, text)


def test_two_columns_of_weights_are_a_question_unless_they_agree(tmp_path):
    assert read(tmp_path, "theta,freq,percent\n0,1,25%\n1,3,75%\n")[1] == (1, 3)
    error = refusal(read, tmp_path, "theta,weight,count\n0,1,30\n1,3,10\n")
    assert error.suggestions == [{"columns": {"weight": name}} for name in ("weight", "none")]


def test_whole_numbers_around_a_comma_are_a_question(tmp_path):
    abilities = partial(read, tmp_path, "-2,54\n0,399\n1,242\n")
    assert follow(abilities, 0) == ((-2, 0, 1), (54, 399, 242))
    assert follow(abilities, 1) == ((-2.54, 0.399, 1.242), None)
    assert read(tmp_path, "-0,5\n\n1,25\n") == ((-0.5, 1.25), None)
    assert follow(partial(read, tmp_path, "-2;54\n0;399\n"), 0, 0) == ((-2, 0), (54, 399))


@pytest.mark.parametrize("name", ["first_estimate", "Start theta", "THETA0", "initial.ability"])
def test_a_prior_is_found_under_its_usual_names(name):
    read = read_abilities(pd.DataFrame({"theta": [0, 1], name: [0.5, None], "Prior SD": [1, 2]}))
    assert read.weights is None
    assert read.priors == {"first_estimate": (0.5, None), "prior_sd": (1, 2)}


@pytest.mark.parametrize(
    "name", ["start", "prior", "lastyear", "Previous score", "fall_score", "theta_2025"]
)
def test_a_column_that_could_be_a_prior_is_asked_about(name):
    table = pd.DataFrame({"theta": [0, 1], name: [-0.5, 0.7]})
    read = partial(read_abilities, table)
    assert follow(read, 0).priors == {"first_estimate": (-0.5, 0.7)}
    assert follow(read, 1).priors == {"prior_mean": (-0.5, 0.7)}
    assert follow(read, 2).priors == {}
