"""Asks the four questions of a log, or the one that plain counts can answer."""

from collections.abc import Callable
from dataclasses import replace
from datetime import date
from functools import partial
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from itemcast.arrays import FloatArray
from itemcast.bank.model import Bank
from itemcast.bank.options import Columns
from itemcast.cat.simulator import Simulator
from itemcast.design.load import DesignSource
from itemcast.errors import ItemcastError
from itemcast.exposure.verdict import dependence_warning, unmodelled_columns
from itemcast.kfile.inputs import KSource, resolve_test
from itemcast.monitoring.exposure import (
    Expected,
    ExposureFindings,
    check_exposure,
    unit_counts,
    with_late_excess,
    with_outsiders,
)
from itemcast.monitoring.log.counts import Counts, read_counts
from itemcast.monitoring.log.model import UNANSWERED, Log
from itemcast.monitoring.log.read import read_log
from itemcast.monitoring.population import PopulationFindings, with_shape
from itemcast.monitoring.posteriors import MOST_SITTINGS
from itemcast.monitoring.responses import check_responses
from itemcast.monitoring.result import Monitoring
from itemcast.monitoring.rule.causes import RATES
from itemcast.monitoring.rule.check import check_rule
from itemcast.monitoring.rule.findings import RuleFindings
from itemcast.monitoring.rule.outsiders import retired_given
from itemcast.monitoring.sizes import Sizes
from itemcast.progress import Listener, examinee_counter
from itemcast.tables import Source

_RATE_PER_MEAN = 1.5
"""About how fast an item's exposure changes with the population's mean, as a share of itself."""


def monitor(
    bank: Source | Bank,
    design: DesignSource = None,
    *,
    exposure: KSource,
    log: Source | None = None,
    counts: Source | None = None,
    examinees: int | None = None,
    log_columns: Columns | None = None,
    since: str | date | None = None,
    date_format: str | None = None,
    exposure_tolerance: float | None = None,
    mean_tolerance: float | None = None,
    drift_tolerance: float | None = None,
    estimate_tolerance: float | None = None,
    progress: bool = False,
    **settings: Any,
) -> Monitoring:
    """Check a live test: its engine's rule, its exposure, its population and its items.

    Args:
        bank: A file, a DataFrame or a `Bank`.
        design: A `Design`, a dict or a design file. Keywords override its settings.
        exposure: The k that the engine was given, with the settings that it records.
        log: One row for each item given: examinee, position, id and response.
        counts: In place of a log, each item's id and count, among `examinees`.
        log_columns: What the log's columns hold, where their names don't say.
        since: Use only the tests that began on this date or later.
        date_format: As for `strptime`, where the log's dates could be read in two ways.
        exposure_tolerance: The share of the cap, and of k, by which a rate may depart: 0.1.
        mean_tolerance: How far the population's mean and SD may move: 0.05 in θ.
        drift_tolerance: How far an item's b may move: 0.25.
        estimate_tolerance: How far the engine's estimates may be from ours, besides what a coarse
            quadrature does: 0.01 in θ.
        progress: Count simulated examinees on the terminal.

    Raises:
        ItemcastError: An input is not valid.
    """
    _check_inputs(log, counts, examinees, log_columns, since, date_format)
    bank, design, k, conditional, notes, _ = resolve_test(bank, design, settings, exposure)
    sizes = Sizes.of(
        design.reporting,
        exposure=exposure_tolerance,
        mean=mean_tolerance,
        drift=drift_tolerance,
        estimate=estimate_tolerance,
    )
    with examinee_counter("Simulating", progress) as counter:
        simulator = Simulator(bank, design, counter)
        notes = [*bank.notes, *notes]
        if columns := unmodelled_columns(simulator.test):
            notes.append(dependence_warning(columns))
        if counts is not None:
            found = _of_counts(simulator, k, sizes, read_counts(counts, examinees, bank))
        else:
            assert log is not None
            read = read_log(log, bank, log_columns, since, date_format, design.reporting)
            found = _of_log(simulator, k, sizes, read, counter)
    return replace(found, conditional=conditional, notes=[*notes, *found.notes])


def _check_inputs(log: object, counts: object, examinees: object, *for_log: object) -> None:
    if (log is None) == (counts is None):
        raise ItemcastError("give either a log, or counts with the number of examinees")
    if log is not None and examinees is not None:
        raise ItemcastError("examinees goes with counts; a log shows its own")
    if log is None and any(each is not None for each in for_log):
        raise ItemcastError("log_columns, since and date_format go with a log, not with counts")


