"""A grid of abilities, at all of which importance sampling estimates rates from one sample."""

from dataclasses import dataclass
from math import ceil, floor
from typing import Self

import numpy as np

from itemcast.arrays import FloatArray
from itemcast.bank.model import Bank
from itemcast.cat.compiled.weighting import Weighting
from itemcast.cat.items import information
from itemcast.cat.quadrature import log_likelihoods, whole_vectors
from itemcast.design.model import Design

SPREAD = 3
"""The usual range reaches this many SDs from the mean, which holds 99.7% of a normal population."""
_TAIL = 0.00135
_ITEMS_SAMPLED = 2000

NO_WEIGHTING = Weighting(np.empty(0), np.empty(0, np.float32), np.empty((0, 0), np.float32))


def ability_range(design: Design) -> tuple[float, float]:
    """In θ: the design's own, or 99.7% of the population, any cuts, and the test's centre ± 3."""
    if design.ability_range is not None:
        return design.ability_range
    centre = design.prior_mean if design.has_prior else sum(design.bounds) / 2
    low, high = design.population.quantiles(np.array([_TAIL, 1 - _TAIL])).round(3)
    reached = (centre - SPREAD, centre + SPREAD, *(design.cut or ()))
    low, high = min(low, *reached), max(high, *reached)
    return floor(round(10 * low, 6)) / 10, ceil(round(10 * high, 6)) / 10


def evenly_spaced(low: float, high: float, widest_step: float) -> FloatArray:
    """Both ends included. The step is a tenth, doubled or halved, if the ends allow."""
    step = 0.1 * 2.0 ** floor(np.log2(widest_step / 0.1))
    return np.linspace(low, high, max(2, ceil(round((high - low) / step, 6))) + 1).round(9)


@dataclass(frozen=True, eq=False)
class AbilityGrid:
    """Only for examinees who share one prior: selection must see nothing of θ but answers."""

    abilities: FloatArray
    shares: FloatArray
    """The chance that an examinee is drawn at each."""
    weighting: Weighting
    is_normal = False

    @classmethod
    def of(cls, bank: Bank, design: Design, abilities: FloatArray) -> Self:
        assert not design.has_examinee_priors
        shares = _shares(bank, design, abilities)
        padding = (0, whole_vectors(len(abilities)) - len(abilities))
        nodes = np.pad(abilities, padding, mode="edge")
        log_shares = np.pad(np.log(shares), padding, constant_values=-np.inf).astype(np.float32)
        return cls(abilities, shares, Weighting(nodes, log_shares, log_likelihoods(bank, nodes)))

    def abilities_for(self, draws: FloatArray) -> FloatArray:
        return np.asarray(self.abilities[self.shares.cumsum()[:-1].searchsorted(draws, "right")])

    def priors_for(self, draws: FloatArray) -> FloatArray | None:
        return None


def _shares(bank: Bank, design: Design, abilities: FloatArray) -> FloatArray:
    """Chances under which the sample tells about as much of one ability as of another.

    A test has weight at abilities within its SE, so examinees are needed in proportion to 1 / SE.
    Each end has neighbours on one side only, and gets the examinees of the other. Any chances would
    give the same estimates, less precisely.
    """
    if len(abilities) == 1:
        return np.ones(1)
    stride = ceil(len(bank) / _ITEMS_SAMPLED)
    sample = bank.take(np.lexsort((bank.d, bank.c, bank.a, bank.b))[::stride])
    reached = ceil(design.length / design.max_exposure / stride)
    cuts = np.array(design.cut or [np.inf])
    nearest_cut = cuts[np.abs(abilities[:, None] - cuts).argmin(axis=1)]
    values = information(sample, abilities)
    criteria = information(sample, nearest_cut) if design.selection == "cut" else values
    best = np.take_along_axis(values, criteria.argsort(axis=1)[:, -reached:], axis=1).mean(axis=1)
    fisher = np.minimum(design.length * best, (design.stop_se or 1e-3) ** -2)
    if design.stop_z:
        decisive = (design.stop_z / np.maximum(np.abs(abilities - nearest_cut), 1e-3)) ** 2
        fisher = np.minimum(fisher, np.maximum(decisive, design.min_length * best))
    widths = np.sqrt(fisher + 0.25) * (abilities[1] - abilities[0])
    shares = np.minimum(widths, 2.5)
    shares[[0, -1]] += 1.5 * np.maximum(1 - widths[[0, -1]] / 2, 0)
    return np.asarray(shares / shares.sum())
