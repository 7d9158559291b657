"""Every route by which k could forget its test, and so be said to hold for another."""

import json
import pickle
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from bank_text import EXAMPLES
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from refusals import refused

from itemcast import Design, Engine, calibrate, predict, read_bank, simulate
from itemcast import write_table as write
from itemcast.cli import main
from itemcast.design.open_bank import load_test
from itemcast.kfile.differences import Change
from itemcast.kfile.restore import restore_test, starting_k
from itemcast.kfile.write import k_file_table

RELEASED = Path(__file__).parents[1] / "released" / "0.1.0"
ITEMS = pd.DataFrame(
    {
        "id": [f"{number:04}" for number in range(200)],
        "a": np.linspace(0.5, 1.5, 200).round(3),
        "b": np.sin(np.arange(200)).round(3),
        "area": ["01", "=x, y"] * 100,
    }
)
IDS = ITEMS["id"].tolist()
CONTENT = {"content_column": "area", "content": {"01": 40, "=x, y": 60}}
RICH = {"length": 24, "min_length": 12, "stop_se": 0.123456789012345, "max_exposure": 0.25}
RICH |= {"selection": "randomesque", "group_size": 3, "population_mean": 0.5, **CONTENT}
RICH |= {"estimator": "map", "prior_sd": 2, "bounds": (-3, 3), "exclude": ["0007"]}


@pytest.fixture(autouse=True)
def _beside_a_bank(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(ITEMS, "bank.csv")


def record(bank="bank.csv", conditional=False, to="k.csv", **design):
    """A k file for this design, without the wait for a calibration."""
    bank, design = load_test(bank, {"scale": 1.7}, design)
    rates = pd.DataFrame({"id": bank.ids, "k": np.linspace(0.5, 1, len(bank))})
    write(table := k_file_table(rates, bank, design, conditional, True), to)
    return table


def inherit(k="k.csv", bank="bank.csv", design=None, conditional=None, **keywords):
    return restore_test(bank, design, keywords, k, conditional)


def run(line):
    return main(f"simulate {line} --examinees 100".split())


def changes(test):
    """Each difference as its kind, then the settings or items that it is about."""
    return [(each.kind, *each.settings, *each.items) for each in test.differences]


def changed(*settings):
    return (Change.SETTING, *settings)


@pytest.fixture(scope="module")
def fitted():
    return calibrate(EXAMPLES / "bank.csv", scale=1.7, length=30, max_exposure=0.15)


@pytest.mark.parametrize(
    "route", ["result", "items", "file", "audit", "audit's items", "Design", "design file"]
)
def test_retiring_two_items_breaks_the_cap_by_every_route(fitted, route):
    bank, retired = EXAMPLES / "bank.csv", fitted.items.nsmallest(2, "k")["id"].tolist()
    write(fitted.items, "k.csv")
    Path("d.yaml").write_text("scale: 1.7\nseed: 2")
    audit = simulate(bank, exposure=fitted, examinees=1)
    k = {"result": fitted, "items": fitted.items, "audit": audit, "audit's items": audit.items}
    design = {"Design": Design(scale=1.7), "design file": "d.yaml"}.get(route)
    result = simulate(
        bank, design, exposure=k.get(route, "k.csv"), exclude=retired, examinees=30_000
    )
    assert (result.tally.mean_length, result.verdict.cap) == (30, 0.15)
    assert result.verdict.holds is False


def test_the_command_needs_no_flag_and_its_own_table_remembers_too(fitted):
    write(fitted.items, "k.csv")
    for k, folder in (("k.csv", "one"), ("one/items.csv", "two")):
        assert run(f"{EXAMPLES / 'bank.csv'} --exposure {k} -o {folder}") == 0
        summary = json.loads(Path(folder, "summary.json").read_text())
        assert (summary["mean_length"], summary["cap"], summary["notes"]) == (30, 0.15, [])


def test_an_engine_delivers_the_recorded_test(fitted):
    session = Engine(EXAMPLES / "bank.csv", exposure=fitted.items).start()
    while not session.done:
        session.next_item()
        session.record(1)
    assert len(session.items) == 30


def test_predict_records_its_test_and_its_files():
    Path("thetas.txt").write_text("0.5\n" * 500)
    k = predict("bank.csv", scale=1.7, length=2, max_exposure=0.5, abilities="thetas.txt").items
    assert inherit(k).design == Design(scale=1.7, length=2, max_exposure=0.5, abilities=[0.5] * 500)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=10)
