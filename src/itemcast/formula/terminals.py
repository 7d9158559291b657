"""Terminals: the values, one for each item, that a formula is written in."""

import numpy as np

from itemcast.bank.model import Bank, Floats
from itemcast.cat.design import Design
from itemcast.cat.items import information, probabilities
from itemcast.formula.methods import Method

PAPER_SCALE = 1.7


def compute_terminals(method: Method, bank: Bank, design: Design) -> dict[str, Floats]:
    """Each of the method's terminals, for this design's examinees."""
    return _paper(bank, design) if method == "paper" else _relative(bank, design)


def _paper(bank: Bank, design: Design) -> dict[str, Floats]:
    theta = design.population_mean if design.theta is None else design.theta
    return {
        "a": bank.slope / PAPER_SCALE,
        "b": bank.b,
        "c": bank.c,
        "p": 1 - probabilities(bank, theta)[:, 0],
        "info": information(bank, theta),
    }


def _relative(bank: Bank, design: Design) -> dict[str, Floats]:
    def rank(theta: float) -> Floats:
        order = np.argsort(-information(bank, theta), kind="stable")
        return (1 + np.argsort(order)) * design.max_exposure / design.length

    return {"rank": rank(design.theta or 0.0), "start_rank": rank(design.first_estimate)}
