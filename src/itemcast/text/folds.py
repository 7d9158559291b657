"""Which rows must stay together, and the folds that keep them so."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from sklearn.model_selection import GroupKFold, KFold

from itemcast.text.items import PASSAGE, Item

Rows = NDArray[np.intp]

INNER_FOLDS = 5


class Split(NamedTuple):
    train: Rows
    held_out: Rows


def wording(item: Item) -> Hashable:
    """What two rows share if they are one item, whatever the order of its options."""
    return item.full_stem.casefold(), frozenset(option.casefold() for option in item.options)


def group_rows(items: Sequence[Item], labels: Sequence[str]) -> Rows:
    """A number a row, shared by rows with one label, passage or wording. Blanks join none."""
    first_row: dict[Hashable, int] = {}
    links = []
    for row, (item, label) in enumerate(zip(items, labels, strict=True)):
        links.append((row, first_row.setdefault(wording(item), row)))
        if label:
            links.append((row, first_row.setdefault(label.casefold(), row)))
        if item.passage_key:
            links.append((row, first_row.setdefault((PASSAGE, item.passage_key), row)))
    graph = coo_array((np.ones(len(links)), tuple(np.transpose(links))), shape=(len(items),) * 2)
    components = connected_components(graph, directed=False)[1]
    # Numbered in the labels' order, groups fall into the folds that GroupKFold gives the labels.
    by_label = sorted(range(len(items)), key=labels.__getitem__)
    numbers = {
        component: place for place, component in enumerate(dict.fromkeys(components[by_label]))
    }
    return np.array([numbers[component] for component in components])


def make_folds(groups: NDArray, count: int, seed: int) -> list[Split]:
    """Shuffled folds that never split a group. With no groups they are the paper's KFold."""
    if len(set(groups)) == len(groups):
        folds = KFold(count, shuffle=True, random_state=seed).split(groups)
    else:
        folds = GroupKFold(count, shuffle=True, random_state=seed).split(groups, groups=groups)
    return [Split(train, held_out) for train, held_out in folds]