@given(st.integers(0, 999), st.integers(30, 199), st.sampled_from([(",", "."), (";", ",")]))
def test_any_rows_in_any_order_from_a_spreadsheet_hold_the_whole_design(seed, rows, marks):
    table = record(conditional=True, **RICH).sample(rows, random_state=seed)
    table = table.astype({"k_format": float, "bank_row": float})
    table.to_csv("k.csv", sep=marks[0], decimal=marks[1], float_format="%.9f")
    test = inherit(bank=ITEMS[ITEMS["id"].isin([*table["id"], "0007"])])
    assert (test.design, test.conditional) == (Design(scale=1.7, **RICH), True)
    assert changes(test) == ([(Change.ROWS_DELETED,)] if rows < 199 else [])


def test_a_workbook_keeps_the_design_and_a_k_file_is_a_bank():
    table = record(**RICH)
    table.to_excel("k.xlsx", index=False)
    assert inherit("k.xlsx").design == Design(scale=1.7, **RICH)
    assert {cell[0] for cell in table[["item_labels", "k_design"]].to_numpy().flat} == {"{"}
    assert read_bank("k.csv", 1.7).a.tolist() == table["a"].tolist()


def test_defaults_are_recorded_and_the_run_is_not():
    line = record(seed=7, threads=1)["k_design"][0]
    assert [name for name in Design.model_fields if f"{name}: " not in line] == ["seed", "threads"]
    assert inherit().design == Design(scale=1.7)


def test_keywords_beat_the_design_which_beats_k_even_at_default_values():
    record(length=30, max_exposure=0.15, estimator="ml")
    Path("d.yaml").write_text("length: 25\nmax_exposure: 0.2")
    test = inherit(design="d.yaml", length=20)
    assert test.design == Design(scale=1.7, estimator="ml")
    assert changes(test) == [changed("length"), changed("max_exposure")]
    assert re.findall(r"\d[\d.]*\d", " ".join(test.notes)) == ["30", "20", "0.15", "0.2"]


def test_an_audit_s_design_keeps_what_it_inherited():
    audited = inherit(record(length=30)).design
    assert inherit(record(length=10), design=audited).design.length == 30


@pytest.mark.parametrize(
    ("keywords", "dropped", "differing"),
    [
        ({"selection": "Information"}, ["group_size"], ["selection", "group_size"]),
        ({"stop_se": None}, ["min_length"], ["stop_se", "min_length"]),
        ({"estimator": "ml"}, ["prior_sd"], ["estimator", "prior_sd"]),
        ({"estimator": "eap"}, ["bounds"], ["estimator", "bounds"]),
        ({"content": None}, ["content_column"], ["content_column", "content"]),
        ({"min_length": 5}, [], ["min_length"]),
        ({"content": {"=x, y": 60, "01": 40}}, [], ["content"]),
        ({"theta": 1}, ["population_mean"], ["population_mean", "population_sd", "theta"]),
    ],
)
def test_an_override_drops_only_what_it_leaves_without_effect(keywords, dropped, differing):
    record(**RICH)
    kept = {name: value for name, value in RICH.items() if name not in dropped}
    test = inherit(**keywords)
    assert test.design == Design(scale=1.7, **kept | keywords)
    assert [name for each in test.differences for name in each.settings] == differing


def test_flags_are_checked_only_once_k_has_completed_them(capsys):
    record(**RICH)
    Path("off.yaml").write_text("stop_se: none\ncontent: None")
    for flags in ("--min-length 24", "--stop-se none --content none", "--design off.yaml"):
        assert run(f"bank.csv --exposure k.csv {flags} -o out") == 0
        assert json.loads(Path("out/summary.json").read_text())["mean_length"] == 24
    assert inherit("out/items.csv").design.content is None
    assert run("bank.csv --exposure k.csv --length 10 -o out") == 1
    assert re.search("--length 10 .*--min-length .*k.csv", capsys.readouterr().err)


