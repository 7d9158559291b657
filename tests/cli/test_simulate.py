import json
import os
from pathlib import Path

import pandas as pd
import pytest

from itemcast.cli import main


@pytest.fixture(autouse=True)
def _beside_a_small_bank(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("bank.csv").write_text("id,a,b\n0042,1,0\n=1+1,2,0\nNA,0.5,0\n")


def simulate(flags=""):
    return main(f"simulate bank.csv --scale 1 --length 1 --examinees 4000 -o out {flags}".split())


def test_without_k_everyone_gets_the_best_item():
    assert simulate() == 0
    lines = Path("out/items.csv").read_text().splitlines()
    assert [",".join(line.split(",")[:4]) for line in lines] == [
        "id,selection_rate,exposure_rate,k",
        "0042,0.0,0.0,1.0",
        "'=1+1,1.0,1.0,1.0",
        "NA,0.0,0.0,1.0",
    ]
    summary = json.loads(Path("out/summary.json").read_text())
    expected = {"examinees": 4000, "max_exposure": 1, "overlap_rate": 1, "unused_items": 2}
    assert expected.items() <= summary.items()
    assert {"bias", "rmse"} <= summary.keys()


def test_old_k_is_applied_to_a_bank_with_a_retired_item(capsys):
    Path("k.csv").write_text("id,k\nNA,1\n0042,1\n=1+1,0.25\n")
    assert simulate("--exposure k.csv --exclude 0042") == 0
    rates = pd.read_csv("out/items.csv")["exposure_rate"]
    assert rates.tolist() == pytest.approx([0.25, 0.75], abs=0.03)
    assert "left the bank: 0042" in capsys.readouterr().out


@pytest.mark.parametrize(
    "flag, name, rows",
    [("--traces 3", "traces.csv", 3), ("--per-examinee", "per_examinee.csv", 4000)],
)
def test_further_files_are_written_on_request_and_never_left_stale(flag, name, rows):
    assert simulate(flag) == 0
    assert pd.read_csv(f"out/{name}")["examinee"].tolist() == list(range(1, rows + 1))
    assert simulate("--exposure missing.csv") == 1
    assert Path("out", name).exists()
    assert simulate() == 0
    left = sorted(path.name for path in Path("out").iterdir())
    assert left == ["items.csv", "items.design.yaml", "summary.json"]


@pytest.mark.parametrize("name", ["traces.csv", "per_examinee.csv"])
def test_such_a_file_from_elsewhere_is_not_removed(name):
    Path("out").mkdir()
    Path("out", name).write_text("the live engine's log")
    assert simulate() == 0
    assert Path("out", name).read_text() == "the live engine's log"


def test_all_items_needs_a_report(capsys):
    assert simulate("--all-items") == 1
    assert "give --report too" in capsys.readouterr().err


@pytest.mark.parametrize("name", ["items.csv", "traces.csv", "per_examinee.csv"])
def test_an_input_in_the_output_folder_is_safe(name, capsys):
    Path("bank.csv").rename(name)
    assert main(["simulate", name, "--scale", "1", "-o", "."]) == 1
    assert "is the input" in capsys.readouterr().err
    assert Path(name).read_text().startswith("id,a,b")


def test_an_examinee_who_runs_out_is_an_error_and_nothing_is_written():
    Path("k.csv").write_text("id,k\nNA,0.01\n0042,0.01\n=1+1,0.01\n")
    assert simulate("--exposure k.csv") == 1
    assert not Path("out").exists()


def test_a_closed_pipe_is_no_failure(monkeypatch):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w") as pipe:
        monkeypatch.setattr("sys.stdout", pipe)
        assert simulate() == 0
