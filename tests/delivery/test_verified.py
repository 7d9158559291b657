"""An Engine delivers only the test that k was verified for."""

import pickle
import shlex
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from made_up_blueprints import row
from refusals import refused

from itemcast import Engine, UnverifiedError, calibrate, read_bank, simulate, write_table
from itemcast.cli import main
from itemcast.kfile.differences import Change

RELEASED = Path(__file__).parents[1] / "released"
ITEMS = pd.DataFrame(
    {
        "id": [f"i{number:02}" for number in range(60)],
        "a": np.linspace(0.6, 1.8, 60) + 1e-11 / 3,
        "b": 2 * np.sin(np.arange(60)),
        "c": 0.2,
        "area": ["x", "y"] * 30,
    }
)
TEST = {"scale": 1.7, "length": 4, "max_exposure": 0.3, "margin": 0.2}
ROWS = [row("Number", "", 4, 4), row("Number", 'area == "x"', 2, 2)]


@pytest.fixture(scope="module")
def fitted():
    return calibrate(ITEMS, **TEST)


@pytest.fixture(autouse=True)
def _beside_a_bank(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_table(ITEMS, "bank.csv")


def reasons(bank=ITEMS, **keywords):
    with pytest.raises(UnverifiedError) as caught:
        Engine(bank, **keywords)
    with pytest.warns(UserWarning):
        anyway = Engine(bank, **keywords, unverified=True)
    assert anyway.differences == pickle.loads(pickle.dumps(caught.value)).differences
    return {each.kind for each in anyway.differences}


def commands(bank, **keywords):
    with pytest.raises(UnverifiedError) as caught:
        Engine(bank, **keywords)
    lines = [line for line in str(caught.value).splitlines() if line.startswith("  itemcast ")]
    return [shlex.split(line)[1:] for line in lines]


def test_only_a_test_without_a_cap_needs_no_k():
    assert reasons(scale=1.7) == {Change.NOT_VERIFIED}
    capped = {"scale": 1.7, "max_exposure": 1, "cap_column": "limit"}
    assert reasons(ITEMS.assign(limit=0.9), **capped) == {Change.NOT_VERIFIED}
    assert Engine(ITEMS, scale=1.7, max_exposure=1).notes == []


def test_k_without_its_record_is_refused(fitted):
    plain = fitted.items.drop(columns=["k_design", "k_format"])
    for k in (fitted.k, dict(zip(ITEMS["id"], fitted.k, strict=True)), plain):
        assert reasons(exposure=k, **TEST) == {Change.NOT_RECORDED}
    assert reasons(design=fitted.design, exposure=fitted.k) == {Change.NOT_RECORDED}


@pytest.mark.parametrize(
    ("bank", "keywords", "kind"),
    [
        (ITEMS.assign(b=-ITEMS["b"]), {}, Change.PARAMETERS),
        (ITEMS[1:], {}, Change.ITEMS_LEFT),
        (ITEMS, {"exclude": "i07"}, Change.ITEMS_LEFT),
        (ITEMS, {"pool": ITEMS["id"][1:].tolist()}, Change.ITEMS_LEFT),
        (ITEMS, {"length": 5}, Change.SETTING),
        (ITEMS, {"population_mean": 1}, Change.SETTING),
        (ITEMS, {"exempt": "i07"}, Change.SETTING),
    ],
)
def test_another_test_is_refused(fitted, bank, keywords, kind):
    assert reasons(bank, exposure=fitted.items, **keywords) == {kind}


@pytest.mark.parametrize(
    "edit",
    [
        lambda table: table.assign(k=np.floor(table["k"] * 10) / 10),
        lambda table: table.assign(k=table["k"].to_numpy()[::-1]),
        lambda table: table.assign(k=table["k"].where(table["k"] > table["k"].min(), 1)),
        lambda table: table.assign(k_design=table["k_design"].str.replace("gth: 4", "gth: 5")),
        lambda table: table.drop(columns="k_checksum"),
        lambda table: table.drop(columns=["a", "b"]),
        lambda table: table.drop(columns=["c", "model"]),
    ],
)
def test_an_edited_k_file_is_refused(fitted, edit):
    assert reasons(exposure=edit(fitted.items)) == {Change.EDITED}


def test_a_k_file_that_serves_as_the_bank_can_t_be_edited_either(fitted):
    write_table(fitted.items, "k.csv")
    assert Engine("k.csv", exposure="k.csv").notes == []
    write_table(fitted.items.assign(b=-fitted.items["b"]), "k.csv")
    assert reasons("k.csv", exposure="k.csv") == {Change.EDITED}


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=10)
@given(st.integers(0, 999), st.sampled_from([(",", "."), (";", ",")]), st.integers(9, 15))
def test_a_spreadsheet_may_sort_the_rows_and_drop_digits(fitted, seed, marks, digits):
    table = fitted.items.sample(frac=1, random_state=seed).rename(columns=str.upper)
    table.to_csv("k.csv", sep=marks[0], decimal=marks[1], float_format=f"%.{digits}g", index=False)
    assert Engine(ITEMS[::-1], exposure="k.csv").notes == []


