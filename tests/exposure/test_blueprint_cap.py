"""The cap under a blueprint, on banks small enough to reason about."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from bank_text import EXAMPLES
from html_pages import Page

from itemcast import CapError, Engine, ItemcastError, audit_page, calibrate, simulate, write_table
from itemcast.cli import main

LENGTH = {"id": "length", "type": "Number", "lb": 4, "ub": 4}
PASSAGES = [
    LENGTH,
    {"type": "Number", "what": "Passage", "lb": 1, "ub": 1},
    {"type": "Number", "condition": "Per Passage", "lb": 2, "ub": 2},
]


def count(name, condition, lb, ub):
    return {"id": name, "type": "Number", "condition": condition, "lb": lb, "ub": ub}


@pytest.fixture(scope="module")
def bank():
    random = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "id": [f"i{n}" for n in range(36)],
            "a": random.lognormal(0, 0.3, 36).round(2),
            "b": random.normal(size=36).round(2),
            "area": ["only", "rare", "rare", *["common"] * 33],
            "STID": [""] * 18 + [f"P{n // 3}" for n in range(18)],
        }
    )


@pytest.fixture(scope="module")
def with_passages(bank):
    rows = [*PASSAGES, count("lone", 'AREA == "only"', 1, 1)]
    return calibrate(bank, scale=1.7, constraints=rows, max_exposure=0.35, exempt="i0")


def rates_in(traces, bank):
    """Of items, and of passages, counted from the tests themselves."""
    tests = traces.merge(bank, on="id")
    examinees = traces.examinee.nunique()
    passages = tests[tests.STID != ""].groupby("STID").examinee.nunique()
    return tests.id.value_counts() / examinees, passages / examinees


def test_every_item_and_passage_is_within_the_cap_but_the_one_that_is_forced(bank, with_passages):
    fresh = simulate(bank, exposure=with_passages, seed=9, examinees=20_000, traces=20_000)
    items, passages = rates_in(fresh.traces, bank)
    assert items.pop("i0") == 1
    assert 0.29 < max(items.max(), passages.max()) <= 0.35
    assert fresh.verdict.highest == max(items.max(), passages.max())
    table = fresh.items.set_index("id")
    assert table.groupby("stimulus").k.nunique().drop("").max() == 1
    stated = table.groupby("stimulus").stimulus_exposure_rate.first()
    assert list(stated[passages.index]) == pytest.approx(list(passages))


def test_the_verdict_names_what_is_forced_and_why(with_passages):
    verdict = with_passages.verdict
    assert (verdict.exempt, verdict.unmodelled) == (("item i0",), ())
    assert verdict.exempt[0] in str(verdict)
    assert [row.id for row in with_passages.blueprint.forced[0].because] == ["lone"]
    assert with_passages.summary["forced_items"] == ["i0"]
    assert with_passages.summary["violations"] == 0
    assert with_passages.verdict.cap_used == pytest.approx(0.9, abs=0.02)


def test_a_passage_over_the_cap_breaks_it_though_its_items_are_under():
    """Two passages share the examinees, and each gives one of its four identical items."""
    bank = pd.DataFrame({"id": range(8), "b": 0, "STID": [*"ppppqqqq"]})
    rows = [{**LENGTH, "lb": 1, "ub": 1}, PASSAGES[1]]
    result = simulate(bank, scale=1, constraints=rows, max_exposure=0.3, examinees=4000)
    assert result.items.exposure_rate.max() < 0.15
    assert (result.verdict.holds, result.verdict.passages_over) == (False, 2)
    assert "2 passages" in str(result.verdict)


def test_exposure_counts_the_ineligible_items_that_were_needed():
    """The better item is given unless it is ineligible and the other eligible: 1 − 0.9 × 0.1."""
    bank = pd.DataFrame({"id": ["x", "y"], "a": [2, 1], "b": 0})
    rows = [{**LENGTH, "lb": 1, "ub": 1}]
    result = simulate(bank, scale=1, constraints=rows, exposure=[0.1, 0.1], examinees=20_000)
    assert result.verdict.holds is False
    assert result.verdict.highest == pytest.approx(0.91, abs=0.007)
    assert result.summary["ineligible_rate"] == pytest.approx(0.81, abs=0.01)


@pytest.mark.slow
def test_a_group_too_small_for_the_cap_names_its_row_and_a_cap_that_holds(bank):
    design = {"scale": 1.7, "constraints": [LENGTH, count("few", 'AREA == "rare"', 1, 1)]}
    with pytest.raises(CapError, match=r"few \(.* 0\.5 ") as raised:
        calibrate(bank, design, max_exposure=0.3)
    workable = raised.value.workable_cap
    assert 0.5 < workable < 0.6
    assert raised.value.suggestions == [{"max_exposure": workable}]
    assert calibrate(bank, design, max_exposure=workable).verdict.holds


def test_an_item_that_k_cannot_reach_is_an_error_and_no_verdict(bank):
    """The passage is in every test, so nothing holds its best items back."""
    rows = [*PASSAGES, {"type": "Include", "what": "Passage", "condition": 'STID == "P0"'}]
    with pytest.raises(CapError, match=r"P0.*row 4") as raised:
        calibrate(bank, scale=1.7, constraints=rows, max_exposure=0.7, margin=0.2)
    assert raised.value.items in [("i18",), ("i19",), ("i20",)]
    assert raised.value.suggested_cap is None


@pytest.mark.slow
def test_conditional_k_holds_for_passages_at_one_ability(bank):
    design = {"scale": 1.7, "constraints": PASSAGES, "max_exposure": 0.5, "margin": 0.15}
    result = calibrate(bank, design, conditional=True)
    for theta in (-3, 0.45, 2):
        run = {"theta": theta, "conditional": False, "examinees": 3000, "traces": 3000}
        items, passages = rates_in(simulate(bank, exposure=result, **run).traces, bank)
        assert 0.3 < max(items.max(), passages.max()) <= 0.5


@pytest.mark.parametrize("margin", [0.05, 0.2])
def test_k_aims_at_the_margin(bank, margin):
    result = calibrate(bank.drop(columns="STID"), scale=1.7, length=3, margin=margin)
    assert result.verdict.cap_used == pytest.approx(1 - margin, abs=margin / 5)


def test_enemies_alone_hold_the_cap_and_never_run_out(bank):
    pairs = [[f"i{n}", f"i{(n + step) % 36}"] for n in range(36) for step in (1, 2)]
    items = bank.drop(columns="STID")
    result = calibrate(items, scale=1.7, length=4, max_exposure=0.3, enemies=pairs)
    fresh = simulate(items, exposure=result, seed=9, examinees=300_000)
    assert fresh.items.exposure_rate.max() <= 0.3
    assert (fresh.summary["violations"], fresh.summary["tests_checked"]) == (0, 10_000)


def test_an_unenforced_blueprint_counts_the_tests_that_break_it(bank):
    rows = [LENGTH, count("few", 'AREA == "rare"', 1, 2)]
    result = simulate(bank, scale=1.7, constraints=rows, enforce=False, examinees=900, traces=900)
    rare = result.traces.id.isin(["i1", "i2"]).groupby(result.traces.examinee).sum()
    assert result.summary["violations"] == (rare == 0).sum() > 0
    assert result.summary["mean_length"] == 4
    assert "shadow" not in str(result.verdict)


@pytest.mark.slow
def test_a_k_file_brings_its_blueprint_and_asks_for_one_that_changed(bank, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    bank.to_csv("bank.csv", index=False)
    rows = [*PASSAGES, *(count(f"r{n}", f"B > {n / 20 - 1}", 0, 4) for n in range(20))]
    pd.DataFrame(rows).to_csv("rows.csv", index=False)
    fitted = calibrate("bank.csv", scale=1.7, constraints="rows.csv", max_exposure=0.5, margin=0.2)
    write_table(fitted.items, "k.csv")

    assert main(["simulate", "bank.csv", "--exposure", "k.csv", "-o", "out"]) == 0
    summary = json.loads(Path("out/summary.json").read_text())
    assert (summary["cap_holds"], summary["mean_length"], summary["notes"]) == (True, 4, [])
    assert list(
        pd.read_csv("out/blueprint.csv").set_index("id").loc["length", ["least", "most"]]
    ) == [4, 4]
    assert Engine("bank.csv", exposure="k.csv").design.constraints == fitted.design.constraints

    moved = bank.assign(STID=bank.STID.replace("P0", "P9"))
    assert "i18" in simulate(moved, exposure="k.csv", examinees=9).notes[0]
    pd.DataFrame(rows[:-1]).to_csv("rows.csv", index=False)
    with pytest.raises(ItemcastError, match=r"rows\.csv"):
        simulate("bank.csv", exposure="k.csv")


@pytest.mark.slow
def test_the_page_shows_constraints_passages_and_the_cost(with_passages):
    page = Page(audit_page(with_passages))
    assert list(page.table("Constraint").set_index("Constraint").loc["lone"])[1:] == [
        "1",
        "1",
        "100%",
        "0",
    ]
    shown = page.table("Passage").set_index("Passage")["Exposure"].astype(float)
    expected = with_passages.items.groupby("stimulus").stimulus_exposure_rate.first()
    assert list(shown) == pytest.approx(list(expected[shown.index]), abs=1e-4)
    assert "i0" not in list(page.table("Item")["Item"])
    assert "What the blueprint costs" in page.text


def test_tables_given_as_frames_are_followed(bank):
    rows, pairs = pd.DataFrame(PASSAGES), pd.DataFrame({"item1": ["i0"], "item2": ["i1"]})
    result = simulate(bank, scale=1.7, constraints=rows, enemies=pairs, examinees=50)
    assert result.summary["mean_length"] == 4
    assert "enemies 1" in list(result.blueprint.constraints.id)


def test_an_enemy_column_that_no_row_names_still_qualifies_the_verdict(bank):
    items = bank.drop(columns="STID").assign(enemy_set=["a", "a", *[""] * 34])
    for condition, unmodelled in (('AREA == "rare"', ("enemy_set",)), ('ENEMY.SET == "a"', ())):
        rows = [LENGTH, {"type": "Enemy", "condition": condition}]
        assert (
            simulate(items, scale=1.7, constraints=rows, examinees=9).verdict.unmodelled
            == unmodelled
        )


def test_the_example_s_k_file_finds_every_file_again(tmp_path, monkeypatch):
    monkeypatch.chdir(EXAMPLES.parent)
    bank, design = "examples/blueprint/bank.csv", "examples/blueprint/design.yaml"
    first = simulate(bank, design, examinees=5)
    write_table(first.items, tmp_path / "k.csv")
    again = simulate(bank, exposure=tmp_path / "k.csv", examinees=5)
    assert (again.design.stimuli, again.notes) == (first.design.stimuli, [])


def test_notes_name_the_row_that_changed_and_rows_that_moved_under_index(bank):
    rows = [LENGTH, count("early", "INDEX <= 9", 2, 2)]
    first = simulate(bank, scale=1.7, constraints=rows, examinees=5)
    changed = [LENGTH, count("early", "INDEX <= 9", 1, 2)]
    (note,) = simulate(bank, exposure=first, constraints=changed, examinees=5).notes
    assert "early" in note
    (note,) = simulate(bank.sort_values("b"), exposure=first, examinees=5).notes
    assert "INDEX" in note


@pytest.mark.parametrize(
    "row, settings, message",
    [
        (count("code", 'STD == "1.10"', 1, 1), {}, r"1\.1 and 1\.10"),
        (count("code", "STD %in% c(1.1, 3)", 1, 1), {}, r"1\.1 and 1\.10"),
        (count("code", "STD", 0, 4), {}, r"1\.1 and 1\.10"),
        (count("each", "AREA", 1, 2), {"exclude": "i0"}, "each"),
        (
            {"type": "Include", "what": "Passage", "condition": 'STID == "P6"'},
            {"stimuli": pd.DataFrame({"STID": [f"P{n}" for n in range(7)]})},
            "P6",
        ),
    ],
)
def test_a_row_never_comes_to_mean_something_else_in_silence(bank, row, settings, message):
    coded = bank.assign(std=["1.1", "1.10", "1.2"] * 12)
    with pytest.raises(ItemcastError, match=message):
        simulate(coded, scale=1.7, model="2PL", constraints=[LENGTH, row], examinees=5, **settings)