def test_conditional_is_inherited_unless_the_user_says_otherwise():
    record(conditional=True, length=1)
    assert "every ability" in str(simulate("bank.csv", exposure="k.csv", examinees=9).verdict)
    assert run("bank.csv --exposure k.csv --no-conditional -o out") == 0
    summary = json.loads(Path("out/summary.json").read_text())
    assert "normal population" in summary["population"]
    assert "--conditional" in summary["notes"][0]
    assert Engine("bank.csv", exposure="k.csv").notes == []


def test_recorded_exclusions_add_to_the_user_s_and_may_have_left_the_bank():
    broken = ITEMS.assign(a=ITEMS["a"].mask(ITEMS["id"] == "0002", -1))
    record(broken, exclude=["0001", "0002"])
    test = inherit(bank=broken[broken["id"] != "0001"], exclude="0003")
    assert (test.design.exclude, len(test.bank)) == (("0003", "0002"), 197)
    with refused(items=["0001"]):
        inherit(bank=broken[broken["id"] != "0001"], exclude="0001")


def test_exclusions_from_a_bank_that_was_already_read_are_recorded():
    record(read_bank("bank.csv", 1.7, exclude=["0001"]))
    assert inherit().bank.retired == {"0001"}


@pytest.mark.parametrize("exclude", [["2"], Path("old.txt")])
def test_a_recorded_row_number_never_excludes_the_item_that_moved_into_it(exclude):
    nameless = ITEMS.drop(columns="id")
    Path("old.txt").write_text("2\n")
    record(nameless, exclude=exclude)
    for bank in (nameless, nameless.drop(index=1)):
        test = inherit(bank=bank)
        assert (test.bank.a.tolist(), test.notes) == (nameless["a"].drop(index=1).tolist(), [])


def test_a_long_list_of_exclusions_is_found_or_asked_for():
    Path("old.txt").write_text("\n".join(reversed(IDS[:150])))
    assert "0149" not in record(exclude=Path("old.txt"))["k_design"][0]
    assert inherit(bank=ITEMS[1:]).bank.ids == tuple(IDS[150:])
    Path("old.txt").unlink()
    for bank in (ITEMS, ITEMS[150:]):
        assert inherit(bank=bank, exclude=IDS[-1]).bank.ids == tuple(IDS[150:-1])
    with refused("exclude", naming="old.txt"):
        inherit(bank=ITEMS[1:])


def test_abilities_are_found_by_checksum_or_asked_for(tmp_path):
    thetas, text = tmp_path / "thetas.txt", "1.5\n-0.5\n" * 200
    thetas.write_text(text)
    record(Path("bank.csv").absolute(), abilities=thetas)
    assert str(tmp_path) not in Path("k.csv").read_text()
    assert (inherit().design.abilities, inherit().notes) == ((1.5, -0.5) * 200, [])

    thetas.write_text("0\n" * 400)
    with refused("abilities", naming=["thetas.txt", "changed"]):
        inherit()
    assert changes(inherit(abilities="thetas.txt")) == [changed("abilities")]

    thetas.unlink()
    with refused("abilities", naming="thetas.txt"):
        inherit()
    Path("renamed.txt").write_text(text)
    assert inherit(abilities="renamed.txt").notes == []
    assert inherit(population_sd=2).design.abilities is None
    assert Engine("bank.csv", exposure="k.csv").notes == []


def test_a_result_brings_the_lists_and_tables_that_its_items_only_name():
    areas = ITEMS[["id"]].assign(area=["01"] * 100 + ["=x, y"] * 100)
    design = {"scale": 1.7, "abilities": np.linspace(-1, 1, 500), **CONTENT}
    first = pickle.loads(pickle.dumps(simulate(ITEMS, design, attributes=areas, examinees=1)))
    for bank in (ITEMS, first.bank):
        test = inherit(first, bank)
        assert (test.design, test.bank.labels, test.notes) == (first.design, first.bank.labels, [])
    with refused("attributes"):
        inherit(first.items, theta=0)
    with refused("attributes"):
        inherit(first, read_bank(ITEMS, 1.7))


def test_a_file_that_k_leads_to_is_read_and_never_overwritten(capsys):
    Path("exam").mkdir()
    write(ITEMS[["id"]].assign(topic="x"), "exam/items.csv")
    record(to="exam/k.csv", attributes="exam/items.csv", content_column="topic", content={"x": 1})
    assert run("bank.csv --exposure exam/k.csv -o exam") == 1
    assert "is the input" in capsys.readouterr().err
    Path("exam").rename("moved")
    assert set(inherit("moved/k.csv").bank.labels["topic"]) == {"x"}


