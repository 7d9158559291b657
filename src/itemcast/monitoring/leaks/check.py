"""Says whether a log shows a leak, of which items and to how many, or what it could have missed."""

from dataclasses import dataclass, field, replace
from math import log as ln
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, logsumexp, xlogy

from itemcast.arrays import FloatArray, IndexArray
from itemcast.bank.model import Bank
from itemcast.monitoring.ability_distribution import Posteriors, Preknowledge
from itemcast.monitoring.alarms import LEAK_RISK
from itemcast.monitoring.leaks.mixture import Fit, Information, Mixture
from itemcast.monitoring.leaks.search import (
    LEAST_SHARE,
    RECALLS,
    Candidate,
    likeliest_leaks,
    log_prior_of_set,
)
from itemcast.monitoring.log.model import Log

MOST_TESTS = 50_000
SUSPECT_COLUMNS = ["examinee", "sitting", "chance_informed", "leaked_given", "leaked_top_scores"]
_SMALLEST_LEAK = 3
"""A leak shows in who gets several items right together. One or two may simply misfit."""
_FEWEST_ITEMS = 3 * _SMALLEST_LEAK
_NAMED_FROM, _SUSPECT_FROM = 0.8, 0.5
_Z_OF_SHARE = 3.0
"""Wider than 1.96, since the share's SE takes the set of items as known."""
_LEAST_DOUBT = 0.15
"""In the log of the share, since the recall is only one of three."""
_PLAUSIBLE = 3.0
"""In log evidence: how far behind the best a recall may be, and still widen the share's bounds."""
_RIVAL_GAP, _RIVAL_PART = 5.0, 0.15
"""How far behind a fit is still a rival: in log evidence, or as a part of it, for its error."""
_BENCHMARK_ITEMS = 20
_BENCHMARK_SETS = 7
_MOST_STATED = 0.25
"""A log that needs a larger share has too few responses to each item for the figure to hold."""
_Z_OF_POWER = 1.28
_MEDIAN_PER_SD = 0.6745


class Missable(NamedTuple):
    """A leak of this many items, to this share of examinees, is caught about 9 times in 10."""

    items: int
    share: float


@dataclass(frozen=True, eq=False)
class Leak:
    items: list[str]
    """The likeliest first. Empty if fits that disagree are about as likely."""
    share: tuple[float, float] | None
    """None then too, and if the items are easier for the whole group."""
    fitted: Preknowledge | None
    chances: FloatArray
    """That each item of the bank has leaked. NaN for those that weren't judged."""
    suspects: pd.DataFrame
    """The tests that are more likely informed than not, the likeliest first."""

    @classmethod
    def without_suspects(cls, bank: Bank, items: list[str]) -> "Leak":
        chances = np.full(len(bank), np.nan)
        return cls(items, None, None, chances, pd.DataFrame(columns=SUSPECT_COLUMNS))


@dataclass(frozen=True, eq=False)
class LeakFindings:
    found: Leak | None = None
    missable: Missable | None = None
    """Without a leak: None if the log is too small to say."""
    log_evidence: float | None = None
    """The log of the Bayes factor."""
    bank_error: float = 0.0
    """The SD of the errors in b, from their median, so that a few drifted items don't count."""
    depends_on_blanks: bool = False
    groups: dict[str, "LeakFindings"] = field(default_factory=dict)
    """In a log with retakes: the findings in first sittings and in retakes, which these join."""

    def with_retakes(self, retakes: "LeakFindings") -> "LeakFindings":
        leaks = [each.found for each in (self, retakes) if each.found]
        found = leaks[0] if leaks else None
        if len(leaks) > 1:
            first, later = leaks
            tables = [each.suspects for each in leaks if len(each.suspects)] or [first.suspects]
            suspects = pd.concat(tables).sort_values(
                "chance_informed", ascending=False, kind="stable", ignore_index=True
            )
            items = list(dict.fromkeys(first.items + later.items))
            chances = np.fmax(first.chances, later.chances)
            found = replace(first, items=items, chances=chances, suspects=suspects)
        missable = None if found or retakes.depends_on_blanks else self.missable
        groups = {"first sittings": self, "retakes": retakes}
        return replace(self, found=found, missable=missable, groups=groups)


