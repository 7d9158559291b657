"""A design's rules for starting, estimating and stopping, as the compiled steps read them."""

from math import inf

import numpy as np

from itemcast.arrays import IntArray
from itemcast.bank.model import Bank
from itemcast.cat.compiled.estimation import Estimator
from itemcast.cat.compiled.steps import Rules
from itemcast.cat.quadrature import PriorRange, build_estimator
from itemcast.cat.strata import stratum_count, stratum_order
from itemcast.design.fields import EstimatorName
from itemcast.design.model import Design


def build_estimators(
    bank: Bank, design: Design, priors: PriorRange | None
) -> tuple[Estimator, Estimator, Estimator]:
    """For the test, for its score, and for any posterior that selects. Alike ones are one."""
    posterior = "eap" if design.rule.uses_posterior else design.estimator
    names = (design.estimator, design.scoring_estimator, posterior)
    built: dict[EstimatorName, Estimator] = {}
    last = None
    for name in dict.fromkeys(names):
        built[name] = last = build_estimator(bank, design, name, priors, after=last)
    return built[names[0]], built[names[1]], built[names[2]]


def selection_range(
    design: Design, estimator: Estimator, priors: PriorRange | None
) -> tuple[float, float]:
    """The range of the θ at which items may be ranked."""
    if design.selection == "cut" and design.cut:
        return design.cut[0], design.cut[-1]
    ends = [estimator.lowest, estimator.highest, design.first_estimate]
    if priors and design.estimator == "eap":
        ends += [priors.lowest, priors.highest]
    return min(ends), max(ends)


def build_rules(design: Design, area_at: IntArray, estimators: int) -> Rules:
    group_at = np.ones(design.length, np.int64)
    if design.selection == "randomesque":
        group_at[:] = design.group_size
    elif design.selection == "mcbride-martin":
        group_at = np.maximum(design.group_size - np.arange(design.length), 1)
    areas_at = area_at[:, None] * stratum_count(design) + stratum_order(design)
    return Rules(
        first_estimate=float(design.first_estimate),
        prior_mean=float(design.prior_mean),
        prior_sd=float(design.prior_sd),
        max_step=float(design.max_step or inf),
        min_length=design.shortest_length,
        stop_variance=(design.stop_se or 0.0) ** 2,
        stop_z=design.stop_z or 0.0,
        cuts=np.array(design.cut or (), dtype=float),
        selects_at_cut=int(design.selection == "cut"),
        estimators=estimators,
        areas_at=np.ascontiguousarray(areas_at, np.uint32),
        group_at=group_at.astype(np.uint32),
    )
