"""Estimates from all of a person's answers at once."""

from math import exp
from typing import Any

import numpy as np

from itemcast.arrays import Float32Array, FloatArray
from itemcast.cat.compiled.estimation import POSTERIOR_MEAN, Estimator, standard_error, update
from itemcast.cat.compiled.jit import entry_point, upto
from itemcast.cat.compiled.state import BLANK, Scores


@entry_point
def score_all(
    estimator: Estimator,
    terms: Float32Array,
    prior: FloatArray,
    responses: Scores,
    sums: FloatArray,
    totals: Float32Array,
    running: Any,
    scratch: Float32Array,
    out: FloatArray,
) -> None:
    """Write each person's estimate and standard error to a row of `out`.

    `terms` has a row for each answer, to add to `prior`. For EAP both are logarithms, since a
    product of hundreds of chances may underflow just where later answers put the posterior. The
    estimator's only row changes no totals, so `update` just reads the estimate from them.
    """
    for person in range(len(responses)):
        for node in upto(len(sums)):
            sums[node] = prior[node]
        for item in upto(responses.shape[1]):
            if responses[person, item] != BLANK:
                term = terms[estimator.first_row[item] + np.uintp(responses[person, item])]
                for node in upto(len(sums)):
                    sums[node] += term[node]
        running[0]["estimate"], running[0]["factor"] = 0.0, 1.0
        if estimator.kind == POSTERIOR_MEAN:
            peak = 0
            for place in range(len(sums)):
                peak = place if sums[place] > sums[peak] else peak
            running[0]["estimate"], height = estimator.nodes[peak], sums[peak]
            for node in upto(len(sums)):
                sums[node] = exp(sums[node] - height) if sums[node] > height - 50 else 0.0
        for node in upto(len(sums)):
            totals[node] = sums[node]
        estimate, variance = update(estimator, totals, running, np.uintp(0), scratch)
        out[person, 0], out[person, 1] = estimate, standard_error(variance)
