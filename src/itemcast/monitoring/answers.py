"""The four findings in words, for the terminal and the page."""

from typing import NamedTuple

import pandas as pd

from itemcast.design.model import Design
from itemcast.messages import counted, list_some, shorten
from itemcast.monitoring.drift import LARGEST_SHIFT, DriftFindings
from itemcast.monitoring.exposure import ExposureFindings
from itemcast.monitoring.population import PopulationFindings
from itemcast.monitoring.posteriors import FEWEST_SITTINGS
from itemcast.monitoring.rule.findings import RuleFindings
from itemcast.monitoring.sizes import Sizes

_NEEDS_RESPONSES = f"This needs a log of at least {FEWEST_SITTINGS} tests with their responses."
_RESTS_ON_BLANKS = (
    "This depends on whether the engine scores a blank as 0, which the replay doesn't show. Export "
    "the scores as the engine saw them."
)
_DRIFTS_NAMED = 3
_FEW_BROKEN = 0.01


class Answer(NamedTuple):
    question: str
    is_well: bool | None
    """None where the input can't tell."""
    verdict: str
    text: str
    action: str = ""


def answers(
    rule: RuleFindings,
    exposure: ExposureFindings,
    population: PopulationFindings | None,
    drift: DriftFindings | None,
    design: Design,
    sizes: Sizes,
    examinees: int,
) -> list[Answer]:
    is_explained = rule.follows is False or bool(population and population.moved)
    return [
        _answer("Does the engine follow the rule?", rule.follows, "Yes", *_rule(rule, examinees)),
        _answer(
            "Is exposure as expected?",
            exposure.as_expected,
            "Yes",
            *_exposure(exposure, is_explained, rule.is_inexact),
        ),
        _answer(
            "Has the population moved?",
            None if population is None or population.moved is None else not population.moved,
            "No",
            *_population(population, design),
        ),
        _answer(
            "Has an item leaked or drifted?",
            None if drift is None or drift.drifting is None else not drift.drifting,
            "No",
            *_drift(drift, sizes),
        ),
    ]


def _answer(question: str, is_well: bool | None, if_well: str, text: str, action: str) -> Answer:
    verdicts = {True: if_well, False: "No" if if_well == "Yes" else "Yes", None: "Can't tell"}
    return Answer(question, is_well, verdicts[is_well], text, action)


def _rule(rule: RuleFindings, examinees: int) -> tuple[str, str]:
    if rule.cause is None:
        finding = "Those rows show no break" if rule.misfits else "Nothing is amiss"
        checked = f"{finding} in {_joined(rule.checked)}." * bool(rule.checked)
        picks = f"The replay covered {counted(rule.picks_checked, 'pick')}."
        picks *= bool(rule.picks_checked)
        return " ".join(filter(None, (picks, checked, *rule.unchecked))), ""
    text = f"Likely cause: {rule.cause.text}. {rule.evidence}".rstrip()
    if first := rule.first_break:
        sitting = f" (sitting {shorten(first.sitting)})" * bool(first.sitting)
        place = f", at position {first.position}" * (first.position >= 0)
        text += (
            f" It first breaks for examinee {shorten(first.examinee)}{sitting}{place}: "
            f"{first.what}."
        )
    otherwise = f", or calibrate again with {rule.cause.flags}" * bool(rule.cause.flags)
    action = rule.cause.advice or f"Correct the engine{otherwise}."
    are_few = rule.tests_broken + rule.misfits <= max(_FEW_BROKEN * examinees, 1)
    if rule.tests_broken and are_few and not rule.cause.advice:
        action = (
            "So few breaks may come from scores that were changed later: the log needs them as the "
            f"engine saw them. If it has those, correct the engine{otherwise}."
        )
    return text, f"{action} Until then, k is not known to hold the cap."


