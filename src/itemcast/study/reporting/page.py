"""The study's report: one self-contained page."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from markupsafe import Markup

from itemcast.formula.expression import Expression, parse, size
from itemcast.formula.methods import TERMINALS
from itemcast.reporting.page import render_page
from itemcast.study.naming import NORMAL
from itemcast.study.reporting import costs, summaries
from itemcast.study.reporting.findings import POOL_NAMES, Comparisons, Findings, theta_label
from itemcast.study.reporting.published import PUBLISHED_RMSE, USABLE_ERROR
from itemcast.study.reporting.terms import as_expression, explain, load_in, simplified, terms_of
from itemcast.study.reporting.typeset import to_mathml


def study_page(findings: Findings, figures: Mapping[str, str | Path], template: Path) -> str:
    """`figures` gives the SVG file of each figure that `draw_figures` makes."""
    cells = summaries.with_published(findings.table1)
    tested = summaries.method_summary(cells[cells["pool"] != "training"])
    comparisons = findings.comparisons
    return render_page(
        template,
        study=findings,
        figures=figures,
        cap=findings.design.max_exposure,
        pool_names=POOL_NAMES,
        theta_label=theta_label,
        terminals=TERMINALS,
        control_labels=summaries.CONTROLS,
        usable_error=USABLE_ERROR,
        published=PUBLISHED_RMSE,
        cells=cells.set_index(["method", "pool", "theta"]).to_dict("index"),
        overall=summaries.method_summary(cells),
        tested=tested,
        at_one=(findings.predictions["k"] == 1).mean(),
        paper_formulas=_paper_formulas(findings),
        relative_formula=comparisons and _relative_formula(findings),
        rounds=findings.rounds.groupby("theta")["round"].max(),
        highest_exposure=findings.exposure.groupby("theta")[["uncontrolled", "controlled"]].max(),
        changed=summaries.changed_settings(findings),
        compared=comparisons and _compared(comparisons, tested),
        costs=comparisons and _costs(comparisons),
    )


def _costs(comparisons: Comparisons) -> dict[str, Any]:
    cells = comparisons.table2
    by_method = costs.mean_cells(cells).groupby("method")
    return {
        "pools": [
            POOL_NAMES.get(pool, pool.removeprefix("real_")) for pool in cells["pool"].unique()
        ],
        "methods": costs.METHODS,
        "cells": {method: rows.to_dict("records") for method, rows in by_method},
        "savings": costs.savings(cells, comparisons.compared_at),
    }


def _paper_formulas(findings: Findings) -> list[dict[str, Any]]:
    return [
        {"theta": theta, "size": size(formula.tree), "math": _math(formula.tree)}
        for theta in findings.thetas
        if (formula := findings.formulas[theta].get("paper"))
    ]


def _relative_formula(findings: Findings) -> dict[str, Any]:
    tree = findings.formulas[NORMAL]["relative"].tree
    load = load_in(tree)
    return {
        "size": size(tree),
        "is_flow_alone": simplified(tree) == simplified(parse("1 / max(1, load)", ["load"])),
        "math": _math(simplified(tree)),
        "terms": [
            {"math": _math(as_expression(*term)), "sentence": explain(*term)}
            for term in ({} if load is None else terms_of(load)).items()
        ],
    }


def _math(expression: Expression) -> Markup:
    return Markup(to_mathml(expression))


def _compared(comparisons: Comparisons, tested: dict[str, summaries.Row]) -> dict[str, Any]:
    fresh = comparisons.fresh
    return {
        "fresh": summaries.method_summary(fresh),
        "fresh_normal": summaries.pooled(fresh[fresh["theta"] == NORMAL]),
        "baselines": {
            name: summaries.pooled(rows)
            for name, rows in comparisons.baselines.groupby("predictor")
        },
        "baseline_rows": summaries.baseline_rows(comparisons, tested),
        "cut_off": summaries.cut_off_summary(comparisons, tested["relative"]["rmse"]),
        "controls": summaries.control_summary(comparisons),
        "head_start": summaries.head_start(comparisons),
        "trials": summaries.trial_summary(comparisons.limits),
    }
