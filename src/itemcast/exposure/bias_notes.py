"""What a prior or bounds that don't fit the population do to the final estimates."""

import numpy as np

from itemcast.cat.tally import Tally
from itemcast.design.fields import WITH_BOUNDS, WITH_PRIOR
from itemcast.design.model import Design
from itemcast.population.priors import PRIOR_MEAN, PRIOR_SD

OUTSIDE = 0.05
FAR_APART = 0.5
"""In prior SDs, between the two means."""
TOO_NARROW = 1.5
"""The population's SD over the prior's."""


def bias_notes(design: Design, tally: Tally) -> list[str]:
    """A note with the bias measured, if the prior or the bounds are far from the population.

    Those that only steer the choice of items bias no score, and get no note.
    """
    notes = []
    if design.scoring_estimator in WITH_PRIOR and design.theta is None:
        own = design.prior_means is not None or design.prior_sds is not None
        notes += _own_prior_notes(design, tally) if own else _prior_notes(design, tally)
    if design.scoring_estimator in WITH_BOUNDS:
        notes += _bounds_notes(design, tally)
    return notes


def _bounds_notes(design: Design, tally: Tally) -> list[str]:
    low, high = design.population.quantiles(np.array([OUTSIDE, 1 - OUTSIDE]))
    if design.bounds[0] <= low <= high <= design.bounds[1]:
        return []
    scale = design.reporting
    least, most = map(scale.score, design.bounds)
    return [
        f"Over {OUTSIDE:.0%} of the examinees lie outside the bounds {least:g} to {most:g}, which "
        f"hold every estimate. The bias is {scale.distance(tally.bias):+z.2f} on average. If the "
        "live test has other bounds, give --bounds."
    ]


def _prior_notes(design: Design, tally: Tally) -> list[str]:
    mean, sd = design.population.moments
    if _fits((mean - design.prior_mean) / design.prior_sd, sd / design.prior_sd):
        return []
    score, points = design.reporting.score, design.reporting.distance
    bias, spread = points(tally.bias), points(tally.bias_slope * sd)
    return [
        f"The prior (mean {score(design.prior_mean):g}, SD {points(design.prior_sd):g}) is far "
        f"from the population (mean {round(score(mean), 2):zg}, SD {round(points(sd), 2):g}), and "
        f"pulls estimates towards its mean. Their bias is {bias:+z.2f} on average: about "
        f"{bias - spread:+z.2f} one SD below the population's mean, and {bias + spread:+z.2f} one "
        "SD above. If the live test has another prior, give --prior-mean and --prior-sd."
    ]


def _own_prior_notes(design: Design, tally: Tally) -> list[str]:
    starts, weights = design.population.priors, design.ability_weights
    assert starts is not None
    gaps = (np.array(design.abilities) - starts[:, PRIOR_MEAN]) / starts[:, PRIOR_SD]
    mean = float(np.average(gaps, weights=weights))
    sd = float(np.average((gaps - mean) ** 2, weights=weights)) ** 0.5
    if _fits(mean, sd):
        return []
    return [
        f"Examinees' own priors are far from their abilities, and pull estimates towards their "
        f"means. In prior SDs, ability less prior mean averages {mean:+z.2f} with SD {sd:.2f}, "
        "where priors that fit give 0 and 1. The bias is "
        f"{design.reporting.distance(tally.bias):+z.2f} on average, and the SEs may be too small."
    ]


def _fits(mean: float, sd: float) -> bool:
    """Given those of the abilities, in prior SDs from the prior's mean."""
    return abs(mean) < FAR_APART and sd < TOO_NARROW
