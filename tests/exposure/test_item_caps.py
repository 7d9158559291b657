"""Item-specific caps, and tests with no cap at all."""

import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_up import logistic_bank

from itemcast import (
    CapError,
    Design,
    Engine,
    ItemcastError,
    calibrate,
    compare,
    read_bank,
    simulate,
    write_table,
)
from itemcast.cat.simulator import Simulator
from itemcast.design.caps import item_caps
from itemcast.design.open_bank import load_test
from itemcast.exposure.audit import by_ability, stress
from itemcast.messages import settings_in

TEST = {"scale": 1.7, "length": 4, "max_exposure": 0.3, "cap_column": "Limit", "margin": 0.1}
CAPS = np.array([1, 0.05, 0.1, 0.5, 0.1, 0.4, *[0.3] * 34])


@pytest.fixture(scope="module")
def bank():
    """The first six are the best, and i4 and i5 are identical."""
    random = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "id": [f"i{n}" for n in range(40)],
            "a": [2.5, 2, 2, 2, 1.9, 1.9, *random.uniform(0.6, 1.2, 34).round(2)],
            "b": [0, 0.5, -0.5, 0.1, -0.1, -0.1, *random.normal(size=34).round(2)],
            "Limit": ["1", "5%", "0.1", "50 %", "0,1", "40.00%", *[""] * 34],
        }
    )


@pytest.fixture(scope="module")
def fitted(bank):
    return calibrate(bank, TEST)


def counted(result, examinees=200_000, **population):
    design = result.design.replace(seed=99, **population)
    return Simulator(result.bank, design).run(result.k, examinees).exposure_rate


def caps_of(cells):
    bank = logistic_bank(1, np.zeros(len(cells)), limit=cells)
    return item_caps(bank, Design(cap_column="limit"))


@given(st.lists(st.integers(5, 1000), min_size=1, max_size=5))
def test_a_percentage_is_the_same_cap_as_its_share(thousandths):
    shares = [n / 1000 for n in thousandths]
    assert caps_of([f"{n / 10}%" for n in thousandths] + [""]).tolist() == [*shares, 0.2]


@pytest.mark.parametrize(
    ("cell", "fix"),
    [("10", "10%"), ("0", "exclude")]
    + [(cell, "0.005") for cell in ("low", "-0.1", "0.001", "150%", "0.1; 0.2")],
)
def test_a_bad_cap_is_named_with_its_item(cell, fix):
    with pytest.raises(ItemcastError, match=f"i1.*'{cell}'.*{fix}"):
        caps_of(["0.1", cell])


@pytest.mark.parametrize("name", ["limit", "cap", "c_max", "Ceiling"])
@pytest.mark.parametrize("caps", [["0.1", "0.25", ""], ["1", "0.9", "100%"]])
def test_the_column_is_never_taken_for_a_parameter(name, caps):
    items = pd.DataFrame({"id": ["x", "y", "z"], "a": [1.1, 0.8, 1.4], "b": [-1.2, 0.3, 1.5]})
    own = items[["id"]].assign(**{name: caps})
    for source, attributes in [(items.merge(own), None), (items, own), (read_bank(items, 1), own)]:
        bank, design = load_test(
            source, None, {"scale": 1, "cap_column": name, "attributes": attributes}
        )
        assert (bank.c.max(), bank.d.min()) == (0, 1)
        assert item_caps(bank, design)[1] == float(caps[1])


@pytest.mark.parametrize(("name", "cause"), [("a", "read as the items' a"), ("top", "no column")])
def test_a_wrong_column_is_refused(bank, name, cause):
    with pytest.raises(ItemcastError, match=cause):
        calibrate(bank.drop(columns="Limit"), TEST, cap_column=name)


def test_each_item_comes_near_its_own_cap_and_a_cap_of_1_frees_it(fitted):
    shares = counted(fitted) / CAPS
    assert shares.max() == shares[0] == fitted.k[0] == 1
    assert shares[1:6] == pytest.approx(0.9, abs=0.04)
    assert fitted.items["cap"].tolist() == CAPS.tolist()
    verdict = fitted.verdict
    assert (verdict.holds, verdict.highest, fitted.notes) == (True, 1, [])
    assert verdict.own_caps.share == pytest.approx(shares[1:].max(), abs=0.03)
    assert re.search(r"6 items.*0\.05 to 1.*0\.3", verdict.own_caps.description)
    assert verdict.own_caps.description in verdict.sentences


