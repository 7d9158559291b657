"""The likely cause of a break: a known fault's signature, or another design that fits the log."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from enum import StrEnum
from itertools import chain
from typing import NamedTuple, get_args

import numpy as np

from itemcast.arrays import FloatArray, IntArray
from itemcast.bank.model import Bank
from itemcast.cat.compiled import replay
from itemcast.cat.compiled.outranking import Allowance
from itemcast.design.fields import EstimatorName
from itemcast.design.model import Design
from itemcast.errors import ItemcastError
from itemcast.monitoring.log.model import Log
from itemcast.monitoring.rule.priors import likeliest_start
from itemcast.monitoring.rule.replayer import Replayed, Replayer

_NEARLY_ALL = 0.9
_FEWEST_TO_EXPLAIN = 3


class Kind(StrEnum):
    K_IGNORED = "k ignored"
    OTHER_K = "other k"
    FIXED_FIRST = "fixed first item"
    RETURNING = "rejected items return"
    ESTIMATOR = "another estimator"
    SCALE = "another scale"
    TIES = "another tie rule"
    SELECTION = "another selection rule"
    START = "another start"
    PRIOR = "another prior"
    RETIRED = "retired item given"
    UNKNOWN_ITEM = "unknown item scored"
    STOPPING = "another stopping rule"
    CONTENT = "content not balanced"
    ENEMIES = "enemies together"
    REPEATS = "items repeated"
    CONSTRAINTS = "constraints broken"
    RATES = "rates off"
    UNKNOWN = "unknown"


class Cause(NamedTuple):
    kind: Kind
    text: str
    """What the engine seems to do."""
    flags: str = ""
    """The design that would describe that engine, if there is one."""
    advice: str = ""
    """What to do, if not just to correct the engine."""


_Rival = tuple[Cause, Bank, dict[str, object]]

K_IGNORED = Cause(Kind.K_IGNORED, "k is ignored, so the best item is always given")
OTHER_K = Cause(Kind.OTHER_K, "the engine has other k than these, or applies them to other items")
BANK_ORDER = Cause(Kind.TIES, "ties are broken in bank order", "--ties bank-order")
OPENING = Cause(Kind.TIES, "the first item is drawn under another tie rule, or without k")
STOPPING = Cause(Kind.STOPPING, "tests end by another length, SE or stopping rule")
CONSTRAINTS = Cause(Kind.CONSTRAINTS, "the engine doesn't enforce these constraints")
RATES = Cause(Kind.RATES, "k is ignored, or the engine has other k or another design")
_RETURNING = Cause(Kind.RETURNING, "rejected items return at later positions")
_START = Cause(Kind.START, "tests start from another estimate, or from ones that the log lacks")
_UNKNOWN = Cause(
    Kind.UNKNOWN,
    "none of the usual ones; compare the engine's item parameters, prior and exclusions with the "
    "k file's, and check the log's scores",
)
_BY_OUTCOME = {
    replay.RETURNED: _RETURNING,
    replay.REPEATED: Cause(Kind.REPEATS, "an item that was given stays available"),
    replay.ENEMY_GIVEN: Cause(Kind.ENEMIES, "enemies are not kept apart"),
    replay.WRONG_AREA: Cause(Kind.CONTENT, "content is balanced in another order, or not at all"),
    replay.OVERRAN: STOPPING,
}


def fixed_first_item(bank: Bank, log: Log) -> Cause | None:
    counts = np.bincount(log.items[log.first_row[:-1]])
    if len(log) > 1 and counts.max() >= 0.98 * len(log):
        return Cause(Kind.FIXED_FIRST, f"every test starts with item {bank.ids[counts.argmax()]}")
    return None


def by_signature(replayed: Replayed) -> Cause:
    outcomes, rows = replayed.outcome[replayed.broken], replayed.row[replayed.broken]
    commonest = int(np.bincount(outcomes).argmax())
    share = _NEARLY_ALL if commonest == replay.RETURNED else 0.5
    if commonest in _BY_OUTCOME and (outcomes == commonest).mean() >= share:
        return _BY_OUTCOME[commonest]
    return _START if len(rows) > 1 and (rows == 0).mean() >= 0.5 else _UNKNOWN


def rival_that_fits(
    own: Replayer,
    bank: Bank,
    k: FloatArray,
    log: Log,
    sample: IntArray,
    limits: IntArray,
    allowances: list[Allowance],
    is_broken: bool,
) -> Cause | None:
    """The first other design under which nearly all the sample's breaks vanish."""
    breaks = {each: own.run(each, sample, limits).broken.sum() for each in allowances}
    breaks = {each: count for each, count in breaks.items() if count >= _FEWEST_TO_EXPLAIN}
    if not breaks:
        return None

    def other_start() -> Iterator[_Rival]:
        # A log that the allowance explains has no break to explain.
        if len(allowances) > 1 and not log.starts:
            search = bank, own.design, k, log, sample, limits, list(breaks)[-1]
            if settings := likeliest_start(*search):
                yield _starting(own.design, settings), bank, {**settings}

    lenient = _lenient_rivals(bank, own.design) if is_broken else ()
    for cause, its_bank, settings in chain(_rivals(bank, own.design), other_start(), lenient):
        with suppress(ItemcastError):
            rival = Replayer(its_bank, own.design.replace(**settings), k, log, cause is _RETURNING)
            for allowance, count in breaks.items():
                if rival.run(allowance, sample, limits).broken.sum() <= (1 - _NEARLY_ALL) * count:
                    return cause
    return None


def _rivals(bank: Bank, design: Design) -> Iterator[_Rival]:
    if design.ties == "bank-order":
        yield (
            Cause(Kind.TIES, "ties are broken at random", "--ties random"),
            bank,
            {"ties": "random"},
        )
    for name in (name for name in get_args(EstimatorName) if name != design.estimator):
        cause = Cause(Kind.ESTIMATOR, f"the estimator is {name.upper()}", f"--estimator {name}")
        yield cause, bank, {"estimator": name}
    scale = 1.0 if bank.scale > 1.3 else 1.7
    cause = Cause(Kind.SCALE, f"the engine uses scale {scale:g}, not {bank.scale:g}")
    yield cause, replace(bank, scale=scale), {}
    for name in (name for name in ("information", "nearest-b") if name != design.selection):
        yield _selecting(name), bank, {"selection": name}


def _lenient_rivals(bank: Bank, design: Design) -> Iterator[_Rival]:
    """These allow nearly whatever the design does, so they come last, and only explain a break."""
    yield _RETURNING, bank, {}
    yield _selecting("posterior-information"), bank, {"selection": "posterior-information"}
    text = "items are drawn from among the best few, or ranked by slightly other values"
    group = {"selection": "randomesque", "group_size": 2 * design.group_size}
    yield Cause(Kind.SELECTION, text), bank, group


def _starting(design: Design, settings: dict[str, float]) -> Cause:
    scale = design.reporting
    parts = {
        "first_estimate": ("first estimate", scale.score),
        "prior_mean": ("prior mean", scale.score),
        "prior_sd": ("prior SD", scale.distance),
    }
    values = (
        f"a {name} of about {read(settings[role]):z.4g}"
        for role, (name, read) in parts.items()
        if role in settings
    )
    kind = Kind.START if settings.keys() == {"first_estimate"} else Kind.PRIOR
    return Cause(kind, f"the engine has {' and '.join(values)}")


def _selecting(name: str) -> Cause:
    return Cause(Kind.SELECTION, f"selection is {name}", f"--selection {name}")
