import shutil

import pandas as pd
import pytest
from bank_text import EXAMPLES
from formula_samples import formula_of

from itemcast.cli import main


@pytest.fixture(autouse=True)
def _beside_the_example_bank(tmp_path, monkeypatch):
    shutil.copy(EXAMPLES / "bank.csv", tmp_path)
    monkeypatch.chdir(tmp_path)


def predict(flags):
    return main(f"predict bank.csv --scale 1.7 {flags}".split())


@pytest.mark.slow
def test_k_is_calibrated_and_the_formula_s_stands_beside_it(capsys):
    assert predict("-o k.csv") == 0
    assert "holds" in capsys.readouterr().out.splitlines()[0]
    assert predict("--formula-only -o raw.csv") == 0
    assert "may break the cap" in capsys.readouterr().out
    table = pd.read_csv("k.csv")
    assert pd.read_csv("raw.csv").equals(table[["id", "k_formula"]])
    assert 0 < (table["k"] - table["k_formula"]).abs().max() < 0.2


def test_a_raw_prediction_is_not_taken_for_k(capsys):
    predict("--formula-only -o raw.csv")
    assert main(["simulate", "bank.csv", "--scale=1.7", "--exposure=raw.csv", "-o", "audit"]) == 1
    assert "raw.csv" in capsys.readouterr().err


def test_a_user_s_own_formula_is_used_and_never_overwritten(tmp_path):
    formula_of("0.75").save("mine.json")
    assert predict("--length 5 --formula mine.json -o k.csv") == 0
    assert set(pd.read_csv("k.csv")["k_formula"]) == {0.75}
    assert predict("--formula mine.json -o mine.json") == 1
    assert "0.75" in (tmp_path / "mine.json").read_text()


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--formula-only --max-exposure 0.6", "--max-exposure is 0.6"),
        ("--formula-only --theta 5", "--theta is 5"),
        ("--formula-only --report page.html", "--report"),
        ("--formula absent.json", "absent.json"),
    ],
)
def test_a_refusal_names_its_cause_and_keeps_the_old_file(tmp_path, capsys, flags, cause):
    (tmp_path / "k.csv").write_text("old")
    assert predict(f"{flags} -o k.csv") == 1
    assert cause in capsys.readouterr().err
    assert (tmp_path / "k.csv").read_text() == "old"