def _exposure(exposure: ExposureFindings, is_explained: bool, is_inexact: bool) -> tuple[str, str]:
    table = exposure.table
    capped = table[table["cap"] < 1]
    ranked = capped["rate"] / capped["cap"] if len(capped) else table["rate"]
    top = table.loc[[ranked.idxmax()]].iloc[0]
    sentences = [
        f"The highest rate is {top['rate']:.3f} ({top['kind']} {shorten(top['id'])}, "
        f"{top['lower']:.3f} to {top['upper']:.3f})"
        + (f", against a cap of {top['cap']:g}." if len(capped) else ".")
    ]
    is_late = table["over_cap_since"] != ""
    if is_late.any():
        since = table["over_cap_since"][is_late].min()
        late = _count_units(table[is_late])
        sentences.append(f"Over the cap in the latest tests, from about {since} or later: {late}.")
    for chosen, what in (
        (table["over_cap"] & ~is_late, "over the cap"),
        (table["departure"] == "above", "more exposed than expected"),
        (table["departure"] == "below", "less exposed than expected"),
    ):
        if chosen.any():
            sentences.append(f"{what.capitalize()}: {_count_units(table[chosen])}.")
    if exposure.is_too_short:
        sentences.append(
            f"Tests have {exposure.mean_length:.1f} items on average, not "
            f"{exposure.expected_length:.1f}: rows may be missing, or examinees miscounted."
        )
    if exposure.as_expected is None:
        sentences.append("There are too few examinees to rule out twice the cap.")
    elif exposure.as_expected:
        if (slightly := table["lower"] > table["cap"]).any():
            sentences.append(
                f"Over the cap, but by too little for an alarm: {_count_units(table[slightly])}."
            )
        if exposure.detectable <= 1:
            sentences.append(f"A rate of {exposure.detectable:.3f} would have raised an alarm.")
    if exposure.as_expected is not False:
        return " ".join(sentences), ""
    action = (
        "Check that the engine has this k and this design, and that the log is whole. Then "
        "calibrate for the examinees who now take the test."
    )
    if is_inexact:
        action = (
            "The engine's estimates are coarser than ours, which can shift exposure: give its "
            f"quadrature more nodes, or a wider range. If that isn't it: {action}"
        )
    if is_explained:
        action = "Deal with what was found in the engine or the population, which may explain this."
    return " ".join(sentences), action


def _population(population: PopulationFindings | None, design: Design) -> tuple[str, str]:
    if population is None:
        return _NEEDS_RESPONSES, ""
    scale, expected = design.reporting, population.expected
    text = (
        f"Its mean is {scale.score(population.mean):z.2f} ± "
        f"{scale.distance(population.mean_reach):.2f} and its SD "
        f"{scale.distance(population.sd):.2f} ± {scale.distance(population.sd_reach):.2f}, where "
        f"the design has {scale.score(population.design_mean):z.2f} and "
        f"{scale.distance(population.design_sd):.2f}. "
    )
    if expected is None:
        text += "The present k leaves some of these examinees without items."
    else:
        unit = expected.fullest
        text += (
            f"Among these examinees, the rule gives the present k a highest exposure of "
            f"{expected.rate[unit]:.3f} ({expected.units.kind(unit)} "
            f"{shorten(expected.units.ids[unit])})."
        )
    if population.is_reshaped:
        text += " Its shape has changed, which explains the rates that depart."
    if population.rests_on_blanks:
        return f"Leaving out blanks: {text} {_RESTS_ON_BLANKS}", ""
    return text, "Calibrate again, for the abilities found." * bool(population.moved)


def _drift(drift: DriftFindings | None, sizes: Sizes) -> tuple[str, str]:
    if drift is None:
        return _NEEDS_RESPONSES, ""
    table = drift.table.set_index("id")
    judged, given = int(table["judged"].sum()), int((table["responses"] > 0).sum())
    coverage = (
        f"There are enough responses to judge {judged:,} of {counted(given, 'item')} answered."
    )
    coverage += f" {_RESTS_ON_BLANKS}" * drift.rests_on_blanks
    if drift.drifting is None:
        return coverage, ""
    if not drift.drifting:
        return f"No item's b is shown to have moved by over {sizes.drift:g}. {coverage}", ""
    named = [
        f"Item {shorten(str(item))} is {'easier' if row['b_shift'] < 0 else 'harder'} by "
        f"{_size_of_shift(row)} in b" + f", since about {row['since']}" * bool(row["since"]) + "."
        for item, row in table.loc[drift.drifting[:_DRIFTS_NAMED]].iterrows()
    ]
    if others := drift.drifting[_DRIFTS_NAMED:]:
        named.append(f"Others have moved too: {list_some(others)}.")
    return " ".join([*named, coverage]), (
        "Review these items: an easier one may have leaked, and a harder one be miskeyed or out of "
        "date. Retire them with --exclude or estimate them anew, then calibrate again."
    )


def _size_of_shift(row: pd.Series) -> str:
    """One at the end of the search is known only by its interval's nearer bound."""
    if abs(row["b_shift"]) < LARGEST_SHIFT:
        return f"{abs(row['b_shift']):.2f}"
    return f"{min(abs(row['shift_lower']), abs(row['shift_upper'])):.2f} or more"


def _count_units(table: pd.DataFrame) -> str:
    counts = table["kind"].value_counts().sort_index()
    return " and ".join(counted(count, str(kind)) for kind, count in counts.items())


def _joined(parts: tuple[str, ...]) -> str:
    return " or ".join(filter(None, (", ".join(parts[:-1]), *parts[-1:])))
