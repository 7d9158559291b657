"""How to set k so that the cap holds in the populations that a log allows, and not only its own.

An item at the cap serves a band of ability that holds at least the cap's share of the examinees. A
short log leaves each band's true share in doubt, so k must aim under the cap by as much.
"""

from math import ceil
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from itemcast.cat.adaptive_test import AdaptiveTest
from itemcast.control.items_and_passages import ItemsAndPassages
from itemcast.control.precision import RISK
from itemcast.control.targets import margin_of
from itemcast.limits import MAX_MARGIN
from itemcast.monitoring.ability_distribution import Posteriors

_BANDS, _DRAWS = 41, 4000
_USABLE = 0.8
"""Of a margin. The rest is taken up by the errors of a fit, which grow with it."""


class Advice(NamedTuple):
    """Keywords of `calibrate`."""

    conditional: bool
    margin: float | None


def advise(test: AdaptiveTest, posteriors: Posteriors, conditional: bool) -> Advice:
    """Where no margin is wide enough, the cap is held at every ability."""
    cap = ItemsAndPassages.of(test).lowest_cap(test.design.max_exposure)
    if conditional or cap >= 1:
        return Advice(conditional, test.design.margin)
    margin = ceil(200 * (1 - 1 / _highest_growth(posteriors, cap)) / _USABLE) / 200
    if margin > MAX_MARGIN:
        return Advice(True, None)
    return Advice(False, margin if margin > margin_of(test) else test.design.margin)


def _highest_growth(posteriors: Posteriors, cap: float) -> float:
    """The factor by which no band is fuller than it seems, with 95% confidence."""
    nodes, weights, sample = posteriors.nodes, posteriors.population, posteriors.weights[-2000:]
    spacing = nodes[1] - nodes[0]
    blur = max(np.median(sample @ nodes**2 - (sample @ nodes) ** 2), spacing**2 / 4) ** 0.5
    starts = np.linspace(0, 1 - cap, _BANDS)
    low, high = np.interp([starts, starts + cap], weights.cumsum(), nodes + spacing / 2)
    low[0], high[-1] = -np.inf, np.inf
    bands = ndtr((high[:, None] - nodes) / blur) - ndtr((low[:, None] - nodes) / blur)
    errors = bands @ posteriors.errors / (bands @ weights)[:, None]
    draws = np.random.default_rng(0).normal(size=(errors.shape[1], _DRAWS))
    return float(np.exp(np.quantile((errors @ draws).max(axis=0), 1 - RISK)))
