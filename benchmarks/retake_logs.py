"""The monitor's false alarms on logs with retakes, and whether it still catches faults in them."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
from banks import CONTENT, make_bank
from live_logs import Live, live_log

import itemcast
from itemcast.cat.cohort import Cohort
from itemcast.cat.simulator import Simulator

ITEMS, PEOPLE = 360, 3_000
FAILED = {"cut": [-0.3], "retake": "failed", "growth": 0.3}
_AREAS = pd.DataFrame(
    [("length", "Number", "Item", "", 20, 20), ("areas", "Number", "Item", "content", 3, 6)],
    columns=["CONSTRAINT_ID", "TYPE", "WHAT", "CONDITION", "LB", "UB"],
)
_IDS = make_bank(ITEMS)["id"].tolist()
TESTS = {
    "3PL": {},
    "5 areas, enemies": {
        "content_column": "content",
        "content": CONTENT,
        "enemies": [_IDS[n : n + 2] for n in range(0, 200, 2)],
    },
    "Rasch, tied": {"scale": 1, "length": 30},
    "At the cut, 8 to 20 items": {"selection": "cut", "stop_confidence": 0.95, "min_length": 8},
    "a-stratified": {"selection": "a-stratified"},
    "Randomesque": {"selection": "randomesque"},
    "Progressive": {"selection": "progressive"},
    "Blueprint": {"constraints": _AREAS},
}
LOGS = {
    "One k": (1, 1.0),
    "A k for each": (3, 1.0),
    "5% unlinked": (1, 0.05),
    "All unlinked": (1, None),
}
"""The sittings that k is set for, and the share of tests that are unlinked retakes (1: none)."""
COLUMNS = ["examinee", "sitting", "position", "id", "response"]


@cache
def calibrated(test: str, sittings: int) -> itemcast.Calibration:
    bank, settings = make_bank(ITEMS), {"scale": 1.7, "cut": FAILED["cut"], **TESTS[test]}
    if test.startswith("Rasch"):
        bank = bank.assign(model="1PL", a=1.0, b=bank["b"].round(1), c=0.0)
    repeats = {**FAILED, "sittings": sittings} if sittings > 1 else {}
    return itemcast.calibrate(bank, margin=0.1, **settings | repeats)


def ks_of(made: itemcast.Calibration) -> list[np.ndarray]:
    columns = [name for name in ("k", "k_2", "k_3") if name in made.items]
    return [made.items[name].to_numpy() for name in columns]


def retake_log(
    made: itemcast.Calibration, seed: int, ks: list | None = None, scale: float = 0, **settings
) -> pd.DataFrame:
    """Those who fail sit up to three times, 90 days apart, and gain 0.3 each time."""
    design = made.design.replace(**FAILED, sittings=3, seed=seed, **settings)
    simulator = Simulator(replace(made.bank, scale=scale or made.bank.scale), design)
    cohort = Cohort(design.population, PEOPLE, 77)
    log = simulator.trace_sittings(ks or ks_of(made), cohort, PEOPLE)[COLUMNS]
    days = log["examinee"] * 180 // PEOPLE + 90 * log["sitting"]
    return log.assign(date=np.datetime64("2026-01-01") + days.to_numpy().astype("timedelta64[D]"))


def unlinked(log: pd.DataFrame, share: float | None) -> pd.DataFrame:
    """Each test gets an id of its own, and this share of them are retakes."""
    tests = 10 * log["examinee"] + log["sitting"]
    if share is not None:
        count = int(PEOPLE * share / (1 - share))
        kept = (log["sitting"] == 1) | tests.isin(tests[log["sitting"] > 1].unique()[:count])
        log, tests = log[kept], tests[kept]
    return log.assign(examinee=tests).drop(columns=["sitting", "date"])


def monitored(made: itemcast.Calibration, log: pd.DataFrame, seed: int) -> itemcast.Monitoring:
    return itemcast.monitor(made.bank, exposure=made, log=log, seed=seed + 100)


def false_alarms(runs: int, first_seed: int = 2000) -> Iterator[list[str]]:
    """An alarm on exposure that is rightly laid to retakers is counted apart."""
    for test in TESTS:
        row = [test]
        for sittings, share in LOGS.values():
            made, counts = calibrated(test, sittings), Counter()
            for seed in range(first_seed, first_seed + runs):
                log = retake_log(made, seed)
                result = monitored(made, log if share == 1 else unlinked(log, share), seed)
                found = result.exposure
                is_theirs = found.hides_retakes or result.summary["retakers_cause_excess"]
                is_theirs &= not result.summary["unexpected_exposure"]
                alarms = sum(answer.is_well is False for answer in result.answers)
                theirs = bool(is_theirs and found.as_expected is False)
                counts.update(false=alarms > theirs, theirs=theirs)
            row.append(f"{counts['false']:d} ({counts['theirs']:d}) of {runs}")
        yield row


def detections(runs: int, first_seed: int = 3000) -> Iterator[list[str]]:
    each, one, blueprint = calibrated("3PL", 3), calibrated("3PL", 1), calibrated("Blueprint", 1)
    no_k = [np.ones(ITEMS)]

    def beside_unlinked(live: Live, seed: int) -> pd.DataFrame:
        retakes = unlinked(retake_log(one, seed), 0.05).query("examinee % 10 > 1")
        return pd.concat([live_log(one, live, PEOPLE, seed), retakes.eval("examinee = -examinee")])

    def first_item(seed: int) -> Live:
        firsts = live_log(one, Live(), 1, seed)["id"]
        return Live(first_item=int(firsts.cat.codes[0]))

    def shuffled(seed: int) -> list[np.ndarray]:
        return [np.random.default_rng(seed).permutation(one.k)]

    faults = {
        "k ignored": (each, "k ignored", lambda n: retake_log(each, n, no_k)),
        "MAP for EAP": (each, "another estimator", lambda n: retake_log(each, n, estimator="map")),
        "The other D": (each, "another scale", lambda n: retake_log(each, n, scale=1.0)),
        "Retakes under the first k": (each, "other k", lambda n: retake_log(each, n, [each.k])),
        "k shuffled": (one, "other k", lambda n: retake_log(one, n, shuffled(n))),
        "A first item drawn once, 5% unlinked": (
            one,
            "fixed first item",
            lambda n: beside_unlinked(first_item(n), n),
        ),
        "Rejected items return, 5% unlinked": (
            one,
            "rejected items return",
            lambda n: beside_unlinked(Live(rejected_return=True), n),
        ),
        "k^0.7 for k, under a blueprint": (
            blueprint,
            "rates off",
            lambda n: retake_log(blueprint, n, [blueprint.k**0.7]),
        ),
        "k ignored, under a blueprint": (
            blueprint,
            "k ignored",
            lambda n: retake_log(blueprint, n, no_k),
        ),
    }
    for name, (made, cause, log_of) in faults.items():
        seeds = range(first_seed, first_seed + runs)
        found = [monitored(made, log_of(seed), seed).summary for seed in seeds]
        caught = sum(each["follows_rule"] is False for each in found)
        yield [name, str(runs), str(caught), str(sum(e["likely_cause"] == cause for e in found))]
