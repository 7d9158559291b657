"""Every item's information as polynomials, which a position evaluates in one sweep."""

from math import ceil, floor

import numpy as np
from numpy.polynomial.chebyshev import chebpts1, chebpts2
from numpy.polynomial.polynomial import polyvander

from itemcast.arrays import FloatArray
from itemcast.cat.compiled.shadow.data import CURVE_ERROR
from itemcast.cat.compiled.shadow.rule import CELLS_PER_UNIT, TERMS, Curves
from itemcast.cat.items import curves


def build_curves(parameters: FloatArray, estimates: tuple[float, float]) -> Curves:
    """Each polynomial meets its curve at Chebyshev's points, and is checked between them."""
    lowest = floor(estimates[0]) - 1.0
    cells = CELLS_PER_UNIT * (ceil(estimates[1]) + 1 - int(lowest))
    nodes, between = chebpts1(TERMS), chebpts2(TERMS + 1)
    fit, at_between = np.linalg.inv(polyvander(nodes, TERMS - 1)), polyvander(between, TERMS - 1)
    across = (np.concatenate([nodes, between]) + 1) / 2
    coefficients, error = np.empty((cells, TERMS, len(parameters))), np.zeros(len(parameters))
    for cell in range(cells):
        exact = curves(parameters, lowest + (cell + across) / CELLS_PER_UNIT).information.T
        coefficients[cell] = fit @ exact[:TERMS]
        error = np.maximum(error, np.abs(at_between @ coefficients[cell] - exact[TERMS:]).max(0))
    steep = np.flatnonzero(error > CURVE_ERROR / 2)
    return Curves(lowest, coefficients, steep.astype(np.uint32), parameters[steep])
