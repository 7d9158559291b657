"""a-stratification with b-blocking, within each content area.

References:
    Chang & Ying (1999), Applied Psychological Measurement, 23, 211–222.
    Chang, Qian & Ying (2001), Applied Psychological Measurement, 25, 333–341.
"""

from dataclasses import replace

import numpy as np

from itemcast.arrays import IntArray
from itemcast.bank.model import Bank
from itemcast.cat.content import ContentSequence
from itemcast.design.model import Design
from itemcast.errors import ItemcastError


def stratum_count(design: Design) -> int:
    return design.strata if design.selection == "a-stratified" else 1


def strata_of(bank: Bank, design: Design, content: ContentSequence) -> IntArray:
    """By item, from 0 for the lowest a. Each run of `strata` items in b gives one to each."""
    count = stratum_count(design)
    if count == 1:
        return np.zeros(len(bank), np.int64)
    if (bank.a == bank.a[0]).all():
        raise ItemcastError(
            f"{bank.source}: `selection` a-stratified sorts items by a, and these all have the "
            "same, as in a Rasch bank. Give another rule, such as `selection='progressive'` or "
            "`selection='randomesque'`."
        )
    if (kept := bank.labels.get(_label(count))) is not None:
        return np.array(kept, np.int64)
    strata, ids = np.empty(len(bank), np.int64), np.array(bank.ids)
    for area in range(len(content.targets)):
        items = np.flatnonzero(content.of_item == area)
        items = items[np.lexsort((ids[items], bank.a[items], bank.b[items]))]
        for first in range(0, len(items), count):
            block = items[first : first + count]
            ranks = bank.a[block].argsort(kind="stable").argsort()
            strata[block] = (2 * ranks + 1) * count // (2 * len(block))
    return strata


def with_strata(bank: Bank, design: Design, strata: IntArray) -> Bank:
    """The bank with these strata. Retiring one item would otherwise move every later block."""
    return replace(bank, labels={**bank.labels, _label(design.strata): tuple(map(str, strata))})


def stratum_order(design: Design) -> IntArray:
    """By position: its own stratum, then the others by distance, the higher of two first."""
    count = stratum_count(design)
    own = np.arange(design.length) * count // design.length
    return np.asarray(np.abs(np.arange(count) - own[:, None] - 0.25).argsort(axis=1))


def _label(count: int) -> str:
    """No column of a file has this name, since theirs are in lower case."""
    return f"Stratum of {count}"
