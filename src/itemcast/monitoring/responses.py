"""The population and drift, from the scores as the engine saw them."""

from dataclasses import replace

from itemcast.arrays import FloatArray
from itemcast.bank.model import Bank
from itemcast.design.model import Design
from itemcast.monitoring.drift import DriftFindings, check_drift
from itemcast.monitoring.log.model import UNANSWERED, Log
from itemcast.monitoring.population import PopulationFindings, check_population
from itemcast.monitoring.posteriors import Posteriors
from itemcast.monitoring.rule.findings import RuleFindings
from itemcast.monitoring.sizes import Sizes
from itemcast.progress import Listener

_Found = tuple[PopulationFindings, DriftFindings]


def check_responses(
    bank: Bank,
    design: Design,
    k: FloatArray,
    log: Log,
    rule: RuleFindings,
    sizes: Sizes,
    progress: Listener,
) -> _Found | None:
    """Where the replay doesn't show how blanks were scored, only what holds either way stands."""

    def check(log: Log) -> _Found | None:
        if not (posteriors := Posteriors.of(bank, design, log)):
            return None
        population = check_population(bank, design, k, log, posteriors, sizes.mean, progress)
        return population, check_drift(bank, log, posteriors, sizes.drift)

    omitted = log.scores == UNANSWERED
    if rule.is_whole is not None:
        # The item on which a test was abandoned was never scored.
        omitted[log.first_row[1:][~rule.is_whole] - 1] = False
    if rule.blanks_are_wrong is False or not omitted.any():
        return check(log)
    as_wrong = replace(log, scores=log.scores * ~omitted)
    if rule.blanks_are_wrong:
        return check(as_wrong)
    found = check(log)
    other = found and check(as_wrong)
    return _either_way(found, other, sizes.mean) if found and other else found


def _either_way(found: _Found, other: _Found, size: float) -> _Found:
    (population, drift), (lower, harder) = found, other
    if population.moved != lower.moved or population.mean - lower.mean > size:
        straddles = lower.mean < population.design_mean < population.mean
        agree = population.moved == lower.moved and not (population.moved and straddles)
        moved = population.moved if agree else None
        population = replace(population, moved=moved, rests_on_blanks=True)
    flags = drift.table["drifting"], harder.table["drifting"]
    if (flags[0] != flags[1]).any():
        table = drift.table.assign(drifting=flags[0] & flags[1])
        drift = replace(drift, table=table, rests_on_blanks=True)
    return population, drift