@pytest.mark.parametrize(("mean", "examinees"), [(2, 3000), (0, 30)])
def test_an_audit_that_did_not_show_the_cap_to_hold_is_refused(fitted, mean, examinees):
    audit = simulate(ITEMS, exposure=fitted, population_mean=mean, examinees=examinees)
    assert reasons(exposure=audit.items) == {Change.NOT_VERIFIED}
    forged = audit.items["k_design"].str.replace(r"cap_holds: \w+", "cap_holds: true", regex=True)
    assert reasons(exposure=audit.items.assign(k_design=forged)) == {Change.EDITED}


def test_the_printed_commands_settle_it(fitted):
    write_table(fitted.items[["id", "k"]], "plain.csv")
    audit, calibration = commands("bank.csv", exposure="plain.csv", **TEST)
    assert (main(audit), main(calibration)) == (0, 0)
    for k in ("audit/items.csv", "new_k.csv"):
        engine = Engine("bank.csv", exposure=k)
        assert (engine.notes, engine.design.length, engine.design.max_exposure) == ([], 4, 0.3)

    changes = {"exclude": ["i58", "i59"], "length": 3}
    assert main(commands("bank.csv", exposure="new_k.csv", **changes)[1]) == 0
    assert Engine("bank.csv", exposure="new_k.csv", **changes).notes == []


def test_the_printed_calibration_is_for_the_recorded_population():
    Path("pupils.txt").write_text("1.0\n0.5\n")
    write_table(calibrate("bank.csv", abilities="pupils.txt", **TEST).items, "k.csv")
    assert main(commands("bank.csv", exposure="k.csv", length=3)[1]) == 0
    assert simulate("bank.csv", exposure="new_k.csv", examinees=1).design.abilities == (1, 0.5)


@pytest.mark.slow
def test_a_file_of_0_1_0_is_delivered_once_it_is_audited():
    bank, k = RELEASED / "0.1.0" / "bank.csv", RELEASED / "0.1.0" / "k.csv"
    assert main(commands(bank, exposure=k)[0]) == 0
    assert Engine(bank, exposure="audit/items.csv").design.ties == "bank-order"


@pytest.mark.parametrize(
    ("edit", "kind"),
    [
        (lambda table: table.assign(k=np.floor(table["k"] * 10) / 10), Change.EDITED),
        (
            lambda table: table.assign(k=1, exposure_rate=table["selection_rate"]),
            Change.NOT_VERIFIED,
        ),
        (lambda table: table.drop(columns="selection_rate"), Change.NOT_VERIFIED),
    ],
)
def test_format_1_is_accepted_only_if_its_own_rates_hold(edit, kind):
    bank, k = RELEASED / "0.2.0" / "bank.csv", pd.read_csv(RELEASED / "0.2.0" / "k_content.csv")
    assert Engine(bank, exposure=k).notes == []
    assert reasons(bank, exposure=edit(k)) == {kind}


def test_attributes_that_changed_inside_a_bank_are_noticed():
    areas, items = ITEMS[["id", "area"]], ITEMS.drop(columns="area")
    test = {**TEST, "constraints": ROWS}
    k = calibrate(read_bank(items, 1.7, attributes=areas), **test).items
    assert Engine(read_bank(items, 1.7, attributes=areas), exposure=k).notes == []
    moved = read_bank(items, 1.7, attributes=areas.assign(area=sorted(areas["area"])))
    assert reasons(moved, exposure=k) == {Change.LABELS}
    assert reasons(moved, exposure=k.drop(columns="item_labels")) == {Change.EDITED}


