"""Fitting the prices of priced selection, which docs/method.md derives.

Least error under caps on exposure and overlap is an allocation problem. The prices are its dual
variables, found by proximal dual ascent (Parikh & Boyd, 2014, Foundations and Trends in
Optimization, 1, 127–239) on small cohorts.
"""

from dataclasses import replace
from math import ceil

import numpy as np

from itemcast.arrays import FloatArray
from itemcast.bank.pricing import Pricing
from itemcast.cat.cohort import Cohort, Purpose
from itemcast.cat.quadrature import information_table
from itemcast.cat.simulator import Simulator
from itemcast.control.rates import Rates
from itemcast.control.targets import ExposureTargets

DECIMALS = 6

_PRICING = 100
"""Follows `Purpose.FIT` in a stream, where fits of k have the number of their try."""
_PILOT, _SHADOW_PILOT = 8_000, 400
_KNOTS = 15
_MOST_WEIGHT = 8.0
_ROUNDS = 36
_GIVEN_IN_A_ROUND = 100
T = dict(power=2.0, noise=0.3, spread=0.15, first=0.25, last=0.04, aim=1.0, floor=0.1, cutw=2.0)


def fit_prices(
    simulator: Simulator,
    targets: ExposureTargets,
    cap: float,
    overlap: float | None,
    effort: float = 1.0,
) -> Pricing:
    """Prices at which no item is wanted beyond its cap, and tests overlap by this rate at most."""
    caps = targets.pool.caps(cap)
    usual_rate = min(float(np.median(caps)), 1.5 * (overlap or 1))
    pricing = _weights(simulator)
    if caps.min() == 1 and overlap is None:
        return pricing
    marginal, spread = _value_scales(simulator, pricing, usual_rate)
    noise = min(T["noise"] * marginal, T["spread"] * spread)
    pricing = replace(pricing, noise=round(noise, DECIMALS))
    aims = np.where(caps < 1, caps * (1 - targets.margin) * T["aim"], 1)
    given = _GIVEN_IN_A_ROUND * effort * np.clip(targets.sample_factor, 0.1, 1)
    sizes = ceil(given / usual_rate) * targets.design_effects
    no_k, late = np.ones(len(simulator.bank)), []
    for number, step in enumerate(spread * np.geomspace(T["first"], T["last"], _ROUNDS)):
        is_late = number >= 2 * _ROUNDS // 3
        stream = (Purpose.FIT, _PRICING, number)
        rates = targets.measure(simulator.priced(pricing), no_k, sizes * (1 + is_late), stream)
        used = _by_identical_items(simulator, rates.population.exposure_rate)
        allowed = _allowed_rates(simulator, targets, rates, aims)
        prices = _stepped(pricing.prices, used, allowed, step / np.minimum(allowed, usual_rate), overlap)
        pricing = replace(pricing, prices=prices)
        late += [prices] * is_late
    return replace(pricing, prices=np.mean(late, axis=0).round(DECIMALS))


def _stepped(
    prices: FloatArray,
    used: FloatArray,
    allowed: FloatArray,
    steps: FloatArray,
    overlap: float | None,
) -> FloatArray:
    """Each price moves by how far its item's use is from the nearest rates that keep the caps.

    Overlap is Σ rate² / length, so capping it adds one multiple μ of each rate to its price.
    """
    wanted = used + prices / steps

    def nearest(mu: float) -> FloatArray:
        return np.asarray(np.minimum(allowed, wanted * steps / (steps + mu)))

    low, high = 0.0, 0.0
    if overlap is not None:
        most, high = overlap * np.sort(used).sum(), 1e4 * float(steps.max())
        for _ in range(50):
            middle = (low + high) / 2
            is_over = np.sort(nearest(middle) ** 2).sum() > most
            low, high = (middle, high) if is_over else (low, middle)
    return np.asarray(steps * (wanted - nearest(high))).round(12)


def _allowed_rates(
    simulator: Simulator, targets: ExposureTargets, rates: Rates, aims: FloatArray
) -> FloatArray:
    """By item: the use in the population at which it, or its passage, meets a cap anywhere."""
    pool, count = targets.pool, targets.pool.item_count
    load = np.where(pool.exempt | (aims == 1), 0, rates.selection.max(axis=0) / aims)
    load = _by_identical_items(simulator, np.maximum(load[:count], load[pool.controlled_as]))
    used = _by_identical_items(simulator, rates.population.exposure_rate)
    own = np.where(pool.exempt, 1, aims)[:count]
    is_seen = (load > 0) & (used > 0)
    return np.where(is_seen, np.clip(used / np.where(is_seen, load, 1), own / 20, own), own)


def _by_identical_items(simulator: Simulator, values: FloatArray) -> FloatArray:
    """Each item gets the mean of the items that selection treats as it."""
    identical = simulator.test.identical
    means = np.bincount(identical, values) / np.maximum(np.bincount(identical), 1)
    return np.asarray(means[identical]).round(12)


def _weights(simulator: Simulator) -> Pricing:
    """What a unit of information saves at each ability, with a mean of 1 in the population.

    That is V² in squared error, if the final variance is V. Under a stopping rule it is n · V in
    items, for tests of length n. At a cut it falls off with the chance of a wrong decision.
    """
    design, free = simulator.design, Pricing(np.zeros(len(simulator.bank)))
    size = _SHADOW_PILOT if simulator.test.shadow else _PILOT
    cohort = Cohort(design.population, size, (Purpose.FIT, _PRICING, _ROUNDS))
    pilot = simulator.priced(free).outcomes(None, cohort)
    low, high = design.population.quantiles(np.array([0.001, 0.999]))
    variances = pilot.standard_errors**2
    reach = 2 * float(np.median(pilot.standard_errors))
    cuts = np.array(design.cut or ())
    near_cuts = (cuts[:, None] + reach * np.array([-1.5, -1, -0.5, 0, 0.5, 1, 1.5])).ravel()
    thetas = np.unique(np.append(np.linspace(low, high, _KNOTS), near_cuts).round(2))
    distances = (thetas[:, None] - pilot.abilities) / max((high - low) / _KNOTS, 0.05)
    nearness = np.exp(0.5 * ((distances**2).min(axis=1, keepdims=True) - distances**2))
    variance, length = (
        np.exp(nearness @ np.log(values) / nearness.sum(axis=1))
        for values in (variances, pilot.lengths)
    )
    weights = variance * length if design.stop_se else variance ** T["power"]
    if design.cut:
        z_squared = (thetas[:, None] - cuts) ** 2 / variance[:, None]
        weights = variance * (T["floor"] + np.exp(-0.5 * z_squared / T["cutw"]).sum(axis=1))
    weights /= np.interp(pilot.abilities, thetas, weights).mean()
    weights = np.minimum(weights, _MOST_WEIGHT).round(3)
    return replace(free, thetas=tuple(thetas.tolist()), weights=tuple(weights.tolist()))


def _value_scales(simulator: Simulator, pricing: Pricing, rate: float) -> tuple[float, float]:
    """For typical examinees: the value of the last item that the cap needs, and the best's lead."""
    thetas = simulator.design.population.quantiles(np.linspace(0.1, 0.9, 9))
    values = information_table(simulator.bank, thetas) * pricing.weight_at(thetas)[:, None]
    values, length = -np.sort(-values, axis=1), simulator.design.length
    marginal = values[:, min(ceil(length / rate), values.shape[1]) - 1].mean()
    best = values[:, : ceil(length / 2)].mean()
    return float(marginal), float(max(best - marginal, 1e-3 * best))
