from collections import defaultdict
from pathlib import Path

import pytest
from formula_samples import formula_of
from html_pages import Page

from itemcast.study.reporting.page import study_page

TEMPLATE = Path(__file__).parents[3] / "report" / "study.html"


@pytest.fixture
def render(tmp_path):
    (tmp_path / "figure.svg").write_text("<svg/>")
    figures = defaultdict(lambda: tmp_path / "figure.svg")
    return lambda findings: Page(study_page(findings, figures, TEMPLATE))


def test_the_prose_follows_the_findings(findings, render):
    text = render(findings).text
    assert "RMSE of 0.015. The paper’s method, on the same pools, gives 0.090." in text[:400]
    for phrase in (
        "holds in 4 of the 4 test cells",
        "highest exposure of 0.24 under a cap of 0.2",
        "Test 1 Published 0.13 0.15 paper 0.090 (0.60) 0.090 (0.60) relative 0.015 (0.10)",
        "relative has 0.17 times the RMSE",
        "more from the terminals than from further pools",
        "saves little: it takes 380,000",
        "mine (360 items)",
        "adds 0.030 to the RMSE of θ under Sympson–Hetter control, and 0.020 under priced",
        "at overlap 0.14 0.0500 0.0250 50%",
        "Progressive acceleration 2 0.200 0.100 0.3200 0.0700",
    ):
        assert phrase in text


@pytest.mark.parametrize(("load", "said"), [("load", True), ("0.9 * load", False)])
def test_pysr_is_said_to_add_nothing_only_if_it_did_not(findings, render, load, said):
    findings.formulas["normal"] = {"relative": formula_of(f"1 / max(1, {load})")}
    opening = render(findings).text[:400]
    assert "a deterministic approximation of the simulation" in opening
    assert ("PySR found nothing to add" in opening) == said


def test_the_paper_alone_has_no_word_of_the_second_method(paper_alone, render):
    text = render(paper_alone).text
    assert "RMSE of 0.090. The paper reports 0.11–0.15" in text
    assert "relative" not in text


def test_the_page_loads_nothing_and_file_names_stay_text(findings, render):
    page = render(findings)
    assert page.fetched == []
    assert "<b>mine</b>.csv" in page.text


def test_the_page_simplifies_the_one_formula_and_explains_its_terms(findings, render):
    findings.formulas["normal"] = {"relative": formula_of("1 / max(1, load - (ending + ending))")}
    text = render(findings).text
    assert "max(1,load−2·ending)" in text
    assert "raises k, most for items that are wanted at the very end of the test" in text
