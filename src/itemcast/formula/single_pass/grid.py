"""A bank and its examinees, tabulated for the queue and the flow."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from itemcast.arrays import FloatArray, IntArray
from itemcast.bank.model import Bank
from itemcast.cat.items import information
from itemcast.design.model import Design
from itemcast.formula.tabulation import ability_grid, best_first, normal_weights, score_chances

# Both grids are in prior SDs about the prior's mean.
ESTIMATES = np.linspace(-4, 4, 161)
ABILITY_STEP = 0.25
ABILITY_STEPS = np.arange(-18, 19)

_ITEMS_AT_ONCE = 2_000


@dataclass(frozen=True, eq=False)
class FlowGrid:
    estimates: FloatArray
    order: IntArray
    """At each estimate, the items from most to least informative, with ties in bank order."""
    start: int
    """The index of the first estimate."""
    abilities: FloatArray
    prior: FloatArray
    population: FloatArray
    """The share of examinees at each ability."""
    chances: FloatArray
    """P(score), by item, score and ability."""

    @classmethod
    def of(cls, bank: Bank, design: Design) -> Self:
        estimates = design.prior_mean + design.prior_sd * ESTIMATES
        abilities = ability_grid(design, ABILITY_STEP, ABILITY_STEPS)
        parts = np.array_split(estimates, 1 + len(bank) // _ITEMS_AT_ONCE)
        return cls(
            estimates=estimates,
            order=np.concatenate([order_by_information(bank, part) for part in parts]),
            start=int(np.abs(estimates - design.first_estimate).argmin()),
            abilities=abilities,
            prior=normal_weights(abilities, design.prior_mean, design.prior_sd),
            population=normal_weights(abilities, *design.population.moments),
            chances=score_chances(bank, abilities),
        )


def order_by_information(bank: Bank, thetas: FloatArray) -> IntArray:
    return best_first(information(bank, thetas))
