"""What selection maximizes, and how close two items must come in it to tie."""

from math import inf, log

from itemcast.arrays import FloatArray, ItemArray
from itemcast.cat.compiled.items import LOCATION, evaluate
from itemcast.cat.compiled.jit import entry_point, inlined

INFORMATION_TOLERANCE = 1e-6
"""In log information, and so a share of the best item's."""
DISTANCE_TOLERANCE = 1e-5
"""In θ. Each is above what rounding in an estimate can do to an exact tie."""
LEAST_INFORMATION = 1e-250
"""Less information than this counts as none, and such items tie."""


@inlined
def criterion(item: FloatArray, by_distance: bool, theta: float, scratch: FloatArray) -> float:
    """−|θ − b|, or log I(θ)."""
    if by_distance:
        return -abs(theta - item[LOCATION])
    return log(max(evaluate(item, theta, scratch)[0], LEAST_INFORMATION))


@entry_point
def tabulate_criterion(
    parameters: FloatArray,
    by_distance: bool,
    items: ItemArray,
    thetas: FloatArray,
    scratch: FloatArray,
    out: FloatArray,
) -> None:
    """Set out[cell, j, slot] to the criterion of items[cell, slot] at thetas[cell, j]."""
    for cell in range(out.shape[0]):
        for edge in range(out.shape[1]):
            for slot in range(out.shape[2]):
                item = items[cell, slot]
                value = -inf
                if item < len(parameters):
                    value = criterion(parameters[item], by_distance, thetas[cell, edge], scratch)
                out[cell, edge, slot] = value