def test_a_lowered_cap_is_noticed_and_breaks_the_verdict(bank, fitted):
    lowered = bank.assign(Limit=bank["Limit"].replace({"0.1": "0.05", "5%": "0.05"}))
    audit = simulate(lowered, exposure=fitted.items, examinees=20_000)
    (note,) = audit.notes
    assert re.findall(r"\bi\d+", note) == ["i2"]
    verdict = audit.verdict
    assert (verdict.holds, verdict.items_over, verdict.own_caps.nearest) == (False, 1, "i2")
    assert "1 item is" in str(verdict)
    with pytest.raises(ItemcastError) as caught:
        Engine(lowered, exposure=fitted.items)
    assert caught.value.items == ("i2",)
    assert Engine(bank, exposure=fitted.items).notes == []


def test_a_k_file_serves_as_the_bank_with_its_caps(fitted, tmp_path):
    write_table(fitted.items, path := tmp_path / "k.csv")
    audit = simulate(path, exposure=path, examinees=1000)
    assert (audit.items["cap"].tolist(), audit.notes) == (CAPS.tolist(), [])
    write_table(fitted.items.assign(cap=[0.9, *[1] * 39]).drop(columns=["d", "model"]), path)
    assert read_bank(path).d.min() == 1


def test_the_audit_measures_each_item_against_its_own_cap(fitted):
    moved = max((counted(fitted, population_mean=by) / CAPS)[1:].max() for by in (-0.5, 0.5))
    assert stress(fitted).of_caps.if_mean_moves(0.5) == pytest.approx(moved, rel=0.04)
    at_one = by_ability(fitted).set_index("theta")["max_share_of_cap"][1]
    assert at_one == pytest.approx((counted(fitted, theta=1) / CAPS)[1:].max(), rel=0.04)


def test_item_specific_caps_hold_at_every_ability(bank):
    result = calibrate(bank, TEST, conditional=True, ability_range=(-1, 1))
    worst = np.max([counted(result, 50_000, theta=theta) for theta in (-1, -0.3, 0.4, 1)], axis=0)
    assert 0.85 < (worst / CAPS)[1:].max() <= 1


@pytest.mark.parametrize(
    ("limits", "settings"), [(["0.05"] * 40, ()), (["0.05"] * 20 + [""] * 20, ("max_exposure",))]
)
def test_caps_that_add_up_to_too_little_name_some_that_hold(bank, limits, settings):
    with pytest.raises(CapError, match=r"at least 4,.* 2\.") as error:
        calibrate(bank.assign(Limit=limits), TEST, max_exposure=0.05)
    cap = error.value.workable_cap
    assert (error.value.settings, error.value.suggested_cap) == (settings, cap)
    raised = limits if "" in limits else [cap] * 40
    assert calibrate(bank.assign(Limit=raised), TEST, max_exposure=cap).verdict.holds


@pytest.mark.slow
def test_under_a_blueprint_a_passage_is_held_down_by_its_strictest_cap(bank):
    items = bank.assign(STID=["", *(f"P{n // 3}" for n in range(18)), *[""] * 21])
    rows = [
        {"id": "length", "type": "Number", "lb": 4, "ub": 4},
        {"id": "one", "type": "Number", "what": "Passage", "lb": 1, "ub": 1},
        {"id": "two", "type": "Number", "condition": "Per Passage", "lb": 2, "ub": 2},
    ]
    stimuli = [{"STID": f"P{n}", "limit": "4%" * (n == 1)} for n in range(6)]
    test = TEST | {"constraints": rows, "stimuli": stimuli, "margin": 0.15, "max_exposure": 0.6}
    result = calibrate(items, test)
    tally = Simulator(result.bank, result.design.replace(seed=99)).run(result.k, 20_000)
    shares = tally.exposure_rate / np.where(CAPS == 0.3, 0.6, CAPS)
    passages = tally.shadow.passages_given / 20_000
    assert shares.max() == shares[0] == 1
    assert min(shares[1:4].max(), passages[1] / 0.04) > 0.7
    assert (passages <= [0.5, 0.04, 0.6, 0.6, 0.6, 0.6]).all()
    with pytest.raises(CapError, match=r"meet one \("):
        calibrate(items, test, stimuli=[row | {"limit": "0.1"} for row in stimuli])