def test_an_item_that_changed_area_is_listed():
    record(**CONTENT)
    test = inherit(bank=ITEMS.assign(area=["=X, Y", "=X, Y", *ITEMS["area"][2:]]))
    assert changes(test) == [(Change.LABELS, "0000")]


@pytest.mark.parametrize("k_order", [1, -1])
@pytest.mark.parametrize(("ties", "listed"), [("bank-order", [(Change.ORDER,)]), ("random", [])])
def test_a_re_sorted_bank_is_listed_if_its_order_breaks_ties(ties, listed, k_order):
    table = record(ties=ties)[::k_order]
    assert inherit(table).notes == []
    assert changes(inherit(table, ITEMS[::-1])) == listed


def test_the_recorded_scale_never_misreads_another_file():
    record()
    slope = 1.7 * ITEMS["a"]
    in_mirt = pd.DataFrame({"id": IDS, "a1": slope, "d": -slope * ITEMS["b"], "g": 0, "u": 1})
    test = inherit(bank=in_mirt)
    assert (test.design.scale, test.notes) == (1, [])
    with refused("scale"):
        inherit(bank=ITEMS.assign(a=slope))
    assert inherit(bank=ITEMS.assign(a=1.05 * ITEMS["a"])).design.scale == 1.7


@pytest.mark.parametrize(
    ("column", "edit", "fact"),
    [
        ("k_design", ("length: 20", "length: 21"), "length"),
        ("k_design", ("}", ""), "k_design"),
        ("k_format", ("2", "9"), "k_format 9"),
        ("k_format", ("2", "one"), "one"),
        ("ties", ("random", "bank-order"), "bank-order"),
    ],
)
def test_an_unclear_record_is_refused(column, edit, fact):
    table = record().astype(str)
    table.loc[5, column] = table.loc[5, column].replace(*edit)
    with refused(naming=fact):
        inherit(table)


def test_a_setting_from_a_later_release_is_refused_unless_it_is_off():
    table = record()
    with_more = lambda text: table.assign(k_design="{" + text + table["k_design"].str[1:])  # noqa: E731
    assert inherit(with_more("later: null, lists: [], flag: false, ")).notes == []
    with refused(naming=["later", "Upgrade"]):
        inherit(with_more("later: 0, "))


def test_a_row_added_by_hand_is_listed():
    table = record(length=30, exclude="0000")
    added = ITEMS[:1].drop(columns="area").assign(k=1, model="2PL", c=0, d=1, scale=1.7)
    test = inherit(pd.concat([added, table]))
    assert (test.design.length, len(test.bank)) == (30, 200)
    assert changes(test) == [(Change.ITEMS_ADDED, "0000")]


@pytest.mark.parametrize("k", [np.ones(200), dict.fromkeys(IDS, 1), ITEMS[["id"]].assign(k=1)])
def test_k_without_a_design_says_so(k):
    assert changes(inherit(k, scale=1.7)) == [(Change.NOT_RECORDED,)]


def released(total=20):
    """The stored file, as if its tests had this many items."""
    table = pd.read_csv(RELEASED / "k.csv")
    return table.assign(exposure_rate=(table["exposure_rate"] * total / 20).round(6))


@pytest.mark.parametrize("total", [30, 21, 20.4, 19, 16.4])
def test_a_file_from_0_1_0_for_another_length_stops_until_the_length_is_stated(total):
    with refused("length", naming=f"{total:.1f}"):
        inherit(released(total), RELEASED / "bank.csv")
    stated = {"length": 20, "max_exposure": 0.2}
    assert inherit(released(total), RELEASED / "bank.csv", **stated).design.length == 20


def test_a_file_from_0_1_0_that_the_design_can_give_opens():
    bank, table = pd.read_csv(RELEASED / "bank.csv"), released()
    assert inherit(table.round(3), bank).design == Design(scale=1.7, ties="bank-order")
    most = table.nlargest(12, "exposure_rate")
    assert len(inherit(table, bank, exclude=list(most["id"])).k) == 348
    assert len(inherit(table.drop(most.index), bank, exclude=list(most["id"])).k) == 348
    assert len(inherit(table.drop(most.index[:3]), bank.drop(most.index[:3])).k) == 357
    assert inherit(released(16.4), bank, stop_se=0.3, max_exposure=0.2).design.length == 20
    by_ability = released(55).assign(worst_theta=0, population_exposure_rate=table["exposure_rate"])
    assert inherit(by_ability, bank).conditional


