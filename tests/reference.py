"""A plain, slow adaptive test in float64, written from the definitions and sharing no code."""

from fractions import Fraction

import numpy as np
from scipy.integrate import cumulative_trapezoid
from scipy.special import expit, softmax

from itemcast.bank.model import Model

_STEP = 1e-4


def probabilities(bank, item, theta):
    """By score, then θ."""
    theta = np.atleast_1d(theta)
    steps = bank.steps[item][np.isfinite(bank.steps[item])]
    z = bank.scale * bank.a[item] * (theta - steps[:, None])
    if bank.models[item] == Model.LOGISTIC:
        c, d = bank.c[item], bank.d[item]
        return np.vstack([1 - d + (d - c) * expit(-z), c + (d - c) * expit(z)])
    if bank.models[item] == Model.PARTIAL_CREDIT:
        return softmax(np.vstack([0 * theta, z.cumsum(axis=0)]), axis=0)
    edge = np.full_like(theta, np.inf, dtype=float)
    upper, lower = np.vstack([edge, z]), np.vstack([z, -edge])
    return np.where(lower > 0, expit(-lower) - expit(-upper), expit(upper) - expit(lower))


def derivatives(bank, item, theta):
    """P, P′ and P″, by central differences."""
    below, at, above = (probabilities(bank, item, theta + h) for h in (-_STEP, 0, _STEP))
    return at, (above - below) / (2 * _STEP), (above - 2 * at + below) / _STEP**2


def information(bank, item, theta):
    p, slope, _ = derivatives(bank, item, theta)
    return (slope**2 / np.maximum(p, 1e-300)).sum(axis=0)


def merits(bank, design, theta):
    if design.selection == "nearest-b":
        return -np.abs(np.nanmean(bank.steps, axis=1) - theta)
    return np.array([information(bank, item, theta)[0] for item in range(len(bank))])


def log_objective(bank, design, answers, grid):
    """The function whose mean (EAP) or highest point (the others) is the estimate."""
    total = np.zeros_like(grid)
    for item, score in answers:
        total += np.log(np.maximum(probabilities(bank, item, grid)[score], 1e-300))
    if design.estimator in ("eap", "map"):
        total -= 0.5 * ((grid - design.prior_mean) / design.prior_sd) ** 2
    if design.estimator == "wle":
        parts = [derivatives(bank, item, grid) for item, _ in answers]
        fisher = sum((d1**2 / p).sum(axis=0) for p, d1, _ in parts)
        warm = sum((d1 * d2 / p).sum(axis=0) for p, d1, d2 in parts)
        total += cumulative_trapezoid(warm / (2 * fisher), grid, initial=0)
    return total


def estimate(bank, design, answers):
    """The estimate and its standard error."""
    if design.estimator == "eap":
        grid = np.linspace(-20, 20, 20_001)
        weights = softmax(log_objective(bank, design, answers, grid))
        mean = weights @ grid
        return mean, np.sqrt(weights @ (grid - mean) ** 2)
    grid = np.linspace(*design.bounds, 8001)
    best = grid[log_objective(bank, design, answers, grid).argmax()]
    precision = sum(information(bank, item, best)[0] for item, _ in answers)
    return best, (precision + (design.estimator == "map") / design.prior_sd**2) ** -0.5


def next_area(content, areas_given):
    total = sum(Fraction(str(share)) for share in content.values())

    def deficit(area):
        so_far = Fraction(areas_given.count(area), max(len(areas_given), 1))
        return Fraction(str(content[area])) / total - so_far

    return max(content, key=deficit)


def rates(bank, length, k, abilities, random, group_size=1):
    """P(S) and P(A) under the paper's rule, for 3PL items, EAP and a N(0,1) prior."""
    a, b, c = bank.scale * bank.a, bank.steps[:, 0], bank.c
    nodes = np.linspace(-6, 6, 121)
    right = c[:, None] + (1 - c[:, None]) * expit(a[:, None] * (nodes - b[:, None]))
    selected, given = np.zeros(len(bank)), np.zeros(len(bank))
    for ability in abilities:
        posterior, theta, gone = np.exp(-(nodes**2) / 2), 0.0, np.zeros(len(bank), bool)
        for _ in range(length):
            p = c + (1 - c) * expit(a * (theta - b))
            fisher = a**2 * (1 - p) / p * ((p - c) / (1 - c)) ** 2
            order = np.argsort(-fisher, kind="stable")
            queue = list(order[~gone[order]])
            while True:
                item = queue.pop(random.integers(min(group_size, len(queue))))
                gone[item] = True
                selected[item] += 1
                if random.random() <= k[item]:
                    break
            given[item] += 1
            chance = c[item] + (1 - c[item]) * expit(a[item] * (ability - b[item]))
            posterior = posterior * (right[item] if random.random() < chance else 1 - right[item])
            theta = posterior @ nodes / posterior.sum()
    return selected / len(abilities), given / len(abilities)
