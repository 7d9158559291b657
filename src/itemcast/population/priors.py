"""Where examinees start: a first estimate and a prior, their own or the design's."""

from math import ceil, floor, log2
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from itemcast.bank.model import Floats
from itemcast.bank.options import START_ROLES
from itemcast.design.fields import START_LISTS
from itemcast.design.model import Design
from itemcast.population.reporting_scale import ReportingScale

FIRST_ESTIMATE, PRIOR_MEAN, PRIOR_SD = range(3)
"""The columns of a table of starts."""

_REACH = 6
_ROOM = 1
"""For audits that move the population."""


def completed_starts(design: Design, own: ArrayLike) -> Floats:
    """One row an examinee. The design fills any NaN, but a prior mean is a first estimate too."""
    starts = np.array(own, dtype=float).reshape(-1, 3)
    first = starts[:, FIRST_ESTIMATE]
    np.copyto(first, starts[:, PRIOR_MEAN], where=np.isnan(first))
    usual = [design.first_estimate, design.prior_mean, design.prior_sd]
    np.copyto(starts, usual, where=np.isnan(starts))
    return starts


def stated_starts(design: Design) -> Floats:
    """One row for each of the design's abilities, with NaN for what it leaves to the design."""
    blank = [None] * len(design.abilities or ())
    return np.array([getattr(design, name) or blank for name in START_LISTS], dtype=float).T


def listed_starts(design: Design) -> Floats | None:
    return completed_starts(design, stated_starts(design)) if design.has_starts else None


def start_columns(starts: Floats, scale: ReportingScale) -> dict[str, Floats]:
    """As users read them, if examinees have any."""
    readings = (scale.score, scale.score, scale.distance)
    return {
        role: read(own) for role, read, own in zip(START_ROLES, readings, starts.T, strict=False)
    }


class StartRange(NamedTuple):
    """The starts that a test's tables serve."""

    lowest: float
    highest: float
    """Of first estimates and prior means."""
    least_sd: float
    most_sd: float

    @classmethod
    def covering(cls, design: Design, starts: Floats) -> Self:
        """In coarse steps, so that a simulation and its live sessions share their tables."""
        centre, sds = design.prior_mean, starts[:, PRIOR_SD] / design.prior_sd
        farthest = np.abs(starts[:, :PRIOR_SD] - centre).max()
        reach = _REACH * ceil((farthest + _ROOM) / _REACH)
        least, most = 2.0 ** min(floor(log2(sds.min())), -2), 2.0 ** max(ceil(log2(sds.max())), 0)
        return cls(centre - reach, centre + reach, least * design.prior_sd, most * design.prior_sd)

    def holding(self, design: Design, starts: Floats) -> Floats:
        """The starts as a test takes them. Bounds hold the first estimate, like every other."""
        low = np.array([self.lowest, self.lowest, self.least_sd])
        high = np.array([self.highest, self.highest, self.most_sd])
        if design.estimator != "eap":
            low[FIRST_ESTIMATE], high[FIRST_ESTIMATE] = design.bounds
        return np.ascontiguousarray(starts.clip(low, high))