def test_without_a_cap_there_is_no_verdict_no_alarm_and_no_fit(bank):
    items = bank.drop(columns="Limit").assign(passage=[f"P{n // 4}" for n in range(40)])
    result = calibrate(items, scale=1.7, length=4, max_exposure=1)
    assert result.verdict.holds
    assert result.examinees == result.tally.examinees
    finding, test = result.verdict.sentences
    assert ("1.0000 (item i0)" in finding, "cap" in finding) == (True, False)
    assert result.verdict.test in test
    assert Engine(items, exposure=result).notes == []


def test_abilities_are_read_on_the_reporting_scale(bank):
    in_theta, in_points = (
        simulate(bank, TEST, conditional=True, examinees=2000, ability_range=ends, **scale)
        for ends, scale in [((-1, 1), {}), ((40, 60), {"reporting_scale": (50, 10)})]
    )
    assert "every ability from 40 to 60" in str(in_points.verdict)
    expected = 50 + 10 * in_theta.items["worst_theta"]
    pd.testing.assert_series_equal(in_points.items["worst_theta"], expected)
    theirs, ours = stress(in_theta), stress(in_points)
    assert (ours.ability_range, ours.distances) == ((40, 60), [2.5, 5])
    assert ours.worst_ability == pytest.approx(50 + 10 * theirs.worst_ability)
    assert ours.if_mean_moves(5) == theirs.if_mean_moves(0.5)
    table = by_ability(in_theta, 5000)
    table[["theta", "bias", "rmse"]] = table[["theta", "bias", "rmse"]] * 10 + [50, 0, 0]
    pd.testing.assert_frame_equal(by_ability(in_points, 5000), table)


def test_a_bank_keeps_the_column_of_caps_that_it_was_read_with(bank):
    read, test = read_bank(bank, 1.7, cap_column="Limit"), {"length": 4, "max_exposure": 0.3}
    for exposure in (None, simulate(bank.drop(columns="Limit"), scale=1.7, **test, examinees=9)):
        assert list(simulate(read, **test, exposure=exposure, examinees=9).items.cap) == list(CAPS)
    assert simulate(read, **test, cap_column=None, examinees=9).verdict.own_caps is None


def test_a_bank_s_own_column_overrides_that_of_the_k_file(bank, fitted):
    stricter = read_bank(bank.assign(Low="5%"), 1.7, model="2PL", cap_column="Low")
    audit = simulate(stricter, exposure=fitted, examinees=2000)
    assert (audit.verdict.holds, audit.design.cap_column) == (False, "Low")


def test_one_design_s_caps_do_not_reach_another_in_a_comparison(bank):
    without = {name: value for name, value in TEST.items() if name != "cap_column"}
    found = compare(bank, [TEST, without], model="2PL", examinees=1000).calibrations.values()
    assert [each.design.cap_column for each in found] == ["Limit", None]


@pytest.mark.parametrize("name", ["max_exposure", "Cap", "rmax"])
def test_a_column_of_caps_that_goes_unused_gets_a_note(bank, name):
    result = simulate(
        bank.rename(columns={"Limit": name}).assign(model="2PL"), scale=1.7, length=4, examinees=9
    )
    assert ("cap_column", name.lower()) in settings_in(" ".join(result.notes))


@pytest.mark.parametrize("cell", ["#N/A", "none"])
def test_a_failed_look_up_is_no_blank(bank, cell):
    with pytest.raises(ItemcastError, match=f"i0.*'{cell}'"):
        simulate(bank.assign(Limit=[cell, *bank.Limit[1:]]), TEST)
