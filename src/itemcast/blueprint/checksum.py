"""A blueprint's checksum, with its items in a given order."""

from itertools import pairwise

import numpy as np

from itemcast.arrays import IndexArray
from itemcast.bank.checksums import checksum
from itemcast.blueprint.highs import all_rows
from itemcast.blueprint.model import Blueprint


def blueprint_checksum(blueprint: Blueprint, items: IndexArray) -> str:
    """Of what the rows mean, whatever their wording and their order."""
    passages = np.argsort(blueprint.passages.ids)
    variables = np.concatenate([items, blueprint.item_count + passages])
    rows = all_rows(blueprint)
    matrix = rows.matrix[:, variables]
    matrix.sort_indices()
    lines = sorted(
        checksum((), matrix.indices[first:end], matrix.data[first:end], bounds)
        for (first, end), *bounds in zip(
            pairwise(matrix.indptr), rows.lower, rows.upper, strict=True
        )
    )
    orders = [(blueprint.item_order, items), (blueprint.passage_order, passages)]
    return checksum(
        [*sorted(blueprint.passages.ids), *lines],
        blueprint.lower[variables],
        blueprint.upper[variables],
        *([-1] if ranks is None else ranks[order] for ranks, order in orders),
    )
