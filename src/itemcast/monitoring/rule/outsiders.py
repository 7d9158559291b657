"""Items that the engine gives, though k was made without them."""

from dataclasses import replace

import numpy as np

from itemcast.bank.model import Bank
from itemcast.messages import counted, list_some
from itemcast.monitoring.log.model import UNANSWERED, Log
from itemcast.monitoring.rule.causes import Cause, Kind
from itemcast.monitoring.rule.endings import is_most
from itemcast.monitoring.rule.findings import Break, RuleFindings
from itemcast.monitoring.rule.log_replay import LogReplay
from itemcast.monitoring.sizes import RISK_A_QUESTION

_RETIRED_ADVICE = (
    "Take it out of the engine. If these tests began before it was retired, leave them out with "
    "--since; if it is given unscored, mark its rows as pretest."
)
_UNKNOWN_ADVICE = (
    "If the log misspells an item's id, correct it. If not, take the item out of the engine, or "
    "add it to the bank and calibrate again."
)
_EITHER_ADVICE = (
    "If these items are unscored, mark their rows as pretest, and check the engine's stopping "
    "rule. If they are scored, take them out of the engine, or add them to the bank."
)
_FEW_MISFITS = 0.1


def retired_given(ids: list[str]) -> Cause:
    text = f"the engine still gives what was retired: {list_some(ids)}"
    return Cause(Kind.RETIRED, text, advice=_RETIRED_ADVICE)


def judge_retired(found: RuleFindings, bank: Bank, log: Log) -> RuleFindings | None:
    ids = sorted(bank.retired.intersection(log.strays["id"].unique()))
    return _with_outsiders(found, log, ids, retired_given(ids)) if ids else None


def judge_unknown(found: RuleFindings, tests: LogReplay) -> RuleFindings | None:
    """An unscored item leaves its test whole without it. A scored one leaves a misfit or a gap."""
    log = tests.log
    if not log.has_responses:
        return None
    has_blank = np.add.reduceat(log.scores == UNANSWERED, log.first_row[:-1], dtype=np.int64) > 0
    strays = log.strays[log.strays["sitting"] >= 0].drop_duplicates(["id", "sitting"])
    strays = strays[~has_blank[strays["sitting"]]]
    by_id = strays.assign(unfit=~tests.is_whole[strays["sitting"]]).groupby("id")["unfit"]
    risk = RISK_A_QUESTION / 10 / max(by_id.ngroups, 1)
    ids = [str(item) for item, unfit in by_id if is_most(unfit.sum(), len(unfit), risk)]
    if not ids:
        return None
    text = f"the engine scores what the bank lacks: {list_some(ids)}"
    advice, holding = _UNKNOWN_ADVICE, strays["sitting"][strays["id"].isin(ids)]
    if np.isin(holding, tests.misfits).mean() < _FEW_MISFITS:
        # The picks show nothing, so the tests may simply be short beside unscored items.
        text, advice = f"{text}, or else it ends tests too early", _EITHER_ADVICE
    return _with_outsiders(found, log, ids, Cause(Kind.UNKNOWN_ITEM, text, advice=advice))


def _with_outsiders(found: RuleFindings, log: Log, ids: list[str], cause: Cause) -> RuleFindings:
    rows = log.strays[log.strays["id"].isin(ids)].drop_duplicates(["id", "examinee", "label"])
    count, first = len(rows.drop_duplicates(["examinee", "label"])), rows.iloc[0]
    what = f"item {first['id']} was given"
    return replace(
        found,
        follows=False,
        cause=cause,
        evidence=f"It does so in {count:,} of {counted(len(log), 'test')}.",
        first_break=Break(first["examinee"], first["label"], int(first["position"]), what),
        tests_broken=count,
        outsiders={str(item): min(n, len(log)) for item, n in rows["id"].value_counts().items()},
    )
