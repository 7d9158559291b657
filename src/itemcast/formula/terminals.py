"""Terminals: the values, one for each item, that a formula is written in."""

import numpy as np

from itemcast.arrays import FloatArray
from itemcast.bank.model import Bank
from itemcast.cat.items import information, probabilities
from itemcast.design.model import Design
from itemcast.formula.flow import run_passes
from itemcast.formula.grid import build_grid
from itemcast.formula.methods import Method

PAPER_SCALE = 1.7
OPENING, ENDING = 0.25, 0.95
"""The shares of a test up to which the terminal opening counts, and from which ending does."""
LEAST_LOAD = 0.001
"""Above zero, so that a formula may divide by it."""


def compute_terminals(method: Method, bank: Bank, design: Design) -> dict[str, FloatArray]:
    """Each of the method's terminals, for this design's examinees."""
    return _paper(bank, design) if method == "paper" else _relative(bank, design)


def _paper(bank: Bank, design: Design) -> dict[str, FloatArray]:
    """The terminals of Chen & Doong (2003), a paper at the annual meeting of the AERA."""
    theta, _ = design.population.moments
    return {
        "a": bank.slope / PAPER_SCALE,
        "b": bank.b,
        "c": bank.c,
        "p": 1 - probabilities(bank, theta)[:, 0],
        "info": information(bank, theta),
    }


def _relative(bank: Bank, design: Design) -> dict[str, FloatArray]:
    passes = run_passes(build_grid(bank, design), design.length)
    previous, last = (selected / design.max_exposure for selected in passes)
    load = last.sum(axis=0)
    return {
        "load": np.maximum(load, LEAST_LOAD),
        "previous": np.maximum(previous.sum(axis=0), LEAST_LOAD),
        "opening": selected_by(OPENING * design.length, last),
        "ending": load - selected_by(ENDING * design.length, last),
        "slope": bank.a / np.exp(np.log(bank.a).mean()),
    }


def selected_by(point: float, selected: FloatArray) -> FloatArray:
    """Sum a table by position and item over the positions up to a point, which may split one."""
    weights = np.clip(point - np.arange(len(selected)), 0, 1)
    return np.asarray((weights[:, np.newaxis] * selected).sum(axis=0))
