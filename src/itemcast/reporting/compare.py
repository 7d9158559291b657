"""Designs side by side, as a self-contained page."""

from datetime import date

from itemcast.comparison.measures import DECISIONS
from itemcast.comparison.result import Comparison
from itemcast.comparison.wording import (
    LABELS,
    decimals,
    list_numbers,
    main_measures,
    notes_of,
    unbeaten_sentence,
    verdict_word,
)
from itemcast.reporting.compare_figure import precision_against_overlap
from itemcast.reporting.page import render_page


def comparison_page(comparison: Comparison) -> str:
    """What `compare` returned, as HTML."""
    populations = [
        str(group[0].calibration.design.population)
        for group in comparison.rivals
        if group[0].calibration
    ]
    return render_page(
        "compare.html",
        today=date.today(),
        comparison=comparison,
        populations=populations,
        figure=precision_against_overlap(comparison, populations) if populations else None,
        main_measures=main_measures(comparison),
        decisions=[name for name in DECISIONS if name in comparison.measures],
        labels=LABELS,
        digits={name: decimals(name, comparison.scale) for name in LABELS},
        headline=unbeaten_sentence(comparison) if populations else "Every design failed.",
        notes=notes_of(comparison),
        list_numbers=list_numbers,
        verdict_word=verdict_word,
    )
