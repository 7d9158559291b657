"""The two ways to measure a test at each of many abilities."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from math import ceil
from operator import add

import numpy as np

from itemcast.arrays import FloatArray
from itemcast.bank.model import Bank
from itemcast.cat.ability_grid import AbilityGrid
from itemcast.cat.cohort import Cohort
from itemcast.cat.compiled.weighting import ERROR, LENGTH, MOMENTS, SQUARED_ERROR
from itemcast.cat.tally import Tally
from itemcast.cat.weighted_tally import WeightedTally
from itemcast.design.model import Design
from itemcast.population.model import Population

WEIGHTED_COST = 5


@dataclass(frozen=True, eq=False)
class WeightedGrid:
    """One sample, in which each test counts at every ability by its likelihood there."""

    abilities: FloatArray
    source: AbilityGrid

    @property
    def cost(self) -> int:
        """Examinees who tell as much of each ability as one examinee of that ability would."""
        return WEIGHTED_COST

    def cohorts(self, examinees: int, stream: tuple[int, ...]) -> list[Cohort]:
        return [Cohort(self.source, examinees, stream)]

    def joined(self, tallies: Sequence[Tally]) -> Tally:
        return tallies[0]


@dataclass(frozen=True, eq=False)
class DirectGrid:
    """A cohort at each ability. A start tells of θ, which the answers' likelihood leaves out."""

    abilities: FloatArray
    populations: list[Population]

    @property
    def cost(self) -> int:
        return len(self.abilities)

    def cohorts(self, examinees: int, stream: tuple[int, ...]) -> list[Cohort]:
        size = ceil(examinees / len(self.abilities))
        return [Cohort(each, size, (*stream, n)) for n, each in enumerate(self.populations)]

    def joined(self, tallies: Sequence[Tally]) -> Tally:
        return replace(reduce(add, tallies), by_ability=_counted(tallies))


Grid = WeightedGrid | DirectGrid


def grid_of(bank: Bank, design: Design, abilities: FloatArray) -> Grid:
    if design.has_examinee_priors:
        return DirectGrid(abilities, list(map(design.population.at, abilities.tolist())))
    return WeightedGrid(abilities, AbilityGrid.of(bank, design, abilities))


def _counted(tallies: Sequence[Tally]) -> WeightedTally:
    """From a tally at each ability, whose tests have weight 1 there and 0 elsewhere."""
    examinees = np.array([tally.examinees for tally in tallies], float)
    means = np.ones((len(MOMENTS), len(tallies)))
    means[LENGTH] = [tally.mean_length for tally in tallies]
    means[ERROR] = [tally.bias for tally in tallies]
    means[SQUARED_ERROR] = [tally.rmse**2 for tally in tallies]
    counts = np.column_stack([tally.unit_counts for tally in tallies]).astype(float)
    items = np.flatnonzero(counts.any(axis=1))
    totals, sums = (np.stack([each, each], axis=-1) for each in (examinees, counts[items]))
    return WeightedTally(means * examinees, totals, items, sums)
