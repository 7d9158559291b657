"""The few lines that a command prints about its result."""

import json
import math
import re
import textwrap
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from itemcast.analysis.simulation import Simulation
from itemcast.bank.model import describe_items
from itemcast.cat.outcomes import describe_endings
from itemcast.cat.tally import INTERVAL_Z
from itemcast.control.precision import CONTROLLED_BELOW
from itemcast.design.describe import describe_cuts
from itemcast.design.model import Design
from itemcast.exposure.audit import Sensitivity
from itemcast.exposure.preknowledge import BELOW_THE_CUT, ITEMS_PASSED_ON
from itemcast.exposure.results import Result, defined_only
from itemcast.messages import counted, with_flags

_WIDTH = 88
_QUOTED_FLAG = re.compile(r"""--[a-z-]+ ("[^"]*"|'[^']*')""")
_LABEL_WIDTH = 21
_BY_CUT = {
    "pass_rate": "pass rate",
    "decision_accuracy": "accuracy",
    "false_pass_rate": "false pass",
    "false_fail_rate": "false fail",
    "decision_consistency": "consistency",
}


def describe(result: Result, sensitivity: Sensitivity, written: Iterable[Path]) -> str:
    """The verdict, how far it depends on the population, the main figures, and any notes."""
    design, others = result.design, ""
    if design.has_cap:
        rows = _sensitivity_rows(sensitivity, design)
        whom = "other examinees" if design.sittings == 1 else "other examinees, in first sittings"
        others = f"Highest exposure with {whom}\n" + aligned(rows)
    rows = _measurement_rows(result) | _length_rows(result) | _exposure_rows(result)
    tests = "tests" if design.sittings == 1 else "first sittings"
    blocks = [
        wrapped(str(result.verdict)),
        wrapped(_what_was_read(result)),
        others,
        f"In {result.tally.examinees:,} simulated {tests}\n" + aligned(rows),
        wrapped(str(result.price_gain or "")),
        _by_sitting(result),
        *_decision_blocks(result),
        _with_friends(result),
        "\n".join(wrapped(f"Note: {note}") for note in result.notes),
        f"Wrote {', '.join(map(str, written))}",
    ]
    return "\n\n".join(block for block in blocks if block)


def summary_json(result: Result, sensitivity: Sensitivity) -> str:
    others = {}
    for name, found in (("exposure", sensitivity), ("share_of_cap", sensitivity.of_caps)):
        if found is not None:
            near, far = map(found.if_mean_moves, found.distances)
            others[f"max_{name}_mean_moved_0.25"] = near
            others[f"max_{name}_mean_moved_0.5"] = far
            others[f"max_{name}_any_ability"] = found.at_worst_ability
    return as_json({**result.summary, **defined_only(others), "notes": result.notes})


def as_json(figures: dict[str, Any]) -> str:
    """With any settings in its sentences spelled as flags."""

    def worded(value: Any) -> Any:
        if isinstance(value, dict):
            return {name: worded(part) for name, part in value.items()}
        if isinstance(value, list):
            return list(map(worded, value))
        return with_flags(value) if isinstance(value, str) else value

    return json.dumps(worded(figures), indent=2) + "\n"


def _what_was_read(result: Result) -> str:
    bank, summary = result.bank, result.summary
    sentences = [f"Items: {describe_items(bank)}."]
    if not bank.has_ids:
        sentences.append("The bank has no id column, so its rows are numbered.")
    for which in ("read", "ignored"):
        sentences.append(f"Columns {which}: {', '.join(summary[f'columns_{which}']) or 'none'}.")
    return " ".join(sentences)


def _sensitivity_rows(sensitivity: Sensitivity, design: Design) -> dict[str, str]:
    """Under item-specific caps, only an item's exposure for its cap tells of danger."""
    found = sensitivity.of_caps or sensitivity
    show = _rate if sensitivity.of_caps is None else partial(_rate, form="{:.0%} of an item's cap")
    low, high = found.ability_range
    worst = round(found.worst_ability, design.reporting.decimals - 1)
    return {
        **{f"mean moves by {by:g}": show(found.if_mean_moves(by)) for by in found.distances},
        "at any one ability": f"{show(found.at_worst_ability)} "
        f"(at {_ability_name(design)} {worst:zg}, of {low:zg} to {high:zg})",
    }


def _measurement_rows(result: Result) -> dict[str, str]:
    tally, scale = result.tally, result.design.reporting
    rmse, bias, se = map(scale.distance, (tally.rmse, tally.bias, tally.mean_se))
    name, form = _ability_name(result.design), f".{scale.decimals}f"
    reliability = f"{tally.reliability:.3f}"
    if math.isnan(tally.reliability):
        reliability = "undefined, as abilities or estimates don't vary"
    return {
        "reliability": reliability,
        f"{name} RMSE": f"{rmse:{form}} (bias {bias:+z{form}})",
        "mean SE": f"{se:{form}} ({tally.interval_coverage:.1%} of errors within {INTERVAL_Z} SE)",
    }


def _length_rows(result: Result) -> dict[str, str]:
    tally, design = result.tally, result.design
    if not design.stops_early:
        return {"length": f"{design.length} in every test, stopped at the fixed length"}
    least, first, median, third, most = map(tally.length_percentile, range(0, 101, 25))
    endings = describe_endings(design).items()
    return {
        "mean length": f"{tally.mean_length:.1f} items (SD {tally.length_sd:.1f})",
        "lengths": f"{least} to {most}, with median {median} and quartiles {first} and {third}",
        "stopped": "\n".join(f"{tally.stopped_by[code]:.1%} {words}" for code, words in endings),
    }


