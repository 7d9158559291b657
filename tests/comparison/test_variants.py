from math import prod

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from refusals import refused

from itemcast import Design, ItemcastError
from itemcast.cli.design_flags import varied_settings
from itemcast.comparison.variants import variants


def designs_of(*arguments):
    return {each.name: each.settings.design() for each in variants(*arguments)}


@pytest.mark.parametrize(
    ("typed", "name", "values"),
    [
        ("length=10, 20,", "length", [10, 20]),
        ("Max-Exposure=.2,0.3", "max_exposure", [0.2, 0.3]),
        ("--stop_se=none,0.3", "stop_se", [None, 0.3]),
        ("estimator=EAP,wle", "estimator", ["eap", "wle"]),
        ("final-estimator=None,ml", "final_estimator", [None, "ml"]),
        ("bounds=[-3,3],-4 4,-5:5", "bounds", [[-3, 3], [-4, 4], [-5, 5]]),
        ("cut=none,0,[-1, 1]", "cut", [None, [0], [-1, 1]]),
        ("exclude=none,M1,[M2,M3]", "exclude", [None, ["M1"], ["M2", "M3"]]),
        ("content=[x=6,y=4],{x=5,y=5}", "content", [{"x": "6", "y": "4"}, {"x": "5", "y": "5"}]),
        ("content=none,x=6;y=4", "content", [None, {"x": "6", "y": "4"}]),
        ("conditional=no,True", "conditional", [False, True]),
        ("skip-unusable=off,on", "skip_unusable", [False, True]),
    ],
)
def test_values_are_read_as_after_their_own_flag(typed, name, values):
    assert varied_settings([typed]) == {name: values}


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        (["lenght=10,20"], "did you mean length"),
        (["length"], "as in length=20,30"),
        (["length=10,2.5"], "'2.5' as a whole number"),
        (["length=10", "Length=20"], "varied twice"),
        (["selection=progresive"], "did you mean progressive"),
        (["bounds=-3,3"], "two numbers in brackets"),
        (["cut=[0,1"], "brackets don't match"),
        (["cut=low"], "as numbers"),
        (["content=x=60,y=40"], "list in brackets"),
        (["conditional=maybe"], "yes or no"),
        (["abilities=none,missing.csv"], "can't read missing.csv"),
    ],
)
def test_a_mistyped_vary_names_its_cause(typed, message):
    with pytest.raises(ItemcastError, match=message):
        varied_settings(typed)


@given(
    st.dictionaries(
        st.sampled_from(["length", "seed", "threads"]),
        st.lists(st.integers(1, 4), min_size=1, max_size=5),
        min_size=1,
    )
)
def test_every_combination_comes_once(vary):
    designs = designs_of(None, None, vary, {}).values()
    found = {tuple(getattr(design, key) for key in vary) for design in designs}
    assert len(found) == len(designs) == prod(len(set(values)) for values in vary.values())


def test_each_layer_overrides_the_one_before(tmp_path):
    (tmp_path / "own.yaml").write_text("length: 11\nseed: 11\nestimator: ml\ntheta: 1")
    shared = {"length": 10, "seed": 10, "estimator": "map", "ties": "bank-order"}
    flags = {"length": 12, "seed": 12, "population_mean": 0.5}
    (design,) = designs_of([tmp_path / "own.yaml"], shared, {"length": [13]}, flags).values()
    assert (design.ties, design.estimator) == ("bank-order", "ml")
    assert (design.seed, design.length, design.theta, design.population_mean) == (12, 13, None, 0.5)


def test_a_setting_is_left_out_only_where_it_has_no_effect():
    vary = {"stop_se": [None, 0.3], "selection": ["information", "randomesque"]}
    designs = designs_of(None, None, vary, {"min_length": 5, "group_size": 3}).values()
    assert [(d.min_length, d.group_size) for d in designs] == [(1, 5), (1, 3), (5, 5), (5, 3)]
    with refused("group_size", "selection"):
        designs_of(None, None, {"group_size": [3, 4]}, {})


def test_names(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "old").mkdir()
    files = ["a.yaml", "old/a.yaml", "b.yaml"]
    for file in files:
        (tmp_path / file).write_text("length: 5")
    listed = designs_of([*files, "b.yaml", Design(), {"length": 3}], None, {}, {})
    assert list(listed) == ["a.yaml", "old/a.yaml", "b", "design 5", "design 6"]
    assert list(designs_of({"now": {}, "then": "b.yaml"}, None, {}, {})) == ["now", "then"]
    assert list(designs_of({"length": 5}, None, {"cut": [None, (0, 1)]}, {})) == [
        "cut=none",
        "cut=[0, 1]",
    ]
    lists = [[0.1] * 50, [0.2] * 50, pd.DataFrame({"theta": [0.0, 1.0]})]
    assert len(designs_of(None, None, {"abilities": lists}, {})) == 3


@pytest.mark.parametrize(
    ("designs", "vary", "message"),
    [
        (None, {}, "nothing to compare"),
        (None, {"length": range(1, 12), "seed": range(10)}, "110 designs, and the limit is 100"),
        (None, {"length": "10,20"}, "give a list"),
        (None, ["length"], "a dict of lists"),
        (5, {}, "give a Design"),
        (None, {"conditional": ["no"]}, "True or False"),
        ([{"length": 5}, {"lenght": 6}], {}, "did you mean length"),
    ],
)
def test_refusals(designs, vary, message):
    with pytest.raises(ItemcastError, match=message):
        variants(designs, None, vary, {})