def test_an_edit_in_a_copy_of_the_test_s_folder_is_asked_about():
    Path("exam").mkdir()
    shutil.copy("bank.csv", "exam")
    Path("exam/enemies.csv").write_text("item1,item2\ni01,i02\n")
    write_table(calibrate("exam/bank.csv", enemies="exam/enemies.csv", **TEST).items, "exam/k.csv")
    shutil.copytree("exam", "copy")
    assert Engine("copy/bank.csv", exposure="copy/k.csv").notes == []
    Path("copy/enemies.csv").write_text("item1,item2\ni01,i02\ni58,i59\n")
    with refused("enemies", naming="copy/enemies.csv"):
        Engine("copy/bank.csv", exposure="copy/k.csv")
    assert Engine("exam/bank.csv", exposure="exam/k.csv").notes == []


def test_rows_that_were_verified_apart_are_refused_together(fitted):
    bank = ITEMS.assign(a=np.where(ITEMS.index >= 55, 0.5, ITEMS["a"]))
    mixed = pd.concat([fitted.items[:55], calibrate(bank, **TEST).items[55:]])
    assert reasons(bank, exposure=mixed) == {Change.EDITED}


def test_a_cap_or_label_that_is_edited_in_both_files_is_refused():
    content = {"content_column": "area", "content": {"x": 1 / 2, "y": 1 / 2}}
    bank = ITEMS.assign(limit=0.3)
    k = calibrate(bank, cap_column="limit", **content, **TEST).items
    assert reasons(bank.assign(limit=0.1), exposure=k.assign(cap=0.1)) == {Change.EDITED}
    order = np.argsort(ITEMS["b"]).to_numpy()
    relabelled = k.assign(item_labels=k["item_labels"].to_numpy()[order])
    moved = bank.assign(area=bank["area"].to_numpy()[order])
    assert reasons(moved, exposure=relabelled) == {Change.EDITED}


def test_the_checksum_counts_whatever_format_the_file_claims(fitted):
    longer = fitted.items["k_design"].str.replace("gth: 4", "gth: 5")
    assert reasons(exposure=fitted.items.assign(k_design=longer, k_format=1)) == {Change.EDITED}


@pytest.mark.slow
def test_an_edit_that_the_rates_of_format_1_don_t_show_is_found_by_simulation():
    folder = RELEASED / "0.2.0"
    k = pd.read_csv(folder / "k_content.csv")
    longer = k["k_design"].str.replace(r" length: \d+", " length: 30", regex=True)
    assert reasons(folder / "bank.csv", exposure=k.assign(k_design=longer)) == {Change.EDITED}


def test_the_printed_commands_carry_what_a_bank_was_read_with(fitted):
    write_table(fitted.items, "k.csv")
    bank = read_bank("bank.csv", 1, exclude=["i59"])
    audit, calibration = commands(bank, exposure="k.csv")
    assert main(calibration) == 0
    assert Engine(bank, exposure="new_k.csv").notes == []
    main([*audit, "--examinees", "10"])
    assert reasons(bank, exposure="audit/items.csv") == {Change.NOT_VERIFIED}


def test_a_start_of_a_kind_that_k_was_not_made_for_is_refused(fitted):
    with refused("first_estimate"):
        Engine(ITEMS, exposure=fitted).start(first_estimate=1.5)
    thetas = np.linspace(-2, 2, 500)
    pupils = pd.DataFrame({"theta": thetas, "first_estimate": thetas})
    engine = Engine(ITEMS, exposure=calibrate(ITEMS, abilities=pupils, **TEST))
    assert engine.start(first_estimate=1.5).estimate == 1.5
    with refused("first_estimate"):
        engine.start()


def test_constraints_without_a_length_row_keep_the_default_length():
    test = {"scale": 1.7, "length": 20, "max_exposure": 1, "constraints": ROWS[1:]}
    k = simulate(ITEMS, examinees=5, **test).items
    assert Engine(ITEMS, exposure=k).design.length == 20