def _exposure_rows(result: Result) -> dict[str, str]:
    tally, cap_used, rows = result.tally, result.verdict.cap_used, {}
    if math.isfinite(tally.overlap_rate):
        rows["overlap rate"] = f"{tally.overlap_rate:.3f}"
    rows["unused items"] = f"{tally.unused_items:,} of {len(result.bank):,}"
    if cap_used is not None and result.design.has_cap:
        controlled = int((result.k < CONTROLLED_BELOW).sum())
        rows[f"items with k < {CONTROLLED_BELOW}"] = (
            f"{controlled:,}, on average at {cap_used:.1%} of "
            + ("their caps" if result.verdict.own_caps else "the cap")
        )
    if (blueprint := result.blueprint) is not None:
        rows["broke the blueprint"] = (
            f"{blueprint.violations:,} of {blueprint.tests_checked:,} checked"
        )
        if blueprint.ineligible_rate is not None and (result.k < 1).any():
            rows["needed ineligible"] = f"{blueprint.ineligible_rate:.1%} of tests"
    return rows


def _by_sitting(result: Result) -> str:
    if len(result.sittings) == 1:
        return ""
    digits = result.design.reporting.decimals
    rows = {
        f"sitting {each.number}": f"{100 * each.share:.3g}% of people, highest exposure "
        f"{each.max_exposure:.3f}, RMSE {each.rmse:.{digits}f}"
        for each in result.sittings
    }
    rows["ever see an item"] = f"at most {result.summary['max_share_ever_seen']:.1%} of people"
    return "By sitting\n" + aligned(rows)


def _with_friends(result: Result) -> str:
    if not isinstance(result, Simulation) or not result.preknowledge:
        return ""
    design, rows = result.design, {}
    form = f".{design.reporting.decimals}f"
    title = f"If friends of a candidate's own ability each pass on up to {ITEMS_PASSED_ON} items"
    for each in result.preknowledge:
        passes = "" if each.pass_rate is None else f", {each.pass_rate:.0%} pass"
        rows[counted(each.friends, "friend")] = (
            f"{each.known_share:.0%} of the test known, gain {each.gain:+z{form}} ± "
            f"{each.gain_margin:{form}}{passes}"
        )
    if design.cut:
        below, lowest = (
            design.reporting.distance(BELOW_THE_CUT),
            design.reporting.score(design.cut[0]),
        )
        title += f". Pass rates are of candidates {below:g} below the cut at {lowest:zg}"
        rows = {"no friends": f"{result.preknowledge[0].pass_rate_without:.0%} pass", **rows}
    return f"{wrapped(title)}\n{aligned(rows)}"


def _decision_blocks(result: Result) -> list[str]:
    if result.cuts is None:
        return []
    figures, by_cut = result.cuts.summary, result.cuts.by_cut
    several, kappa = len(by_cut) > 1, figures["decision_kappa"]
    lowest, high, low = "", "", ""
    if several:
        lowest, high, low = " at the lowest cut", " (placed too high)", " (placed too low)"
    rows = {
        "pass rate": f"{figures['pass_rate']:.1%}{lowest} "
        f"({figures['true_pass_rate']:.1%} by true ability)",
        "decision accuracy": f"{figures['decision_accuracy']:.1%}",
        "false passes": f"{figures['false_pass_rate']:.1%}{high}",
        "false fails": f"{figures['false_fail_rate']:.1%}{low}",
        "consistency": f"{figures['decision_consistency']:.1%} on an independent retest"
        + (f" (kappa {kappa:z.2f})" if math.isfinite(kappa) else ""),
    }
    if math.isfinite(margin := figures["added_wrong_decisions_margin"]):
        rows["cost of the cap" if result.design.has_cap else "cost of control"] = (
            f"{100 * figures['added_wrong_decisions']:+z.2f} ± {100 * margin:.2f} wrong decisions "
            "in 100, against no control"
        )
    highest = _rate(figures["max_exposure_at_cut"])
    rows["highest exposure"] = f"{highest} among examinees at {'a' if several else 'the'} cut"
    title = wrapped(f"Decisions, with {describe_cuts(result.design)}".replace("−", "-"))
    return [f"{title}\n{aligned(rows)}", _each_cut(by_cut) if several else ""]


def _each_cut(by_cut: pd.DataFrame) -> str:
    columns = {"cut": by_cut["cut"].map("{:zg}".format)}
    columns |= {label: by_cut[name].map("{:.1%}".format) for name, label in _BY_CUT.items()}
    if (added := 100 * by_cut["added_wrong_decisions"]).notna().all():
        columns["cost"] = added.map("{:+z.2f}".format)
    columns["exposure"] = by_cut["max_exposure_at_cut"].map(_rate)
    table = pd.DataFrame(columns).to_string(index=False, col_space={n: len(n) + 1 for n in columns})
    return "Each cut alone\n" + textwrap.indent(table, " ")


def _ability_name(design: Design) -> str:
    return design.reporting.name.replace("θ", "theta")


def _rate(exposure: float, form: str = "{:.2f}") -> str:
    return form.format(exposure) if math.isfinite(exposure) else "some run out of items"


def aligned(rows: dict[str, str]) -> str:
    """A value may have several lines."""
    under = "\n  " + " " * _LABEL_WIDTH
    return "\n".join(
        f"  {label:<{_LABEL_WIDTH - 1}} " + value.replace("\n", under)
        for label, value in rows.items()
    )


def wrapped(text: str) -> str:
    """A flag stays on one line with its quoted value, so that it can be pasted."""
    text = _QUOTED_FLAG.sub(lambda flag: flag[0].replace(" ", "\0"), with_flags(text))
    lines = textwrap.fill(text, _WIDTH, break_long_words=False, break_on_hyphens=False)
    return lines.replace("\0", " ")
