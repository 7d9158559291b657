"""Compares the population that a log shows with the design's, and simulates exposure in it."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from itemcast.arrays import FloatArray
from itemcast.bank.model import Bank
from itemcast.bank.options import ABILITY_ROLES
from itemcast.cat.block_runner import RanOutError
from itemcast.cat.simulator import Simulator
from itemcast.control.precision import critical_value
from itemcast.design.model import Design
from itemcast.monitoring.ability_distribution import Posteriors
from itemcast.monitoring.advice import Advice, advise
from itemcast.monitoring.alarms import CHANGE_RISK, RISK_PER_QUESTION
from itemcast.monitoring.exposure import ExpectedExposure, ExposureFindings
from itemcast.monitoring.log.model import Log
from itemcast.monitoring.rule.log_replay import logged_priors
from itemcast.population.priors import prior_columns
from itemcast.progress import Listener

_WIDEST_INTERVAL = 0.25
"""A mean that is known no better than this can't be said to have stayed."""
_LISTED_WITH_PRIORS = 20_000


@dataclass(frozen=True, eq=False)
class PopulationFindings:
    moved: bool | None
    mean: float
    mean_se: float
    sd: float
    mean_half_width: float
    sd_half_width: float
    """Of each one's confidence interval."""
    design_mean: float
    design_sd: float
    """All in θ."""
    abilities: pd.DataFrame
    """An abilities file, on the reporting scale."""
    design: Design
    """The same design, with these examinees as its population."""
    expected: ExpectedExposure | None
    """Exposure among them under the present k. None if k leaves some without items."""
    nodes: FloatArray
    weights: FloatArray
    advice: Advice
    """How to set k for them, given how little the log may show."""
    tests: int
    since: str = ""
    """If the population changed within the log: the first day of those tests."""
    has_returned: bool = False
    """Whether it had moved earlier in the log, but the present k suits the latest stretch."""
    is_reshaped: bool = False
    """Whether it has moved in its shape alone."""
    depends_on_blanks: bool = False
    """Whether it depends on how the engine scores blanks, which the log doesn't show."""
    depends_on_retakes: bool = False
    """Whether many of these examinees may be retakers, whom the log doesn't tell apart."""


def check_population(
    bank: Bank,
    design: Design,
    k: FloatArray,
    log: Log,
    posteriors: Posteriors,
    tolerance: float,
    conditional: bool,
    progress: Listener | None,
) -> PopulationFindings:
    risk = RISK_PER_QUESTION - (0 if log.dates is None else CHANGE_RISK)
    nodes, z = posteriors.nodes, critical_value(risk, 4)
    mean, mean_se = posteriors.mean_of(nodes)
    variance, variance_se = posteriors.mean_of((nodes - mean) ** 2)
    sd, spacing = variance**0.5, nodes[1] - nodes[0]
    mean_half_width, sd_half_width = z * mean_se, z * variance_se / (2 * max(sd, spacing / 2))
    design_mean, design_sd = design.population.moments
    # The nodes can't show a distribution that is narrower than their spacing.
    sd_gap = abs(max(sd, spacing) - max(design_sd, spacing))
    moved = (
        abs(mean - design_mean) - mean_half_width > tolerance or sd_gap - sd_half_width > tolerance
    )

    abilities = _abilities(design, log, posteriors)
    columns = {r: name for r, name in (design.columns or {}).items() if r not in ABILITY_ROLES}
    as_found = design.replace(columns=None).replace(columns=columns or None, abilities=abilities)
    simulator = Simulator(bank, as_found, progress)
    try:
        expected = ExpectedExposure.of(simulator, k, len(posteriors.sittings))
    except RanOutError:
        expected = None
    return PopulationFindings(
        moved=True if moved else False if mean_half_width <= _WIDEST_INTERVAL else None,
        mean=mean,
        mean_se=mean_se,
        sd=sd,
        mean_half_width=mean_half_width,
        sd_half_width=sd_half_width,
        design_mean=design_mean,
        design_sd=design_sd,
        abilities=abilities,
        design=as_found,
        expected=expected,
        nodes=nodes,
        weights=posteriors.population,
        advice=advise(simulator.test, posteriors, conditional),
        tests=len(posteriors.sittings),
    )


def with_shape(
    found: PopulationFindings, exposure: ExposureFindings, tolerance: float
) -> PopulationFindings:
    """The population has also moved if its shape explains most of the rates that depart.

    Those have raised an alarm already, so this takes no risk of its own.
    """
    if found.moved or found.expected is None or found.depends_on_blanks:
        return found
    table = exposure.table
    table = table.assign(change=found.expected.rate - table["expected"])
    table = table[table["beyond_tolerance"] | (table["departure"] != "")]
    gap = table["rate"] - table["expected"]
    is_explained = (
        table["change"] * np.sign(gap) > np.maximum(gap.abs(), tolerance * table["cap"]) / 2
    )
    return replace(found, moved=True, is_reshaped=True) if is_explained.mean() > 0.5 else found


def as_of_latest(
    whole: PopulationFindings, latest: PopulationFindings, exposure: ExposureFindings
) -> PopulationFindings:
    """A move that the whole log shows is over once the latest stretch shows none, and k holds."""
    expected = latest.expected
    holds = expected is not None and (expected.rate <= exposure.table["cap"]).all()
    if whole.moved and latest.moved is False and holds:
        return replace(latest, has_returned=True)
    return replace(latest, moved=whole.moved or latest.moved)


def _abilities(design: Design, log: Log, posteriors: Posteriors) -> pd.DataFrame:
    """Weighted nodes or, beside each examinee-specific prior, a plausible value of ability."""
    scale, nodes = design.reporting, posteriors.nodes
    if (priors := logged_priors(design, log)) is None:
        table = pd.DataFrame({"theta": scale.score(nodes), "weight": posteriors.population})
        return table.round({"theta": 6, "weight": 8}).query("weight > 0").reset_index(drop=True)
    random, count = np.random.default_rng(design.seed), len(posteriors.weights)
    chosen = random.permutation(np.arange(max(count, _LISTED_WITH_PRIORS)) % count)
    chosen = chosen[:_LISTED_WITH_PRIORS]
    below = posteriors.weights[chosen].cumsum(axis=1)[:, :-1]
    thetas = nodes[(below < random.random((len(chosen), 1))).sum(axis=1)]
    logged = prior_columns(priors[posteriors.sittings[chosen]], scale)
    columns = {"theta": scale.score(thetas), **{role: logged[role] for role in log.priors}}
    return pd.DataFrame(columns).round(6)