def _of_counts(simulator: Simulator, k: FloatArray, sizes: Sizes, counts: Counts) -> Monitoring:
    expected, notes = Expected.of(simulator, k, counts.examinees), list(counts.notes)
    if expected.units.has_passages:
        notes.append("Counts of items don't show how often each passage was seen.")
    rule = RuleFindings(None, unchecked=("This needs a log of each test.",))
    if counts.retired:
        rule = replace(rule, follows=False, cause=retired_given(list(counts.retired)))
    exposure = check_exposure(expected, counts.given, counts.examinees, sizes.exposure)
    cap = simulator.design.max_exposure
    return Monitoring(
        bank=simulator.bank,
        design=simulator.design,
        k=k,
        sizes=sizes,
        source=counts.source,
        examinees=counts.examinees,
        set_aside=counts.set_aside,
        notes=notes,
        rule=rule,
        exposure=with_outsiders(exposure, counts.retired, counts.examinees, cap, sizes.exposure),
    )


def _of_log(
    simulator: Simulator, k: FloatArray, sizes: Sizes, log: Log, progress: Listener
) -> Monitoring:
    bank, design = simulator.bank, simulator.design
    rule, expected = check_rule(simulator, k, log, sizes), Expected.of(simulator, k, len(log))
    against = partial(
        check_exposure,
        counts=unit_counts(log, expected.units),
        examinees=len(log),
        size=sizes.exposure,
        abandoned=rule.ended_early / len(log) if log.is_ordered and log.has_responses else None,
        is_dated=bool(log.late_stretches),
    )
    # These products are small, and BLAS's threads would only wait on one another.
    with threadpool_limits(1, "blas"):
        found = check_responses(bank, design, k, log, rule, sizes, progress)
    population, drift = found or (None, None)
    lacks_starts = design.has_examinee_priors and not log.starts
    if rule.follows is None and population and drift and not (drift.drifting or lacks_starts):
        rule = _with_rates(rule, population, against)
    exposure = against(expected)
    if population and not lacks_starts:
        population = with_shape(population, exposure, sizes.exposure)
    exposure = with_late_excess(exposure, log, expected.units, sizes.exposure)
    return Monitoring(
        bank=bank,
        design=design,
        k=k,
        sizes=sizes,
        source=log.source,
        examinees=len(log),
        dates=_dates(log),
        columns_read=log.columns,
        columns_ignored=log.ignored_columns,
        set_aside=log.set_aside,
        unanswered=int((log.scores == UNANSWERED).sum()) * ("response" in log.columns),
        notes=[*log.notes, *_notes_on_use(log, lacks_starts)],
        rule=rule,
        exposure=with_outsiders(
            exposure, rule.outsiders, len(log), design.max_exposure, sizes.exposure
        ),
        population=population,
        drift=drift,
    )


def _with_rates(
    rule: RuleFindings,
    population: PopulationFindings,
    judge: Callable[[Expected], ExposureFindings],
) -> RuleFindings:
    """Where draws can't be counted, the rule still fixes the rates among the examinees found."""
    due = population.expected
    if population.moved is None or population.rests_on_blanks or due is None:
        return rule
    due = replace(due, se=np.hypot(due.se, _RATE_PER_MEAN * due.rate * population.mean_se))
    if not (departing := int((judge(due).table["departure"] != "").sum())):
        return replace(rule, checked=(*rule.checked, "rates"))
    evidence = (
        f"{departing:,} exposure rate{'s are' if departing > 1 else ' is'} not what the rule gives "
        "among these examinees. No one test shows it."
    )
    return replace(rule, follows=False, cause=RATES, evidence=evidence)


def _dates(log: Log) -> tuple[str, str] | None:
    if log.dates is None:
        return None
    days = log.dates[~np.isnat(log.dates)].astype("datetime64[D]")
    return str(days[0]), str(days[-1])


def _notes_on_use(log: Log, lacks_starts: bool) -> list[str]:
    notes = {
        f"The population and drift rest on the latest {MOST_SITTINGS:,} tests.": (
            len(log) > MOST_SITTINGS
        ),
        "The abilities found, and the exposure among them, are for a test without starts. Add "
        "each examinee's start to the log before you calibrate on them.": lacks_starts,
    }
    return [note for note, applies in notes.items() if applies]
