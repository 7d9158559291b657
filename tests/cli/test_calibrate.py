import json
import shutil

import pandas as pd
import pytest
from bank_text import EXAMPLES

import itemcast
from itemcast.cli import main
from itemcast.errors import ItemcastError
from itemcast.kfile.table import KTable


@pytest.fixture(autouse=True)
def _beside_the_example_bank(tmp_path, monkeypatch):
    shutil.copy(EXAMPLES / "bank.csv", tmp_path)
    monkeypatch.chdir(tmp_path)


def run(line):
    return main(line.split())


@pytest.mark.slow
def test_the_example_s_k_is_the_api_s_and_holds_on_other_examinees(tmp_path, capsys):
    assert run("calibrate bank.csv --scale 1.7 -o k.csv") == 0
    printed = capsys.readouterr()
    assert printed.out.startswith("The cap of 0.2 holds for")
    assert printed.err == ""
    assert list(pd.read_csv("k.csv"))[:4] == ["id", "k", "selection_rate", "exposure_rate"]
    result = itemcast.calibrate("bank.csv", scale=1.7)
    assert KTable("k.csv").k_for(result.bank).tolist() == result.k.tolist()

    assert run("simulate bank.csv --scale 1.7 --exposure k.csv --seed 2 -o audit") == 0
    assert 0.19 < json.loads((tmp_path / "audit/summary.json").read_text())["max_exposure"] < 0.2


@pytest.mark.slow
def test_the_example_design_with_a_report(tmp_path):
    design = str(EXAMPLES / "design.yaml")
    words = ["calibrate", "bank.csv", "--design", design, "--report", "page.html", "-o", "k.csv"]
    assert main(words) == 0
    assert len(pd.read_csv("k.csv")) == 358
    assert "geometry" in (tmp_path / "page.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("-o k.csv", "--scale 1.7"),
        ("--scale 1.7 --max-exposure 20 -o k.csv", "--max-exposure is 20"),
        ("--scale 1.7 --length 501 -o k.csv", "length is 501"),
        ("--scale 1.7 --exclude M999 -o k.csv", "no item M999"),
        ("--scale 1.7 -o ./bank.csv", "is the input"),
        ("--scale 1.7 -o k.csv --report bank.csv", "is the input"),
        ("--scale 1.7 -o k.csv --report k.csv", "replace each other"),
    ],
)
def test_a_failure_leaves_every_file_as_it_was(tmp_path, capsys, flags, message):
    (tmp_path / "k.csv").write_text("last quarter")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert run(f"calibrate bank.csv {flags}") == 1
    assert message in capsys.readouterr().err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_k_is_not_written_if_its_report_fails(tmp_path, monkeypatch):
    def fail(*_):
        raise ItemcastError("no page")

    monkeypatch.setattr("itemcast.reporting.audit.render_audit", fail)
    assert run("calibrate bank.csv --scale 1.7 --length 2 --report page.html -o k.csv") == 1
    assert not (tmp_path / "k.csv").exists()
