import re

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from refusals import refused
from scripted import any_engine, finish

from itemcast import Design, simulate, write_table
from itemcast.design.load import load_design, with_defaults

T = {"reporting_scale": (50, 10)}
IN_THETA = {
    "cut": [-0.5, 1],
    "stop_se": 0.3,
    "max_step": 1,
    "population_mean": 0.5,
    "population_sd": 1.5,
    "first_estimate": -0.2,
    "prior_mean": 0.5,
    "prior_sd": 2,
    "bounds": (-3, 3),
    "ability_range": (-2, 2.5),
}
AS_T = {
    "cut": [45, 60],
    "stop_se": 3,
    "max_step": 10,
    "population_mean": 55,
    "population_sd": 15,
    "first_estimate": 48,
    "prior_mean": 55,
    "prior_sd": 20,
    "bounds": (20, 80),
    "ability_range": (30, 75),
}


def test_what_is_typed_is_held_in_theta_and_read_back():
    design = Design(**T, **AS_T)
    assert design.replace(reporting_scale=None) == Design(**IN_THETA)
    assert Design(**design.reported()) == design
    assert Design(**T).replace(reporting_scale=None) == Design()


@given(st.floats(-1000, 1000), st.floats(0.5, 200), st.floats(-3, 3))
def test_no_copy_converts_twice(mean, sd, theta):
    design = Design(reporting_scale=(mean, sd), cut=mean + sd * theta)
    assert design.cut == pytest.approx([theta], abs=1e-9)
    copy = load_design(with_defaults(design.replace(length=9), prior_mean=1), scale=1).at(0.5)
    assert (copy.cut, copy.prior_mean, copy.theta) == (design.cut, 1, 0.5)


def test_a_design_file_keeps_its_meaning_under_another_scale(tmp_path):
    (tmp_path / "d.yaml").write_text("reporting_scale: [50, 10]\ncut: [60]\n")
    design = load_design(tmp_path / "d.yaml", reporting_scale=(500, 100), stop_se=30)
    assert (design.cut, design.stop_se) == ((1,), 0.3)


@pytest.mark.parametrize("name", IN_THETA)
def test_a_value_left_in_theta_is_refused(name):
    typed = 1 if name == "prior_sd" else IN_THETA[name]
    with refused(name, naming="θ"):
        Design(**T, **{name: typed})


@pytest.mark.parametrize(
    "settings, named, facts",
    [
        ({"cut": 60}, ["cut", "reporting_scale"], []),
        ({"reporting_scale": (50, 0)}, ["reporting_scale"], []),
        ({"reporting_scale": 50}, ["reporting_scale"], []),
        ({**T, "cut": 600}, ["cut"], ["-150 to 250"]),
        ({**T, "prior_sd": 101}, ["prior_sd"], ["0.5 to 100"]),
        ({**T, "abilities": pd.DataFrame({"theta": [-1, 1]})}, [], ["θ", "60"]),
    ],
)
def test_what_cant_be_on_the_scale_is_refused(settings, named, facts):
    with refused(*named, naming=facts):
        Design(**settings)


def test_a_k_file_brings_its_scale_and_its_file_of_scores(oracle_bank, tmp_path):
    people = pd.DataFrame({"T score": range(25, 75), "prior_mean": range(30, 80), "prior_sd": 6})
    people.to_csv(tmp_path / "people.csv", index=False)
    first = simulate(oracle_bank, **T, cut=60, abilities=tmp_path / "people.csv", examinees=50)
    write_table(first.items, tmp_path / "k.csv")
    again = simulate(oracle_bank, exposure=tmp_path / "k.csv", examinees=50)
    assert (again.design.cut, again.design.prior_sds[0], again.notes) == ((1,), 0.6, first.notes)
    moved = simulate(oracle_bank, exposure=tmp_path / "k.csv", cut=55, examinees=50)
    assert moved.design.cut == (0.5,)
    assert re.findall(r"\d+", moved.notes[0]) == ["60", "55"]

    people.drop(columns="prior_sd").to_csv(tmp_path / "people.csv", index=False)
    with refused("abilities", naming="people.csv"):
        simulate(oracle_bank, exposure=tmp_path / "k.csv", examinees=50)


def test_a_session_speaks_the_scale_and_gives_the_same_items(oracle_bank):
    plain = any_engine(oracle_bank, cut=0).start(prior_mean=0.8, prior_sd=0.5)
    scaled = any_engine(oracle_bank, **T, cut=50).start(prior_mean=58, prior_sd=5)
    assert (scaled.estimate, scaled.se) == pytest.approx((58, 5))
    ours, theirs = (finish(session, [1, 0] * 10) for session in (plain, scaled))
    assert list(theirs.id) == list(ours.id)
    assert list(theirs.estimate) == pytest.approx(list(50 + 10 * ours.estimate))
    assert list(theirs.se) == pytest.approx(list(10 * ours.se))
    assert (scaled.cuts_passed, scaled.stopped_by) == (1, "length")
