from importlib.util import find_spec
from pathlib import Path

import pandas as pd
import pytest

import itemcast
from itemcast.cli import main

STORED = Path(__file__).with_name("0.1.0")
BANK = STORED / "bank.csv"


def test_the_design_file_keeps_every_setting():
    audit = itemcast.simulate(BANK, STORED / "design.yaml", examinees=1000)
    assert audit.design == itemcast.Design(
        scale=1.7,
        max_exposure=0.25,
        length=24,
        min_length=12,
        stop_se=0.3,
        content_column="content",
        content={"algebra": 30, "data": 20, "geometry": 20, "number": 30},
        exclude=["M017", "M204"],
    )
    assert set(pd.read_csv(BANK)["id"]) - set(audit.items["id"]) == {"M017", "M204"}


def test_the_k_file_holds_its_cap_and_gives_the_rates_that_it_records():
    stored = pd.read_csv(STORED / "k.csv")
    audit = itemcast.simulate(BANK, scale=1.7, exposure=STORED / "k.csv")
    assert audit.verdict.holds
    assert audit.design.ties == "bank-order"
    assert audit.k.tolist() == pytest.approx(stored["k"].tolist(), rel=1e-12)
    rates = audit.items["exposure_rate"].tolist()
    assert rates == pytest.approx(stored["exposure_rate"].tolist(), abs=0.004)


def assert_same_table(path, stored, tolerance):
    pd.testing.assert_frame_equal(pd.read_csv(path), pd.read_csv(stored), rtol=tolerance, atol=0)


@pytest.mark.parametrize("method", ["paper", "relative"])
def test_a_formula_gives_its_stored_predictions(method, tmp_path):
    words = ["predict", BANK, "--scale", 1.7, "--theta", 0, "--formula-only"]
    words += ["--formula", STORED / f"formula_{method}.json", "-o", tmp_path / "k.csv"]
    assert main(list(map(str, words))) == 0
    assert_same_table(tmp_path / "k.csv", STORED / f"formula_{method}_predictions.csv", 1e-6)


@pytest.mark.slow
@pytest.mark.skipif(not find_spec("torch"), reason="the [text] extra is not installed")
def test_the_text_model_gives_its_stored_predictions(tmp_path, monkeypatch):
    monkeypatch.setenv("ITEMCAST_TEXT_CACHE", str(tmp_path / "cache"))
    words = ["text", "predict", STORED / "text_model.itemcast", STORED / "new_items.csv"]
    assert main([*map(str, words), "--threads", "1", "-o", str(tmp_path / "new.csv")]) == 0
    assert_same_table(tmp_path / "new.csv", STORED / "text_predictions.csv", 1e-4)
