"""What the responses show: the population, drift and leaks."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from itemcast.arrays import FloatArray, IntArray
from itemcast.bank.model import Bank
from itemcast.design.model import Design
from itemcast.monitoring.ability_distribution import Posteriors
from itemcast.monitoring.alarms import Tolerances
from itemcast.monitoring.drift import DriftFindings, check_drift
from itemcast.monitoring.leaks.check import LeakFindings, check_leaks
from itemcast.monitoring.log.model import UNANSWERED, Log
from itemcast.monitoring.population import PopulationFindings, check_population
from itemcast.monitoring.rule.findings import RuleFindings
from itemcast.monitoring.stretch import latest_stretch
from itemcast.progress import Listener

_Z_OF_SCALE = 2.58


class ResponseFindings(NamedTuple):
    population: PopulationFindings
    """Of the whole log, which is what its rates are compared with."""
    latest: PopulationFindings | None
    """Of the latest stretch, if the population changed within the log."""
    drift: DriftFindings
    leaks: LeakFindings


def check_responses(
    bank: Bank,
    design: Design,
    k: FloatArray,
    conditional: bool,
    log: Log,
    rule: RuleFindings,
    tolerances: Tolerances,
    progress: Listener,
) -> ResponseFindings | None:
    """From the scores as the engine saw them.

    Where the replay doesn't show how blanks were scored, only what holds either way stands.
    """

    def check(log: Log) -> ResponseFindings | None:
        if not (posteriors := Posteriors.of(bank, design, log)):
            return None
        leaks = check_leaks(bank, log, posteriors, design.seed)
        # A shift is measured against the other items of its tests, whose errors don't quite cancel.
        doubt = _Z_OF_SCALE * leaks.bank_error / log.lengths.mean() ** 0.5
        drift = check_drift(bank, log, posteriors, tolerances.drift + doubt)
        # Those who knew items would otherwise pass for abler than they are.
        leak = leaks.found.fitted if leaks.found else None

        def fitted(sittings: IntArray) -> Posteriors | None:
            return Posteriors.of(bank, design, log, sittings, leak)

        def judged(fit: Posteriors) -> PopulationFindings:
            tolerance = tolerances.mean
            return check_population(bank, design, k, log, fit, tolerance, conditional, progress)

        posteriors = (leak and fitted(posteriors.sittings)) or posteriors
        latest, stretch = None, latest_stretch(log, posteriors, tolerances.mean)
        if stretch is not None and (recent := fitted(stretch)):
            latest = replace(judged(recent), since=log.day(stretch[0]))
        return ResponseFindings(judged(posteriors), latest, drift, leaks)

    omitted = log.scores == UNANSWERED
    if rule.is_finished is not None:
        # The item on which a test was abandoned was never scored.
        omitted[log.first_row[1:][~rule.is_finished] - 1] = False
    if rule.blanks_score_zero is False or not omitted.any():
        return check(log)
    as_wrong = replace(log, scores=np.where(omitted, 0, log.scores))
    if rule.blanks_score_zero:
        return check(as_wrong)
    found = check(log)
    other = found and check(as_wrong)
    return _either_way(found, other, tolerances.mean) if found and other else found


def _either_way(
    found: ResponseFindings, other: ResponseFindings, tolerance: float
) -> ResponseFindings:
    """Keep the verdicts that hold both with blanks left out, and with blanks scored 0."""
    population, latest, drift, leaks = found
    lower = other.population
    if population.moved != lower.moved or population.mean - lower.mean > tolerance:
        straddles = lower.mean < population.design_mean < population.mean
        agree = population.moved == lower.moved and not (population.moved and straddles)
        moved = population.moved if agree else None
        population, latest = replace(population, moved=moved, depends_on_blanks=True), None
    flags = drift.table["drifting"], other.drift.table["drifting"]
    if (flags[0] != flags[1]).any():
        table = drift.table.assign(drifting=flags[0] & flags[1])
        drift = replace(drift, table=table, depends_on_blanks=True)
    if bool(leaks.found) != bool(other.leaks.found):
        leaks = LeakFindings(depends_on_blanks=True)
    return ResponseFindings(population, other.latest and latest, drift, leaks)
