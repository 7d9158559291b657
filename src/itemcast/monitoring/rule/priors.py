"""The first estimate and prior under which a log's tests replay the furthest."""

from dataclasses import replace

import numpy as np

from itemcast.arrays import FloatArray, IntArray
from itemcast.bank.model import Bank
from itemcast.bank.options import PRIOR_ROLES
from itemcast.cat.compiled.outranking import Allowance
from itemcast.design.model import Design
from itemcast.monitoring.log.model import Log
from itemcast.monitoring.rule.replayer import Replayer

_TESTS = 60
_STEPS = np.append(np.arange(0.05, 0.51, 0.05), [0.6, 0.7, 0.75, 0.8, 0.9, 1, 1.5, 2])
_OFFSETS = np.append(0, np.column_stack([_STEPS, -_STEPS]))
"""The nearest first, since the first of equals is taken."""
_MOVED_TOGETHER = ([0], [1], [0, 1], [2])
_LEAST_SD = 0.3


def likeliest_start(
    bank: Bank,
    design: Design,
    k: FloatArray,
    log: Log,
    sample: IntArray,
    limits: IntArray,
    allowance: Allowance,
) -> dict[str, float]:
    """The settings that differ from the design's, by a greedy search on a grid."""
    usual = np.array([getattr(design, role) for role in PRIOR_ROLES], float)
    unit = np.array([1, 1, design.prior_sd])
    widest = usual * np.array([1, 1, 1 + _OFFSETS.max()])
    starts = {role: np.full(len(log), each) for role, each in zip(PRIOR_ROLES, widest, strict=True)}
    replayer = Replayer(bank, design, k, replace(log, starts=starts))

    def rows_replayed(start: FloatArray) -> int:
        replayer.start_all_at(start)
        return int(replayer.run(allowance, sample[:_TESTS], limits).row.sum())

    best = usual
    for _ in PRIOR_ROLES:
        trials = [best]
        for offset in _OFFSETS:
            for moved in _MOVED_TOGETHER:
                trial = best.copy()
                trial[moved] = (usual + offset * unit)[moved]
                trials += [trial] * bool(trial[2] >= _LEAST_SD * design.prior_sd)
        if (better := max(trials, key=rows_replayed)) is best:
            break
        best = better
    return {role: float(best[n]) for n, role in enumerate(PRIOR_ROLES) if best[n] != usual[n]}
