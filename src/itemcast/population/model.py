"""The examinees that a design names."""

from copy import copy
from functools import cached_property
from statistics import NormalDist
from typing import Self

import numpy as np
from numpy.typing import NDArray

from itemcast.bank.model import Floats
from itemcast.cat.compiled.draws import draw_abilities
from itemcast.cat.starts_by_ability import StartsByAbility
from itemcast.design.model import Design
from itemcast.population.priors import completed_starts, listed_starts, stated_starts

_FEW_LISTED = 10


def population_moments(design: Design) -> tuple[float, float]:
    """The mean and SD of the examinees' abilities."""
    if design.theta is not None:
        return design.theta, 0.0
    if design.abilities is None:
        return design.population_mean, design.population_sd
    thetas, weights = np.array(design.abilities), design.ability_weights
    mean = float(np.average(thetas, weights=weights))
    return mean, float(np.average((thetas - mean) ** 2, weights=weights)) ** 0.5


class Population:
    """One ability, a normal distribution, or a list that examinees are drawn from at random."""

    def __init__(self, design: Design) -> None:
        self._mean, self._sd = population_moments(design)
        self._design, self._scale = design, design.reporting
        self._listed = self._shares_up_to = self._starts = None
        if design.abilities is None:
            return
        starts = listed_starts(design)
        # Sorted, so that the order of their file changes no result.
        order = np.argsort(design.abilities)
        if starts is not None:
            order = np.lexsort((*starts.T, design.abilities))
            self._starts = starts[order]
        self._listed = np.array(design.abilities)[order]
        if design.ability_weights is not None:
            totals = np.array(design.ability_weights)[order].cumsum()
            self._shares_up_to = totals / totals[-1]

    def at(self, theta: float) -> Self:
        """Those of its examinees who have this ability, with the starts that they would have."""
        other = copy(self)
        other._mean, other._sd, other._listed, other._shares_up_to = theta, 0.0, None, None
        if self._starts is not None:
            other._starts = completed_starts(self._design, self._starts_by_ability.at(theta))
            other._listed = np.full(len(other._starts), theta)
        return other

    @property
    def well_listed(self) -> tuple[float, float]:
        """The abilities beyond which the list has too few examinees to show their starts."""
        assert self._listed is not None
        few = min(_FEW_LISTED, (len(self._listed) - 1) // 2)
        return float(self._listed[few]), float(self._listed[-1 - few])

    @cached_property
    def _starts_by_ability(self) -> StartsByAbility:
        abilities, starts = np.array(self._design.abilities), stated_starts(self._design)
        weights = np.array(self._design.ability_weights or np.ones(len(abilities)))
        order = np.lexsort((weights, *starts.T, abilities))
        return StartsByAbility(abilities[order], starts[order], weights[order])

    def draw(self, cohort_key: np.uint64, examinees: range) -> Floats:
        draws = self._draws(cohort_key, examinees)
        return self._mean + self._sd * draws if self._listed is None else self.quantiles(draws)

    def starts(self, cohort_key: np.uint64, examinees: range) -> Floats | None:
        """Those of the examinees that `draw` gives, if they have their own."""
        if self._starts is None:
            return None
        return np.asarray(self._starts[self._rows(self._draws(cohort_key, examinees))])

    def quantiles(self, shares: Floats) -> Floats:
        if self._listed is None:
            normal = np.array([NormalDist().inv_cdf(share) for share in shares.tolist()])
            return self._mean + self._sd * normal
        return np.asarray(self._listed[self._rows(shares)])

    def _draws(self, cohort_key: np.uint64, examinees: range) -> Floats:
        draws = np.zeros(len(examinees))
        if self._sd or self._listed is not None:
            draw_abilities(cohort_key, examinees.start, self._listed is None, draws)
        return draws

    def _rows(self, shares: Floats) -> NDArray[np.intp]:
        assert self._listed is not None
        if self._shares_up_to is None:
            return (shares * len(self._listed)).astype(np.intp)
        return np.searchsorted(self._shares_up_to, shares, "right")

    def __str__(self) -> str:
        mean, sd = self._scale.score(self._mean), self._scale.distance(self._sd)
        if self._listed is not None:
            return (
                f"examinees drawn from {len(self._listed):,} "
                f"{'listed' if self._shares_up_to is None else 'weighted'} abilities "
                f"(mean {mean:z.2f}, SD {sd:.2f})"
            )
        if self._sd == 0:
            return f"examinees at {self._scale.name} = {mean:g}"
        return f"examinees from a normal population with mean {mean:g} and SD {sd:g}"
