"""Items that are alike, and the keys that give each item its own random draws."""

from hashlib import blake2b

import numpy as np
from numpy.typing import ArrayLike, NDArray

from itemcast.arrays import IntArray
from itemcast.cat.compiled.state import TiedSets

Keys = NDArray[np.uint64]


def item_keys(ids: tuple[str, ...]) -> Keys:
    digests = (blake2b(item.encode(errors="surrogatepass"), digest_size=8) for item in ids)
    return np.frombuffer(b"".join(digest.digest() for digest in digests), "<u8").astype(np.uint64)


def number_alike(traits: ArrayLike, areas: ArrayLike) -> IntArray:
    """For each item, a number that it shares with those of its area that have the same traits."""
    rows = np.column_stack([traits, areas])
    order = np.lexsort(rows.T)
    differs = (rows[order[1:]] != rows[order[:-1]]).any(axis=1)
    numbers = np.empty(len(rows), np.int64)
    numbers[order] = np.concatenate([[0], differs.cumsum()])
    return numbers


def find_tied_sets(sets: IntArray, keys: Keys, random_ties: bool) -> TiedSets:
    """A set's head is chosen by key, so it depends on neither the bank's order nor the tie rule."""
    by_key = np.lexsort((keys, sets))
    sizes = np.bincount(sets)
    starts = sizes.cumsum() - sizes
    members = by_key if random_ties else np.argsort(sets, kind="stable")
    columns = (by_key[starts][sets], np.append(sizes[sets], 1), starts[sets], members)
    return TiedSets(*(column.astype(np.uint16) for column in columns))
