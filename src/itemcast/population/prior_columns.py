"""The columns of an abilities file that give each examinee a first estimate and a prior."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from itemcast.bank.names import words
from itemcast.bank.options import NONE, START_ROLES, ReadingOptions, reference
from itemcast.errors import ItemcastError
from itemcast.limits import MAX_ABILITY, MAX_SD, MIN_SD
from itemcast.population.reporting_scale import ReportingScale
from itemcast.tables import column_key, list_some, read_numbers
from itemcast.tables.columns import parse_numbers, shorten

Starts = dict[str, tuple[float | None, ...]]
"""By role, in θ. None is a blank cell: an examinee who has no start of their own."""

_ESTIMATE = "(estimate|theta|θ|ability)"
_NAMES = {
    "first_estimate": re.compile(
        rf"(first|start|starting|initial){_ESTIMATE}s?|{_ESTIMATE}(start|init|initial|0)"
    ),
    "prior_mean": re.compile("prior(means?|mu|m)|(mean|mu)prior"),
    "prior_sd": re.compile("prior(sds?|sigma|std|stdev|standarddeviation)|(sd|sigma)prior"),
}
_SEEMS_A_START = re.compile(
    r"(start|prior(?!it)|prev|last|init)\w*|entry|baseline|pre|pretest|prescore|fall|autumn"
)
_OF_A_YEAR = re.compile(rf"(score|{_ESTIMATE})(19|20)\d\d|(19|20)\d\d(score|{_ESTIMATE})")
_SEEMS_AN_SD = re.compile("sd|se|sem|std|stdev|sigma|error")
_NO_ESTIMATE = re.compile("time|date|day|id|name|item|items|grade|age|form|attempts?")


def start_columns(
    table: pd.DataFrame, chosen: Mapping[str, str], name: str, options: ReadingOptions
) -> dict[str, str]:
    """By role. `chosen` has the columns of the other roles, and any that the user named."""
    names, found = table.columns.tolist(), {r: c for r, c in chosen.items() if r in START_ROLES}
    for role in START_ROLES:
        alike = [c for c in names if _NAMES[role].fullmatch(column_key(c))]
        alike = [] if role in options.columns else [c for c in alike if c not in chosen.values()]
        if len(alike) > 1:
            raise ItemcastError(
                f"{name}: {list_some(alike)} could each be the {role}. Give "
                f"{options.columns_flag({role: reference(alike[0], names)})} or another."
            )
        found |= dict.fromkeys([role] * len(alike), *alike)
    if options.columns.keys().isdisjoint(START_ROLES):
        for column in names:
            if column not in (*chosen.values(), *found.values()):
                _ask_if_start(table, column, found, name, options)
    return found


def _ask_if_start(
    table: pd.DataFrame, column: str, found: Mapping[str, str], name: str, options: ReadingOptions
) -> None:
    """A start that went unread would give a verdict on another test than the user's."""
    parts = words(column)
    seems_one = any(map(_SEEMS_A_START.fullmatch, parts)) or _OF_A_YEAR.fullmatch("".join(parts))
    if not seems_one or any(map(_NO_ESTIMATE.fullmatch, parts)):
        return
    is_sd = any(map(_SEEMS_AN_SD.fullmatch, parts))
    roles = [r for r in (START_ROLES[2:] if is_sd else START_ROLES[:2]) if r not in found]
    numbers = parse_numbers(table[column].tolist())
    if not roles or np.isinf(numbers).sum() >= np.isfinite(numbers).sum():
        return
    named = reference(column, table.columns.tolist())
    choices = [f"{options.columns_flag({r: named})} if it is their {r}" for r in roles]
    raise ItemcastError(
        f"{name}: column {shorten(column)} could give examinees their own starts. Give "
        f"{', '.join(choices)}, or {options.columns_flag({roles[0]: NONE})} if the test doesn't "
        "use it."
    )


def read_starts(
    table: pd.DataFrame, columns: Mapping[str, str], name: str, scale: ReportingScale
) -> Starts:
    starts: Starts = {}
    for role, column in columns.items():
        typed = read_numbers(table, column, name, allow_blank=True)
        if np.isnan(typed).all():
            continue
        try:
            values = start_in_theta(role, typed, scale)
        except ItemcastError as error:
            raise ItemcastError(f"{name}, column {column}: {error}.") from None
        starts[role] = tuple(None if np.isnan(value) else value for value in values.tolist())
    return starts


def start_in_theta(role: str, typed: np.ndarray, scale: ReportingScale) -> np.ndarray:
    """Values of one role, some of which may be NaN."""
    low, high = float(np.nanmin(typed)), float(np.nanmax(typed))
    if role != "prior_sd":
        if scale.seems_theta(low, high):
            raise ItemcastError(scale.mistaken_for_theta(role, high, is_point=True))
        for end in (low, high):
            if abs(scale.theta(end)) > MAX_ABILITY:
                raise ItemcastError(f"{role} {scale.beyond_reach(end)}")
        return scale.theta(typed)
    if scale.seems_distance_in_theta(high, below=2):
        raise ItemcastError(scale.mistaken_for_theta(role, high, is_point=False))
    least, most = scale.distance(MIN_SD), scale.distance(float(MAX_SD))
    for end in (low, high):
        if not least <= end <= most:
            raise ItemcastError(f"{role} is {end:g}: give one from {least:g} to {most:g}")
    return scale.theta_distance(typed)
