"""Each person's score from all of their answers, by the estimator that scores the test."""

import numpy as np

from itemcast.arrays import FloatArray
from itemcast.bank.model import Bank
from itemcast.cat.compiled.estimation import POSTERIOR_MEAN, RUNNING
from itemcast.cat.compiled.jit.linking import pin
from itemcast.cat.compiled.scoring import score_all
from itemcast.cat.compiled.state import BLANK, Scores
from itemcast.cat.quadrature import build_estimator
from itemcast.design.model import Design

_PEOPLE_IN_A_CALL = 4096
"""Ctrl-C is heard only between calls."""


def full_scores(bank: Bank, design: Design, responses: Scores) -> tuple[FloatArray, FloatArray]:
    """Estimates and standard errors, in θ. They are NaN for anyone who answered nothing."""
    whole_bank = design.model_copy(update={"length": len(bank)})
    estimator = build_estimator(bank, whole_bank, design.scoring_estimator, None, after=None)
    terms, prior, neutral = estimator.rows, estimator.start.astype(float), 0
    if estimator.kind == POSTERIOR_MEAN:
        z = (estimator.nodes.astype(float) - design.prior_mean) / design.prior_sd
        terms, prior, neutral = np.log(terms), -0.5 * z * z, 1
    reader = pin(estimator._replace(rows=np.full_like(terms[:1], neutral)))
    sums, totals = np.empty_like(prior), np.empty_like(estimator.start)
    working = (sums, totals, np.zeros(1, RUNNING), np.empty_like(estimator.nodes))
    found = np.empty((len(responses), 2))
    for first in range(0, len(responses), _PEOPLE_IN_A_CALL):
        part = slice(first, first + _PEOPLE_IN_A_CALL)
        score_all(reader, terms, prior, responses[part], *working, found[part])
    found[responses.max(axis=1) == BLANK] = np.nan
    return found[:, 0], found[:, 1]