def test_a_start_may_be_for_another_bank_and_brings_no_setting():
    table = record(ITEMS[:150], **RICH | {"exclude": []})
    expected = [*table["k"], *[1] * 50]
    for bank in (ITEMS, ITEMS.assign(a=2), ITEMS.drop(columns="id")):
        assert starting_k(table, read_bank(bank, 1.7)).tolist() == expected
    result = calibrate("bank.csv", scale=1.7, length=2, start=table.assign(k_format=9))
    assert (result.design, result.notes) == (Design(scale=1.7, length=2), [])


def test_weights_stay_with_their_abilities():
    thetas = pd.DataFrame({"theta": np.arange(400) / 200, "weight": np.arange(400) + 0.5})
    write(thetas, "thetas.csv")
    record(abilities="thetas.csv")
    for test in (inherit(), inherit(abilities="thetas.csv")):
        assert (test.design.ability_weights, test.notes) == (tuple(thetas["weight"]), [])
    assert inherit(abilities=[0, 1]).design.ability_weights is None
    write(thetas.assign(weight=thetas["weight"] + 1), "thetas.csv")
    with refused("abilities", naming="thetas.csv"):
        inherit()
    assert Engine("bank.csv", exposure="k.csv").notes == []


@pytest.mark.parametrize("read_first", [False, True])
def test_a_way_of_reading_is_inherited_only_if_it_gives_the_same_items(read_first):
    both, columns = ITEMS.assign(new=-ITEMS["b"]), {"b": "new"}
    if read_first:
        record(read_bank(both, 1.7, columns=columns))
    else:
        record(both, columns=columns)
    for bank in (both, ITEMS.assign(b=both["new"]), both.assign(b=both["new"], new=3)):
        assert inherit(bank=bank).bank.b.tolist() == both["new"].tolist()
    with refused("columns"):
        inherit(bank=both.assign(new=both["new"] + 0.1))


def test_a_file_without_a_design_is_not_judged_against_a_looser_cap_than_its_own():
    bank = pd.DataFrame({"id": [*"xyz"], "a": [2, 1.5, 1], "b": 0})
    old = bank.assign(k=[0.146, 1, 1], selection_rate=1, exposure_rate=[0.146, 0.8, 0.054], scale=1)
    with refused("max_exposure", naming="0.15"):
        simulate(bank, exposure=old, length=1)
    assert simulate(bank, exposure=old, length=1, max_exposure=0.2, examinees=9).verdict.cap == 0.2


def test_a_bank_s_group_that_has_moved_replaces_the_recorded_population():
    bank = read_bank(pd.DataFrame({"id": [*"xyz"], "a": [2, 1.5, 1], "b": 0}), 1)
    earlier = simulate(replace(bank, population=(0.0, 1.0)), length=1, examinees=9)
    moved = replace(bank, population=(0.8, 1.0))
    audit = simulate(moved, exposure=earlier.items, examinees=9)
    assert audit.design.population_mean == 0.8
    chosen = simulate(moved, length=1, population_mean=2, examinees=9)
    assert simulate(moved, exposure=chosen.items, examinees=9).design.population_mean == 2


def test_an_engine_points_out_a_passage_column_that_its_test_ignores():
    bank = pd.DataFrame({"id": [*"xyz"], "a": [2, 1.5, 1], "b": 0})
    fitted = calibrate(bank, scale=1, length=1, max_exposure=0.36)
    assert Engine(bank, exposure=fitted).notes == []
    with pytest.warns(UserWarning, match="column passage"):
        Engine(bank.assign(passage="p"), exposure=fitted)


