from base64 import b64decode

import numpy as np
import pandas as pd
import pytest
from html_pages import Page

import itemcast
from itemcast.formula.stored import Formula
from itemcast.study.results import files_at


def test_an_ability_is_not_confused_with_its_negative():
    assert files_at(["a/theta_-1.csv", "a/theta_1.csv", "a/theta_1.5.csv"], "1") == [
        "a/theta_1.csv"
    ]


def test_a_fresh_pool_is_scored_against_its_own_precise_k(finished):
    results = finished.results
    formula = Formula.load(results / "formulas/relative/theta_all.json")
    bank = itemcast.read_bank(results / "pools/fresh2.csv", 1.7)
    k = pd.read_csv(results / "precise/fresh2.csv").query("theta == 'normal'")["k"]
    error = formula.predict(bank, itemcast.Design(length=5)) - k
    row = pd.read_csv(results / "comparisons/fresh.csv").query(
        "pool == 'fresh2' & theta == 'normal'"
    )
    assert row["rmse"].tolist() == [pytest.approx(np.sqrt(np.mean(error**2)))]


def test_the_report_shows_table_1_and_its_figures_are_files(finished):
    page = Page((finished.results / "report.html").read_text())
    for cell in pd.read_csv(finished.results / "table1.csv").itertuples():
        assert f"{cell.rmse:.3f} ({cell.max_error:.2f})" in page.text
    figures = [file.read_bytes() for file in finished.results.glob("figures/*.svg")]
    shown = [b64decode(address.partition(",")[2]) for address in page.addresses]
    assert figures
    assert sorted(shown) == sorted(figures)
