import json
import shlex

import pandas as pd
import pytest
from html_pages import Page
from reference_logs import ReturningRejected, reference_log

import itemcast
from itemcast.cli import main


@pytest.fixture
def run(made, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    made.items[["id", "a", "b", "c"]].to_csv("bank.csv", index=False)
    itemcast.write_table(made.items, "k.csv")

    def run(log, *flags):
        log.to_csv("log.csv", index=False)
        return main(["monitor", "bank.csv", "--exposure", "k.csv", "--log", "log.csv", *flags])

    return run


def named(log):
    return log.assign(examinee="<b>Person " + log["examinee"].astype(str))


@pytest.mark.slow
def test_a_sound_log_exits_with_0_and_names_nobody(run, sound_log, tmp_path, capsys):
    assert run(named(sound_log), "-o", "out", "--report", "out/page.html") == 0
    summary = json.loads((tmp_path / "out/summary.json").read_text())
    fixed = ("follows_rule", "exposure_as_expected", "drifting_items")
    assert [summary[name] for name in fixed] == [True, True, []]
    page = Page((tmp_path / "out/page.html").read_text())
    assert page.text.index("drifted? Can't tell.") < page.text.index("The rule")
    assert (len(page.pictures), page.fetched) == (4, [])
    written = [path.read_text() for path in (tmp_path / "out").rglob("*.*")]
    assert not any("Person" in text for text in [*written, capsys.readouterr().out])


@pytest.mark.slow
def test_a_broken_rule_exits_with_3_and_names_the_first_examinee(run, made, tmp_path):
    log = reference_log(made.bank, made.design, made.k, 40, sitting=ReturningRejected)
    assert run(named(log), "-o", "out", "--report", "page.html") == 3
    html = (tmp_path / "page.html").read_text()
    assert "<b>Person" not in html
    assert Page(html).text.count("examinee <b>Person") == 1


@pytest.mark.slow
def test_the_command_given_restores_the_cap(run, made, tmp_path, capsys):
    moved = {"population_mean": 0.6, "population_sd": 0.8}
    log = itemcast.simulate(made.bank, exposure=made, examinees=8000, traces=8000, **moved).traces
    assert run(log, "-o", "new folder") == 3
    command = json.loads((tmp_path / "new folder/summary.json").read_text())["calibrate_command"]
    assert command in capsys.readouterr().out
    assert main(shlex.split(command)[1:]) == 0
    new_k = shlex.split(command)[-1]
    (kept,) = (tmp_path / "new folder/populations").glob("*/abilities*")
    assert kept.name == f"abilities_{kept.parent.name}.csv"
    assert run(log.head(3000), "-o", "new folder", "--exposure", new_k) == 3
    before, after = (
        itemcast.simulate("bank.csv", exposure=k, examinees=50_000, **moved)
        for k in ("k.csv", new_k)
    )
    assert (after.design.length, after.design.max_exposure) == (6, 0.3)
    assert after.verdict.highest < 0.31 < 0.36 < before.verdict.highest


def test_counts_give_a_page_too_and_no_abilities(run, made, sound_log, tmp_path):
    run(sound_log, "-o", "out")
    counts = {"id": made.bank.ids, "count": (made.items["exposure_rate"] * 900).round()}
    pd.DataFrame(counts).to_csv("counts.csv", index=False)
    command = ["monitor", "bank.csv", "--exposure", "k.csv", "--counts", "counts.csv", "-o", "out"]
    assert main([*command, "--examinees", "900", "--report", "page.html"]) == 0
    assert Page((tmp_path / "page.html").read_text()).text.count("Can't tell.") == 3
    assert not (tmp_path / "out/abilities.csv").exists()
    assert main([*command, "--examinees", "600"]) == 3
    assert main(command) == 1


def test_no_input_is_overwritten(run, sound_log, tmp_path):
    assert run(sound_log, "-o", "out", "--report", "log.csv") == 1
    assert len(pd.read_csv(tmp_path / "log.csv")) == 1800
