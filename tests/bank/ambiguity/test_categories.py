"""An item is never read with fewer categories than its file shows."""

from functools import partial

import numpy as np
import pytest
from bank_text import assert_refused, bank_from, bank_of, follow

RANDOM = np.random.default_rng(1)
A = RANDOM.uniform(1, 2.5, 12).round(2)
STEPS = (np.sort(RANDOM.normal(size=(12, 3))) + np.array([0, 0.1, 0.2])).round(2)


@pytest.mark.parametrize(
    "cell", ["-0.35;0.35", "-0.35,0.35", "[-0.35, 0.35]", "c(-.35, .35)", "-0,35;0,35", "-.35 .35"]
)
@pytest.mark.parametrize("name", ["steps", "Stufen"])
def test_offsets_listed_in_one_cell(cell, name):
    read = partial(bank_of, {"b": [-0.5, 1], "max_score": [1, 2], name: ["", cell]})
    np.testing.assert_allclose(follow(read, 0, 0).steps, [[-0.5, np.nan], [0.65, 1.35]])


def test_thresholds_listed_in_one_cell():
    read = partial(bank_from, "id,model,a,thresholds / x,GRM,1.2,-1;0;1.5 / y,GRM,0.8,0.5;1")
    np.testing.assert_allclose(follow(read, 0).steps, [[-1, 0, 1.5], [0.5, 1, np.nan]])


@pytest.mark.parametrize(
    ("name", "plain", "other"),
    [
        *[(name, 2, 3) for name in ("ncat", "Number of categories", "n_cat")],
        *[(name, 1, 2) for name in ("max_score", "Points", "MaxMarks", "n_steps")],
        ("score range", "0-1", "0-2"),
        ("polytomous", "no", "yes"),
        *[
            ("type", "MC", model)
            for model in ("partial credit", "GPCM", "PC", "CR (graded response)")
        ],
    ],
)
def test_a_sign_of_more_categories_stops_the_run(name, plain, other):
    text = f"id,b,{name} / x,-0.5,{plain} / y,1.2,"
    assert len(bank_from(f"{text}{plain}")) == 2
    assert_refused(f"{text}{other}", f"{name} .* item y")
    assert follow(partial(bank_from, f"{text}{other}"), 0).top_score.tolist() == [1, 1]


def test_a_sign_that_the_thresholds_contradict():
    assert_refused("a,b1,b2,max_score / 1,0,1.5,3", "graded with 3 categories", model="graded")
    assert_refused("a,cb1,cb2,type / 1,0,1.5,MC / 1,0,1.5,GPCM", "type is 'GPCM'")


def test_codes_that_only_resemble_such_signs():
    text = "id,a,b,c,area,standard,forms,points / x,1,-1,0,PC,1.2;3.4,1;2,1 / y,1,0,0.2,WK,2.1,3,2"
    assert len(bank_from(text)) == 2


@pytest.mark.parametrize("model", ["graded", "GPC"])
@pytest.mark.parametrize(
    "name", ["thr3", "b3_new", "b3*", "Threshold III", "b_top", "third", "level"]
)
def test_a_further_threshold_under_another_name(name, model):
    columns = {"a": A, "b1": STEPS[:, 0], "b2": STEPS[:, 1], name: STEPS[:, 2]}
    read = partial(bank_of, columns, model=model)
    np.testing.assert_allclose(follow(read, 0).steps, STEPS)
    np.testing.assert_allclose(follow(read, -1).steps, STEPS[:, :2])


def test_a_further_threshold_may_be_the_first():
    columns = {"a": A, "b1": STEPS[:, 1], "b2": STEPS[:, 2], "lowest": STEPS[:, 0]}
    np.testing.assert_allclose(follow(partial(bank_of, columns, model="graded"), 0).steps, STEPS)


@pytest.mark.parametrize(
    ("names", "sign"), [(("a1", "d1", "d2"), -1), (("PAR1", "PAR2", "PAR3"), 1)]
)
def test_a_further_threshold_in_other_formats(names, sign):
    values = [np.ones(12), *(sign * STEPS.T)]
    read = partial(bank_of, {"model": "GR"} | dict(zip([*names, "last"], values, strict=True)))
    np.testing.assert_allclose(follow(read, 0).steps, STEPS)


def test_one_set_of_thresholds_under_two_stems():
    read = partial(bank_of, dict(zip(["b1", "b2", "step3"], STEPS.T, strict=True)), model="PC")
    np.testing.assert_allclose(follow(read, 0).steps, STEPS)


def test_statistics_beside_thresholds_are_ignored():
    extras = {"centre": STEPS.mean(axis=1).round(2), "se_b3": A / 10, "infit": A}
    columns = {"a": A} | dict(zip(["b1", "b2", "b3"], STEPS.T, strict=True)) | extras
    assert bank_of(columns, model="GPC").columns_ignored == tuple(extras)