def check_leaks(
    bank: Bank, log: Log, posteriors: Posteriors, seed: int, risk: float = LEAK_RISK
) -> LeakFindings:
    model = Mixture(bank, log, posteriors, MOST_TESTS)
    if model.count < _FEWEST_ITEMS:
        return LeakFindings()
    (sound, information), random = model.without_leak(), np.random.default_rng(seed)
    candidates = likeliest_leaks(sound, information, random)
    candidates.sort(key=lambda each: each.log_evidence)
    by_recall = {each.recall: each.log_evidence for each in candidates}
    evidence = float(logsumexp(list(by_recall.values())) - ln(len(RECALLS)))
    leak = _describe(bank, log, model, candidates) if evidence > -ln(risk) else None
    error = float(np.median(np.abs(sound.adjustments[: model.count]))) / _MEDIAN_PER_SD
    if not leak or len(leak.items) < _SMALLEST_LEAK:
        return LeakFindings(None, _missable(sound, information, random, risk), evidence, error)
    if any(_is_rival(each, candidates[-1], risk) for each in candidates[:-1]):
        leak = replace(Leak.without_suspects(bank, []), fitted=leak.fitted)
    return LeakFindings(leak, None, evidence, error)


def _is_rival(other: Candidate, best: Candidate, risk: float) -> bool:
    """Whether it is about as likely, and points mostly to other items or other examinees."""
    gap = max(_RIVAL_GAP, _RIVAL_PART * best.log_evidence)
    if other.log_evidence < max(best.log_evidence - gap, -ln(risk)):
        return False
    pairs = (expit(other.log_odds), expit(best.log_odds)), (other.fit.informed, best.fit.informed)
    return any(2 * np.minimum(a, b).sum() < min(a.sum(), b.sum()) for a, b in pairs)


def _describe(bank: Bank, log: Log, model: Mixture, candidates: list[Candidate]) -> Leak:
    best = max(candidates, key=lambda each: each.log_evidence)
    bounds = [
        each.leak.share * np.exp(side * max(_Z_OF_SHARE * each.log_share_se, _LEAST_DOUBT))
        for each in candidates
        for side in (-1, 1)
        if each.log_evidence > best.log_evidence - _PLAUSIBLE
    ]
    chances, known = np.full(len(bank), np.nan), np.zeros(len(bank))
    chances[model.items], known[model.items] = expit(best.log_odds), best.leak.chances
    count = np.count_nonzero(chances >= _NAMED_FROM)
    named = model.items[np.argsort(-best.log_odds, kind="stable")[:count]]
    return Leak(
        items=[bank.ids[item] for item in named],
        share=(round(float(min(bounds)), 4), round(float(min(max(bounds), 1)), 4)),
        fitted=Preknowledge(best.leak.share, known),
        chances=chances,
        suspects=_suspects(bank, log, best.fit, named),
    )


def _suspects(bank: Bank, log: Log, fit: Fit, named: IndexArray) -> pd.DataFrame:
    order = np.argsort(-fit.informed, kind="stable")
    order = order[fit.informed[order] >= _SUSPECT_FROM]
    sittings, rows = fit.model.sittings[order], np.flatnonzero(np.isin(log.items, named))
    top = rows[log.scores[rows] == bank.top_score[log.items[rows]]]
    given, right = (np.bincount(log.sitting_of_row[each], None, len(log)) for each in (rows, top))
    who, chances = (log.examinees[sittings], log.labels[sittings]), fit.informed[order].round(3)
    columns = *who, chances, given[sittings], right[sittings]
    return pd.DataFrame(dict(zip(SUSPECT_COLUMNS, columns, strict=True)))


def _missable(
    sound: Fit, information: Information, random: np.random.Generator, risk: float
) -> Missable | None:
    """For items drawn as often as they are given, from the evidence that their leak would leave.

    That is the Kullback–Leibler divergence of these tests with the leak from them without it, less
    what the adjustments would absorb. It must pay for finding the items, and then raise an alarm.
    """
    model = sound.model
    size = min(_BENCHMARK_ITEMS, model.count // 3)
    shares = np.geomspace(LEAST_SHARE, _MOST_STATED, 60)
    by_set = []
    for _ in range(_BENCHMARK_SETS):
        chosen = random.choice(model.count, size, False, model.responses / model.responses.sum())
        chances = RECALLS[0] * np.bincount(chosen, None, model.count).astype(float)
        halved = model.at(sound.adjustments, Preknowledge(0.5, chances))
        excess = 2 * np.expm1(halved.log_likelihoods - sound.log_likelihoods)
        mimic, left = information.absorbed(excess - excess.mean())
        ratios = np.maximum(1 + shares[:, None] * left, 0)
        shrinkage = shares**2 * (model.precision @ mimic**2) / 2
        by_set.append((xlogy(ratios, ratios) - ratios + 1).sum(axis=1) + shrinkage)
    # In a short log, one lucky test can inflate a set's figure.
    divergences = np.median(by_set, axis=0)
    needed = -ln(risk) - log_prior_of_set(size, model.count)
    is_caught = divergences - _Z_OF_POWER * np.sqrt(2 * divergences) > needed
    return Missable(size, float(f"{shares[is_caught][0]:.2g}")) if is_caught.any() else None
