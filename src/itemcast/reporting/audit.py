"""The audit of one test, as a self-contained page."""

from datetime import date
from functools import partial
from pathlib import PurePath

import pandas as pd

from itemcast.analysis.audit import Audit, audit
from itemcast.cat.outcomes import describe_endings
from itemcast.cat.tally import INTERVAL_Z
from itemcast.control.precision import CONTROLLED_BELOW
from itemcast.design.model import Design
from itemcast.exposure.results import Calibration, Result
from itemcast.progress import examinee_counter
from itemcast.reporting import audit_figures
from itemcast.reporting.assumptions import assumptions, design_facts
from itemcast.reporting.page import number, render_page
from itemcast.reporting.provenance import design_file, leaves_out_abilities, provenance

ITEMS_LISTED = 10
UNUSED_LISTED = 300
_FEW_ABILITIES = 10


def audit_page(result: Result, *, all_items: bool = False, progress: bool = False) -> str:
    """The audit of what `calibrate`, `simulate` or `predict` returned, as HTML.

    It simulates further examinees, and calibrates briefly at other caps. The same result always
    gives the same page, but for today's date. With `all_items` it lists the whole bank.
    """
    with examinee_counter("Auditing", progress) as counter:
        findings = audit(result, counter)
    return render_audit(findings, all_items)


def render_audit(findings: Audit, all_items: bool = False) -> str:
    result, items, abilities = findings.result, findings.items, findings.abilities
    design, scale = result.design, result.design.reporting
    own_caps = result.verdict.own_caps is not None
    return render_page(
        "audit.html",
        findings=findings,
        result=result,
        summary=result.summary,
        today=date.today(),
        bank_name=PurePath(result.bank.source).name,
        design_facts=design_facts(result),
        assumptions=assumptions(result),
        population=str(design.population),
        calibrated=isinstance(result, Calibration),
        controlled=findings.uncontrolled is not None,
        controlled_below=CONTROLLED_BELOW,
        shadow_test=design.constraints is not None,
        own_caps=own_caps,
        scale=scale,
        points=partial(number, digits=scale.decimals),
        ability=lambda score: f"{round(score, scale.decimals):z,.10g}".replace("-", "−"),
        interval_z=INTERVAL_Z,
        endings=describe_endings(design),
        most_exposed=_most_exposed(items, own_caps),
        lowest_k=items[items["k"] < 1].nsmallest(ITEMS_LISTED, "k"),
        unused_listed=UNUSED_LISTED,
        all_items=all_items,
        listed_abilities=_listed_abilities(abilities, design),
        figures=audit_figures,
        provenance=provenance(result),
        design_file=design_file(result),
        leaves_out_abilities=leaves_out_abilities(result),
    )


def _most_exposed(items: pd.DataFrame, own_caps: bool) -> pd.DataFrame:
    """Under caps of their own, for their caps."""
    judged = items[~items["forced"] & ((items["cap"] < 1) | (not own_caps))]
    exposure = judged["judged_exposure"] / (judged["cap"] if own_caps else 1)
    return judged.loc[exposure.nlargest(ITEMS_LISTED).index]


def _listed_abilities(abilities: pd.DataFrame, design: Design) -> pd.DataFrame:
    """Those at whole θ, unless there are few."""
    whole = design.reporting.theta(abilities["theta"]).round(6) % 1 == 0
    return abilities[whole | (len(abilities) < _FEW_ABILITIES)]
