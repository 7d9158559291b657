"""The first item. No answer precedes it, so its chances are known under any rule or population."""

from math import ceil
from typing import NamedTuple

import numpy as np

from itemcast.arrays import FloatArray
from itemcast.cat.cohort import Cohort, Purpose
from itemcast.cat.simulator import Simulator
from itemcast.exposure.profile import audit_effort
from itemcast.monitoring.exposure import exact_bounds
from itemcast.monitoring.log.model import Log
from itemcast.monitoring.sizes import RISK_A_QUESTION

_SIMULATED = 4_000
_STREAM = (Purpose.AUDIT, 101)


class Opener(NamedTuple):
    item: int
    share: float
    due: float
    sitting: int
    """By which it was shown."""


def overused_opener(simulator: Simulator, k: FloatArray, log: Log, size: float) -> Opener | None:
    """The commonest first item, if it opens more tests than both the cap and the rule allow."""
    design, risk = simulator.design, RISK_A_QUESTION / 10 / len(k)
    if design.has_examinee_priors or log.starts:
        return None
    sittings = np.flatnonzero((log.intact > 0) | (log.lengths >= design.length))
    openers = log.items[log.first_row[sittings]]
    item = int(np.bincount(openers, minlength=1).argmax())
    is_it = openers == item
    if not len(is_it) or is_it.mean() <= min(design.max_exposure, 0.5):
        return None
    count = ceil(_SIMULATED * audit_effort(simulator))
    traces = simulator.trace(k, Cohort(design.population, count, _STREAM), count)
    due = (traces["id"][traces["position"] == 1] == simulator.bank.ids[item]).sum()
    most = exact_bounds(np.array([due]), count, risk)[1] + size * design.max_exposure
    is_shown = exact_bounds(is_it.cumsum(), np.arange(1, len(is_it) + 1), risk)[0] > most
    if not is_shown[-1]:
        return None
    return Opener(item, float(is_it.mean()), due / count, int(sittings[is_shown.argmax()]))
