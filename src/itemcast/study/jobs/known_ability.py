"""Table 2's reference: the best use of a pool if every examinee's θ were known beforehand.

A linear program chooses the share of examinees at each θ who get each item. It minimizes the mean
of 1 / (information + 1), which stands for the posterior variance under N(0,1). That and overlap
are convex, so tangents take their place.
"""

from collections.abc import Sequence
from math import sqrt

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.optimize import linprog
from snakemake.iocontainers import Snakemake

from itemcast.arrays import FloatArray
from itemcast.bank.read import read_bank
from itemcast.cat.quadrature import information_table
from itemcast.errors import ItemcastError
from itemcast.study.controls import AT_CAP, KNOWN, NONE
from itemcast.study.results import Settings
from itemcast.tables import write_table

THETAS = np.linspace(-3.5, 3.5, 29)
_PRECISION_TANGENTS, _RATE_TANGENTS = 120, 33
_INFEASIBLE = 2


def run(
    job: Snakemake, *, design: Settings, scale: float | None, overlaps: Sequence[float]
) -> None:
    information = information_table(read_bank(job.input[0], scale), THETAS).astype(float)
    density, cap = np.exp(-(THETAS**2) / 2), design["max_exposure"]
    limits = {NONE: (1.0, 1.0), AT_CAP: (cap, 1.0)}
    limits |= {f"max_overlap_{overlap:g}": (cap, overlap) for overlap in overlaps}
    rows = [
        {"pool": job.wildcards.bank, "method": KNOWN, "setting": setting}
        | allocate(information, density / density.sum(), design["length"], *both)
        for setting, both in limits.items()
    ]
    write_table(pd.DataFrame(rows), job.output[0])


def allocate(
    information: FloatArray, weights: FloatArray, length: int, cap: float, overlap: float
) -> dict[str, float]:
    """The best allocation's measures, or none if there is none. `information` is by θ and item."""
    thetas, items = information.shape
    by_theta, by_item = sparse.eye(thetas), sparse.eye(items)
    # The variables: shares by θ and item, then information by θ, and rates by item.
    definitions = sparse.bmat(
        [
            [sparse.kron(by_theta, np.ones((1, items))), None, None],
            [sparse.block_diag(list(information[:, None])), -by_theta, None],
            [sparse.kron(weights[None], by_item), None, -by_item],
        ]
    )
    # Two more kinds lie above the tangents: variances by θ, and squared rates by item.
    most = np.sort(information)[:, -length:].sum(axis=1).max()
    precisions = np.geomspace(1, 1 + most, _PRECISION_TANGENTS)[:, None]
    rates = np.linspace(0, cap, _RATE_TANGENTS if overlap < cap else 1)[:, None]
    of_variance = [sparse.kron(-(precisions**power), by_theta) for power in (0, 2)]
    of_square = [sparse.kron(factor, by_item) for factor in (2 * rates, -np.ones_like(rates))]
    tangents = sparse.bmat(
        [
            [of_variance[0], None, of_variance[1], None],
            [None, of_square[0], None, of_square[1]],
            [None, None, None, np.ones((1, items))],
        ]
    )
    heights = [(1 - 2 * precisions).repeat(thetas), (rates**2).repeat(items), [overlap * length]]
    sizes = [thetas * items, thetas, items, thetas, items]
    objective = np.concatenate([np.zeros(sum(sizes[:3])), weights, np.zeros(items)])
    highest = np.repeat([1, np.inf, cap, np.inf, np.inf], sizes)
    solved = linprog(
        objective / weights.min(),
        A_ub=sparse.hstack([sparse.coo_matrix((tangents.shape[0], sizes[0])), tangents]),
        b_ub=np.concatenate(heights),
        A_eq=sparse.hstack(
            [definitions, sparse.coo_matrix((definitions.shape[0], thetas + items))]
        ),
        b_eq=np.repeat([length, 0, 0], [thetas, thetas, items]),
        bounds=np.column_stack([np.zeros_like(highest), highest]),
        method="highs-ipm",
    )
    if solved.status == _INFEASIBLE:
        return {}
    if not solved.success:
        raise ItemcastError(f"the linear program for known θ failed: {solved.message}")
    _, reached, used, _, _ = np.split(solved.x, np.cumsum(sizes)[:-1])
    return {
        "max_exposure": used.max(),
        "overlap_rate": used @ used / length,
        "rmse": sqrt(weights @ (1 / (reached + 1))),
    }
