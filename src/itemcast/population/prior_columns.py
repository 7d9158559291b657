"""The columns of an abilities file that give each examinee a first estimate and a prior."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from itemcast.bank.names import words
from itemcast.bank.options import PRIOR_ROLES, ReadingOptions
from itemcast.errors import ItemcastError
from itemcast.messages import list_some, shorten
from itemcast.population.priors import prior_in_theta
from itemcast.population.reporting_scale import ReportingScale
from itemcast.tables import column_key, read_numbers
from itemcast.tables.columns import parse_numbers

ListedPriors = dict[str, tuple[float | None, ...]]
"""By role, in θ. None is a blank cell: an examinee who starts as the design says."""

_ESTIMATE = "(estimate|theta|θ|ability)"
_NAMES = {
    "first_estimate": re.compile(
        rf"(first|start|starting|initial){_ESTIMATE}s?|{_ESTIMATE}(start|init|initial|0)"
    ),
    "prior_mean": re.compile("prior(means?|mu|m)|(mean|mu)prior"),
    "prior_sd": re.compile("prior(sds?|sigma|std|stdev|standarddeviation)|(sd|sigma)prior"),
}
_SEEMS_A_PRIOR = re.compile(
    r"(start|prior(?!it)|prev|last|init)\w*|entry|baseline|pre|pretest|prescore|fall|autumn"
)
_OF_A_YEAR = re.compile(rf"(score|{_ESTIMATE})(19|20)\d\d|(19|20)\d\d(score|{_ESTIMATE})")
_SEEMS_AN_SD = re.compile("sd|se|sem|std|stdev|sigma|error")
_NO_ESTIMATE = re.compile("time|date|day|id|name|item|items|grade|age|form|attempts?")


def find_prior_columns(
    table: pd.DataFrame, chosen: Mapping[str, str], name: str, options: ReadingOptions
) -> dict[str, str]:
    """The columns of priors, by role. `chosen` has the abilities' column and those named."""
    names, found = table.columns.tolist(), {r: c for r, c in chosen.items() if r in PRIOR_ROLES}
    for role in PRIOR_ROLES:
        alike = [c for c in names if _NAMES[role].fullmatch(column_key(c))]
        alike = [] if role in options.columns else [c for c in alike if c not in chosen.values()]
        if len(alike) > 1:
            raise ItemcastError(
                f"{name}: {list_some(alike)} could each be the {role}. Give "
                f"{options.suggest_columns({role: alike[0]}, names)} or another."
            )
        if alike:
            found[role] = alike[0]
    if options.columns.keys().isdisjoint(PRIOR_ROLES):
        for column in names:
            if column not in (*chosen.values(), *found.values()):
                _ask_if_prior(table, column, found, name, options)
    return found


def _ask_if_prior(
    table: pd.DataFrame, column: str, found: Mapping[str, str], name: str, options: ReadingOptions
) -> None:
    """A prior that went unread would give a verdict on another test than the user's."""
    parts = words(column)
    seems_one = any(map(_SEEMS_A_PRIOR.fullmatch, parts)) or _OF_A_YEAR.fullmatch("".join(parts))
    if not seems_one or any(map(_NO_ESTIMATE.fullmatch, parts)):
        return
    is_sd = any(map(_SEEMS_AN_SD.fullmatch, parts))
    roles = [r for r in (PRIOR_ROLES[2:] if is_sd else PRIOR_ROLES[:2]) if r not in found]
    numbers = parse_numbers(table[column].tolist())
    if not roles or np.isinf(numbers).sum() >= np.isfinite(numbers).sum():
        return
    names = table.columns.tolist()
    choices = [f"{options.suggest_columns({r: column}, names)} if it is their {r}" for r in roles]
    raise ItemcastError(
        f"{name}: column {shorten(column)} could hold examinee-specific priors. Give "
        f"{', '.join(choices)}, or {options.suggest_columns({roles[0]: None})} if the test doesn't "
        "use it."
    )


def read_priors(
    table: pd.DataFrame, columns: Mapping[str, str], name: str, scale: ReportingScale
) -> ListedPriors:
    priors: ListedPriors = {}
    for role, column in columns.items():
        typed = read_numbers(table, column, name, allow_blank=True)
        if np.isnan(typed).all():
            continue
        try:
            values = prior_in_theta(role, typed, scale)
        except ItemcastError as error:
            raise ItemcastError(f"{name}, column {shorten(column)}: {error}.") from None
        priors[role] = tuple(None if np.isnan(value) else value for value in values.tolist())
    return priors
