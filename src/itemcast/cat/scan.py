"""Builds the table of information from which the rules in `SCANNED` pick."""

from math import ceil

import numpy as np

from itemcast.arrays import FloatArray, IndexArray
from itemcast.bank.model import Bank
from itemcast.cat.compiled.estimation import Estimator
from itemcast.cat.compiled.scan import (
    NEIGHBOURS,
    POSTERIOR,
    PROGRESSIVE,
    PROPORTIONAL,
    RANKED,
    Scan,
)
from itemcast.cat.content import ContentSequence
from itemcast.cat.identical_items import Keys
from itemcast.cat.items import sharpness
from itemcast.cat.quadrature import information_table
from itemcast.design.model import Design

SCANNED = {
    "progressive": PROGRESSIVE,
    "proportional": PROPORTIONAL,
    "posterior-information": POSTERIOR,
}
"""Any other rule is ranked."""
_NODES_PER_SLOPE = 10
"""Nodes in the 1 / a over which a curve bends, at which interpolation is as good as float32."""


def build_scan(
    bank: Bank,
    design: Design,
    content: ContentSequence,
    keys: Keys,
    posterior: Estimator,
    estimates: tuple[float, float],
) -> Scan:
    rule = SCANNED.get(design.selection, RANKED)
    items: IndexArray = np.lexsort((keys, content.of_item))
    if rule == RANKED:
        items = items[:0]
    nodes_per_unit = _NODES_PER_SLOPE * float(sharpness(bank).max())
    lowest = estimates[0] - NEIGHBOURS / nodes_per_unit
    if rule == RANKED:
        information = np.empty((0, 0), np.float32)
    elif rule == POSTERIOR:
        nodes = np.linspace(posterior.lowest, posterior.highest, len(posterior.nodes))
        information = information_table(bank.take(items), nodes)
    else:
        count = ceil((estimates[1] - lowest) * nodes_per_unit) + NEIGHBOURS
        information = information_table(
            bank.take(items), lowest + np.arange(count) / nodes_per_unit
        )
    stop_variance = (design.stop_se or 0.0) ** 2
    return Scan(
        rule=rule,
        posterior=posterior,
        lowest=float(lowest),
        nodes_per_unit=nodes_per_unit,
        information=information,
        item=items.astype(np.uint16),
        column=np.argsort(items).astype(np.uint16),
        keys=keys[items],
        first_column=np.append(0, content.sizes.cumsum()).astype(np.uint32),
        weight_at=_weights(design),
        full_power=1 / max(stop_variance, 1e-300) if design.stop_se else float(design.length),
        stop_variance=stop_variance,
        acceleration=float(design.acceleration),
    )


def _weights(design: Design) -> FloatArray:
    """The weights of information, as in catR: 0 at the first position, and 1 at the last.

    Barrada, Olea, Ponsoda & Abad (2008), British Journal of Mathematical and Statistical
    Psychology, 61, 493–513.
    """
    powers = np.arange(1.0, design.length) ** design.acceleration
    rising = powers if design.stop_se else powers.cumsum()
    return np.append(0.0, rising / rising.max(initial=1))
