"""The few lines that a command prints about its result."""

import json
import math
import textwrap
from collections.abc import Iterable
from pathlib import Path

from itemcast.bank.describe import describe_items
from itemcast.exposure.audit import Sensitivity
from itemcast.exposure.precision import CONTROLLED_BELOW
from itemcast.exposure.results import Result

_WIDTH = 88


def describe(result: Result, sensitivity: Sensitivity, written: Iterable[Path]) -> str:
    """The verdict, how far it depends on the population, the main figures, and any notes."""
    blocks = [
        wrapped(str(result.verdict)),
        wrapped(_what_was_read(result)),
        "Highest exposure with other examinees\n" + _aligned(_sensitivity_rows(sensitivity)),
        f"In {result.tally.examinees:,} simulated tests\n" + _aligned(_test_rows(result)),
        "\n".join(wrapped(f"Note: {note}") for note in result.notes),
        f"Wrote {', '.join(map(str, written))}",
    ]
    return "\n\n".join(block for block in blocks if block)


def summary_json(result: Result, sensitivity: Sensitivity) -> str:
    near, far = sensitivity.distances
    others = {
        "max_exposure_mean_moved_0.25": sensitivity.if_mean_moves(near),
        "max_exposure_mean_moved_0.5": sensitivity.if_mean_moves(far),
        "max_exposure_any_ability": sensitivity.at_worst_ability,
    }
    finite = {name: rate if math.isfinite(rate) else None for name, rate in others.items()}
    return json.dumps({**result.summary, **finite, "notes": result.notes}, indent=2) + "\n"


def _what_was_read(result: Result) -> str:
    bank, summary = result.bank, result.summary
    sentences = [f"Items: {describe_items(bank)}."]
    if not bank.has_ids:
        sentences.append("The bank has no id column, so its rows are numbered.")
    for which in ("read", "ignored"):
        sentences.append(f"Columns {which}: {', '.join(summary[f'columns_{which}']) or 'none'}.")
    return " ".join(sentences)


def _sensitivity_rows(sensitivity: Sensitivity) -> dict[str, str]:
    low, high = sensitivity.ability_range
    worst = (
        f"{_rate(sensitivity.at_worst_ability)} "
        f"(at theta {sensitivity.worst_ability:z.3g}, of {low:zg} to {high:zg})"
    )
    return {
        **{
            f"mean moves by {by:g}": _rate(sensitivity.if_mean_moves(by))
            for by in sensitivity.distances
        },
        "at any one ability": worst,
    }


def _test_rows(result: Result) -> dict[str, str]:
    tally, cap_used = result.tally, result.verdict.cap_used
    rows = {"theta RMSE": f"{tally.rmse:.3f} (bias {tally.bias:+z.3f})"}
    if result.design.stop_se is not None:
        rows["mean length"] = f"{tally.mean_length:.1f} items"
    if math.isfinite(tally.overlap_rate):
        rows["overlap rate"] = f"{tally.overlap_rate:.3f}"
    rows["unused items"] = f"{tally.unused_items:,} of {len(result.bank):,}"
    if cap_used is not None:
        controlled = int((result.k < CONTROLLED_BELOW).sum())
        rows[f"items with k < {CONTROLLED_BELOW}"] = (
            f"{controlled:,}, on average at {cap_used:.1%} of the cap"
        )
    if (blueprint := result.blueprint) is not None:
        rows["broke the blueprint"] = (
            f"{blueprint.violations:,} of {blueprint.tests_checked:,} checked"
        )
        if blueprint.ineligible_rate is not None and (result.k < 1).any():
            rows["needed ineligible"] = f"{blueprint.ineligible_rate:.1%} of tests"
    return rows


def _rate(exposure: float) -> str:
    return f"{exposure:.2f}" if math.isfinite(exposure) else "some run out of items"


def _aligned(rows: dict[str, str]) -> str:
    return "\n".join(f"  {label:<21}{value}" for label, value in rows.items())


def wrapped(text: str) -> str:
    return textwrap.fill(text, _WIDTH, break_long_words=False, break_on_hyphens=False)
