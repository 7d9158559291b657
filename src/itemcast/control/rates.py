"""Selection rates under each condition that a cap covers: the population, then each ability."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from itemcast.arrays import FloatArray
from itemcast.cat.tally import Tally


@dataclass(frozen=True, eq=False)
class Rates:
    factors: FloatArray
    """By unit: see `ItemsAndPassages.factors`."""
    population: Tally
    grid: Tally | None = None

    @property
    def tallies(self) -> list[Tally]:
        return [self.population] if self.grid is None else [self.population, self.grid]

    @property
    def examinees(self) -> int:
        return sum(tally.examinees for tally in self.tallies)

    @cached_property
    def selection(self) -> FloatArray:
        """P(S), by condition and unit. A peak between two abilities stands in for the nearer."""
        overall = self.population.unit_counts / self.population.examinees
        if self.grid is None or (weighted := self.grid.by_ability) is None:
            return overall[None]
        selection = np.zeros((len(self.effective_size), len(overall)))
        selection[0], selection[1:, weighted.items] = overall, raise_peaks(weighted.selection_rate)
        return selection

    @property
    def exposure(self) -> FloatArray:
        """By condition and unit, with 0 for a unit that is exempt."""
        return np.asarray(self.factors * self.selection)

    @property
    def judged_rate(self) -> FloatArray:
        """By unit: its selection rate in the population or, on a grid, at its worst ability."""
        return np.asarray(self.selection[-1 if self.grid is None else 1 :].max(axis=0))

    @cached_property
    def effective_size(self) -> FloatArray:
        """By condition: as how many of its own examinees the sample counts."""
        weighted = self.grid and self.grid.by_ability
        return np.array(
            [self.population.examinees, *(weighted.effective_size if weighted else ())], float
        )

    @property
    def effective_size_by_item(self) -> FloatArray:
        """By condition and unit: the examinees whose count would be as precise as the rate."""
        worth = self.effective_size[:, None].repeat(self.selection.shape[1], axis=1)
        if weighted := self.grid and self.grid.by_ability:
            worth[1:, weighted.items] = weighted.effective_size_by_item
        return worth

    def examinees_for(self, worth: FloatArray | float) -> FloatArray:
        """By cohort: how many examinees would be worth this much in each of its conditions."""
        times = worth / self.effective_size
        parts = zip(self.tallies, np.split(times, [1]), strict=False)
        return np.array([tally.examinees * part.max() for tally, part in parts])


def raise_peaks(rates: FloatArray) -> FloatArray:
    """By evenly spaced ability: a rate beside a peak becomes the top of the parabola through it."""
    below, at, above = rates[:-2], rates[1:-1], rates[2:]
    slope, bend = (above - below) / 2, 2 * at - below - above
    # Each node answers for half a step on either side, and those next to the ends for a whole one.
    low, high = np.full((2, len(at), 1), [[[-0.5]], [[0.5]]])
    low[0], high[-1] = -1, 1
    peaks = (bend > 0) & (low * bend <= slope) & (slope <= high * bend)
    raised = rates.copy()
    raised[1:-1][peaks] += slope[peaks] ** 2 / (2 * bend[peaks])
    return np.minimum(raised, 1)
