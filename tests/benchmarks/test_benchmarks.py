"""The benchmarks measure what they say that they do. Nothing here depends on a time."""

import json
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

from itemcast import read_bank

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"


@pytest.fixture(autouse=True)
def importable(monkeypatch):
    monkeypatch.syspath_prepend(BENCHMARKS)


def test_every_format_holds_the_same_bank(tmp_path):
    banks = import_module("banks")
    expected = banks.make_bank(50)[["a", "b", "c"]].to_numpy()
    for path in banks.write_every_format(50, tmp_path).values():
        bank = read_bank(path, 1)
        np.testing.assert_allclose(np.column_stack([bank.a, bank.b, bank.c]), expected, atol=1e-9)


def test_ratios_span_the_most_and_least_favourable_repeats():
    peers = import_module("peers")
    slow, fast = peers.Timing([9000, 10_000, 12_000], 0.3), peers.Timing([1, 2, 3], 0.3)
    assert peers.describe_ratio(slow, fast) == "5,000× (3,000–12,000)"


def test_peak_memory_is_the_commands_own():
    measure = import_module("measure")
    small = measure.time_command(sys.executable, "-c", "pass")
    large = measure.time_command(sys.executable, "-c", "block = b'x' * 200 * 2**20")
    assert large.megabytes - small.megabytes == pytest.approx(200, abs=10)


@pytest.mark.slow
def test_itemcasts_engine_gives_whole_tests(oracles):
    script = BENCHMARKS / "engines" / "run_itemcast.py"
    command = [sys.executable, script, oracles / "bank.csv", "sympson-hetter", "100", "2"]
    lines = subprocess.run(command, capture_output=True, check=True).stdout.splitlines()
    assert [json.loads(line)["length"] for line in lines] == [20, 20]


def test_every_option_gets_a_row(monkeypatch, capsys, tmp_path):
    options = import_module("wide").SECTIONS["options"]
    monkeypatch.setattr("options.ITEMS_GIVEN", 400)
    monkeypatch.setattr("measure.MOST_RUNS", 1)
    options([100], tmp_path)
    rows = [line for line in capsys.readouterr().out.splitlines() if "×" in line]
    assert len(rows) == len(import_module("options").OPTIONS)


def test_the_blueprint_benchmark_times_whole_tests():
    blueprints = import_module("blueprints")
    case = blueprints.made_up_blueprint(1, items=60, length=5, rows=3)
    _, tally = blueprints.timed(blueprints.Simulator(case.bank, case.design), None, 20)
    assert (tally.compliance.tests, tally.mean_length) == (20, 5)
