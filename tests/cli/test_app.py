import subprocess
import sys

import pytest

from itemcast.cli import main
from itemcast.cli.app import COMMANDS

NAMES = [command.__name__.rpartition(".")[2] for command in COMMANDS]


def test_help_imports_nothing_heavy():
    script = "import sys, itemcast.cli.app as app; app.build_parser(); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"numpy", "pandas", "pydantic", "numba", "yaml", "snakemake"} & set(modules)


@pytest.mark.parametrize("name", NAMES)
def test_each_command_has_help(name, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([name, "--help"])
    assert f"itemcast {name}" in capsys.readouterr().out


@pytest.mark.parametrize("words", [[], ["calibrate", "bank.csv", "-o", "k.csv", "--lenght", "9"]])
def test_a_mistyped_command_line_fails(words):
    with pytest.raises(SystemExit, match="2"):
        main(words)


def test_bad_input_is_one_line_on_stderr_and_a_failing_status(tmp_path):
    command = [sys.executable, "-m", "itemcast", "calibrate", "missing.csv", "-o", "k.csv"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert done.stderr.startswith("itemcast: can't read missing.csv")
    assert list(tmp_path.iterdir()) == []
