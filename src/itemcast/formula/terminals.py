"""Terminals: the values, one for each item, that a formula is written in."""

import numpy as np

from itemcast.arrays import FloatArray
from itemcast.bank.model import Bank
from itemcast.cat.items import information, probabilities
from itemcast.design.model import Design
from itemcast.formula.flow import run_passes
from itemcast.formula.grid import lay_course
from itemcast.formula.methods import Method
from itemcast.formula.tabulation import reached_by

PAPER_SCALE = 1.7
OPENING, ENDING = 0.25, 0.95
"""The shares of a test at which its opening ends and its ending starts."""
LEAST_LOAD = 0.001
"""Above zero, so that a formula may divide by it."""


def compute_terminals(method: Method, bank: Bank, design: Design) -> dict[str, FloatArray]:
    """Each of the method's terminals, for this design's examinees."""
    return _paper(bank, design) if method == "paper" else _relative(bank, design)


def _paper(bank: Bank, design: Design) -> dict[str, FloatArray]:
    theta, _ = design.population.moments
    return {
        "a": bank.slope / PAPER_SCALE,
        "b": bank.b,
        "c": bank.c,
        "p": 1 - probabilities(bank, theta)[:, 0],
        "info": information(bank, theta),
    }


def _relative(bank: Bank, design: Design) -> dict[str, FloatArray]:
    passes = run_passes(lay_course(bank, design), design.length)
    previous, last = (reached / design.max_exposure for reached in passes)
    load = last.sum(axis=0)
    return {
        "load": np.maximum(load, LEAST_LOAD),
        "previous": np.maximum(previous.sum(axis=0), LEAST_LOAD),
        "opening": reached_by(OPENING * design.length, last),
        "ending": load - reached_by(ENDING * design.length, last),
        "slope": bank.a / np.exp(np.log(bank.a).mean()),
    }
