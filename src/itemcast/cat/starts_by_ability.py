"""The starts of examinees who all have one ability, from a list of abilities with their starts."""

from math import ceil

import numpy as np

from itemcast.bank.model import Floats
from itemcast.population.priors import FIRST_ESTIMATE, PRIOR_MEAN

_KEPT = 4096


class StartsByAbility:
    """A local resampling of the list, which assumes no form for the spread of starts.

    `starts` has one row for each of `abilities`, which are in order, and NaN where it has no value.
    """

    def __init__(self, abilities: Floats, starts: Floats, weights: Floats) -> None:
        drawn = weights > 0
        self._abilities, self._starts = abilities[drawn], starts[drawn]
        self._weights = weights[drawn]
        self._trends = {
            column: (self._slope(column), *np.unique(values[~np.isnan(values)], return_counts=True))
            for column in (FIRST_ESTIMATE, PRIOR_MEAN)
            if not np.isnan(values := self._starts[:, column]).all()
        }

    def at(self, theta: float) -> Floats:
        """Equally likely rows: those of the n^(2/3) examinees nearest to θ, moved there.

        Each moves along the regression of starts on ability, to the nearest start in the list. So
        starts that take only a few values, as by grade, keep to them. One may pass an end of the
        list, unless several examinees share that end, which shows it to be a floor or a ceiling.
        """
        distances = np.abs(self._abilities - theta)
        last = ceil(len(distances) ** (2 / 3)) - 1
        near = np.flatnonzero(distances <= np.partition(distances, last)[last] + 1e-9)
        totals = self._weights[near].cumsum()
        rows = near[totals.searchsorted(totals[-1] * (np.arange(_KEPT) + 0.5) / _KEPT)]
        starts = self._starts[rows]
        for column, (slope, values, counts) in self._trends.items():
            moved = starts[:, column] + slope * (theta - self._abilities[rows])
            nearest = values[((values[1:] + values[:-1]) / 2).searchsorted(moved)]
            beyond = (moved < values[0]) & (counts[0] == 1) | (moved > values[-1]) & (
                counts[-1] == 1
            )
            starts[:, column] = np.where(np.isnan(moved) | beyond, moved, nearest)
        return starts

    def _slope(self, column: int) -> float:
        known = ~np.isnan(self._starts[:, column])
        abilities, weights = self._abilities[known], self._weights[known]
        if np.ptp(abilities) == 0:
            return 0.0
        centred = abilities - np.average(abilities, weights=weights)
        return float((weights * centred) @ self._starts[known, column] / (weights @ centred**2))
