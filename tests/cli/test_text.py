import sys

import pytest

from itemcast.cli import main


@pytest.mark.parametrize("command", [["fit", "items.csv"], ["predict", "model", "items.csv"]])
def test_without_the_extra_the_command_says_how_to_install_it(command, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "transformers", None)
    assert main(["text", *command, "-o", "out"]) == 1
    assert 'pip install ".[text]"' in capsys.readouterr().err