@pytest.mark.parametrize(
    ("name", "then", "now"),
    [
        ("enemies", "item1,item2\n0001,0002\n", "item1,item2\n0001,0002\n0003,0004\n"),
        ("abilities", "-1\n0\n1\n", "1\n2\n"),
        ("abilities", "theta,weight\n0,1\n1,2\n", "theta,weight\n0,2\n1,1\n"),
        ("abilities", "theta,weight\n0,1\n1,2\n", "theta\n0\n1\n"),
        ("abilities", "theta\n0\n1\n", "theta,weight\n0,1\n1,2\n"),
        ("exclude", "0001\n", "0001\n0002\n"),
        ("exclude", "\n".join(IDS[:150]), "\n".join(IDS[:151])),
    ],
    ids=["enemies", "abilities", "weights", "unweighted", "weighted", "retired", "many retired"],
)
def test_a_list_s_file_that_has_changed_is_asked_for_however_short(name, then, now):
    path = Path("list.csv")
    path.write_text(then)
    record(**{name: path})
    before = inherit()
    assert before.notes == []
    rates = pd.DataFrame({"id": before.bank.ids, "k": before.k})
    write(k_file_table(rates, before.bank, before.design, False, True), "audited.csv")

    path.write_text(now)
    for k in ("k.csv", "audited.csv"):
        with refused(name, naming="list.csv"):
            inherit(k)
    assert inherit(**{name: path}).notes
    if name == "abilities":
        assert Engine("bank.csv", exposure="k.csv").notes == []
    else:
        with refused(name, naming="list.csv"):
            Engine("bank.csv", exposure="k.csv")

    path.unlink()
    assert (inherit().design.model_dump(), inherit().notes) == (before.design.model_dump(), [])


def test_a_longer_file_of_exclusions_must_itself_be_given():
    Path("old.txt").write_text("0001\n")
    record(exclude=Path("old.txt"))
    Path("old.txt").write_text("0001\n0002\n")
    with refused("exclude", items=["0002"]):
        inherit(exclude=["0003"])
    assert inherit(exclude=Path("old.txt")).bank.retired == {"0001", "0002"}


@pytest.mark.parametrize("listed", [IDS[:1], IDS[:150]], ids=["short", "long"])
@pytest.mark.parametrize(
    "exclude",
    [
        [Path("old.txt"), "0180"],
        [Path("other.txt"), Path("old.txt")],
        [Path("old.txt"), Path("other.txt"), "0181"],
    ],
)
def test_each_file_among_the_exclusions_is_watched_through_later_audits(exclude, listed):
    for name, ids in {"old": listed, "other": ["0180"], "later": ["0190"]}.items():
        Path(f"{name}.txt").write_text("\n".join(ids))
    record(exclude=exclude)
    audited = inherit(exclude=Path("later.txt"))
    assert audited.bank.retired >= {*listed, "0180", "0190"}
    rates = pd.DataFrame({"id": audited.bank.ids, "k": audited.k})
    write(k_file_table(rates, audited.bank, audited.design, False, True), "audited.csv")

    Path("old.txt").write_text("\n".join([*listed, "0170"]))
    for k in ("k.csv", "audited.csv"):
        with refused("exclude", items=["0170"], naming="old.txt"):
            inherit(k)
    assert "0170" in inherit(exclude=Path("old.txt")).bank.retired


def test_a_long_list_is_found_again_in_several_files():
    Path("old.txt").write_text("\n".join(IDS[:100]))
    Path("other.txt").write_text("\n".join(IDS[90:150]))
    record(exclude=[Path("old.txt"), Path("other.txt")])
    assert inherit(bank=ITEMS[1:]).bank.ids == tuple(IDS[150:])


def test_an_unchanged_copy_of_the_exclusions_hides_no_edit_of_another():
    Path("release").mkdir()
    for folder in (Path(), Path("release")):
        (folder / "old.txt").write_text("0001\n")
    record(exclude=Path("old.txt"), to="release/k.csv")
    Path("old.txt").write_text("0001\n0002\n")
    with refused("exclude", items=["0002"]):
        inherit("release/k.csv")


def test_a_file_of_exclusions_that_lists_nothing_new_is_no_obstacle():
    Path("old.txt").write_text("0001\n0002\n")
    record(exclude=Path("old.txt"))
    for text in ("0002\r\n0001\r\n", "0001\n"):
        Path("old.txt").write_text(text)
        assert inherit().bank.retired == {"0001", "0002"}


@pytest.mark.parametrize("kept", [slice(2, None), slice(-2)])
def test_items_deleted_from_both_the_bank_and_k_are_counted(kept):
    write(record()[kept], "k.csv")
    assert changes(inherit(bank=ITEMS[kept])) == [(Change.ROWS_DELETED,)]
