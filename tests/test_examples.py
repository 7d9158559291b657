"""The manual's worked examples run as they are written, and show what it says that they do."""

import json
import re
import shlex
from pathlib import Path

import pandas as pd
import pytest

from itemcast.cli.app import main

ROOT = Path(__file__).parents[1]
SECTIONS = dict(
    part.split("\n", 1) for part in (ROOT / "docs/examples.md").read_text().split("\n## ")[1:]
)
FEWER_EXAMINEES = ["--margin", "0.15"]


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)

    def run_section(title):
        blocks = dict(re.findall(r"```(\w+)\n(.*?)```", SECTIONS[title], re.DOTALL))
        design = Path(re.search(r"examples/\w+/design.yaml", blocks["sh"])[0])
        assert set(blocks["yaml"].splitlines()) <= set(design.read_text().splitlines())
        for command in blocks["sh"].splitlines():
            assert main([*shlex.split(command)[1:], *FEWER_EXAMINEES]) == 0
        names = {}
        exec(blocks.get("python", ""), names)
        return capsys.readouterr().out, names

    return run_section


def figure(printed, label):
    return float(re.search(rf"{label} +([\d.]+)", printed)[1])


@pytest.mark.slow
def test_the_licensure_exam(run):
    printed, _ = run("A licensure exam")
    assert printed.startswith("The cap of 0.2 holds")
    assert "z = 1.96" in printed
    assert figure(printed, "mean length") == pytest.approx(90, abs=2)
    assert figure(printed, "decision accuracy") == pytest.approx(93.5, abs=1)
    assert len(pd.read_csv("licensure.csv")) == 2000


@pytest.mark.slow
def test_the_school_test(run):
    printed, names = run("A school test with a blueprint")
    assert printed.startswith("The cap of 0.25 holds")
    assert figure(printed, "broke the blueprint") == 0
    assert figure(printed, "score RMSE") == pytest.approx(23, abs=2)
    assert (len(names["session"].items), names["session"].cuts_passed) == (24, 2)


def test_the_patient_reported_scale(run):
    printed, _ = run("A patient-reported scale")
    assert "hold" not in printed
    summary = json.loads(Path("patient/summary.json").read_text())
    assert summary["mean_se"] == pytest.approx(summary["rmse"], abs=0.1)
    lengths = pd.read_csv("stops/designs.csv").mean_length
    assert list(lengths[:2]) == pytest.approx([8.5, 5.9], abs=0.1)
