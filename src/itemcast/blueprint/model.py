"""A blueprint: the user's constraints, and what they mean to a solver.

A test is a vector of binary variables: x_i for each item in bank order, then z_s for each passage.
"""

from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING

import numpy as np

from itemcast.arrays import BoolArray, FloatArray, IndexArray
from itemcast.messages import shorten

if TYPE_CHECKING:
    from scipy.sparse import csr_array


STAND_ALONE = -1
TOLERANCE = 1e-9
"""How far past a bound a sum may lie, as a share of its row's largest coefficient."""


class Kind(StrEnum):
    LENGTH = "length"
    COUNT = "count"
    PER_PASSAGE = "items per passage"
    SUM = "sum"
    MEAN = "mean"
    ENEMY = "enemy"
    INCLUDE = "include"
    EXCLUDE = "exclude"
    ALL_OR_NONE = "all or none"
    ORDER = "order"


@dataclass(frozen=True, eq=False)
class Constraint:
    """One of the user's rows, with its condition resolved against the bank."""

    id: str
    text: str
    """The row in words. Nothing in it can be taken for a setting, so messages may quote it."""
    kind: Kind
    on_passages: bool
    """Whether `groups` and `values` index passages, or else items. PER_PASSAGE is on passages."""
    groups: tuple[IndexArray, ...]
    """What the row matches. There is one group, unless it counts each value of a column."""
    low: float = -np.inf
    high: float = np.inf
    values: FloatArray | None = None
    """For every item or passage: what SUM and MEAN add (0 if unmatched), or its rank in ORDER."""
    group_names: tuple[str, ...] = ()
    """Each group's value, in a row that counts each value of a column."""

    def __str__(self) -> str:
        return f"{shorten(self.id)} ({self.text})"


@dataclass(frozen=True, eq=False)
class Passages:
    """Which passage each item belongs to. Every passage has an item in the bank."""

    ids: tuple[str, ...]
    of_item: IndexArray
    """A place in `ids`, or STAND_ALONE."""

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def sizes(self) -> IndexArray:
        return np.bincount(self.of_item[self.of_item != STAND_ALONE], minlength=len(self))


@dataclass(frozen=True, eq=False)
class Rows:
    """lower ≤ matrix @ variables ≤ upper. A side with no bound is infinite."""

    matrix: "csr_array"
    lower: FloatArray
    upper: FloatArray
    constraint: IndexArray
    """Each row's place in `Blueprint.constraints`."""

    def __len__(self) -> int:
        return len(self.lower)


@dataclass(frozen=True, eq=False)
class Blueprint:
    """Build one with `build_blueprint`. A test meets it if all of these hold:

    - min_length ≤ Σ x_i ≤ max_length;
    - `rows` and `enemies`, neither of which repeats the length or the passages' sizes;
    - lower ≤ variables ≤ upper;
    - passage_min[s] · z_s ≤ Σ_{i in s} x_i ≤ passage_max[s] · z_s, so x_i ≤ z_s;
    - a passage's items are given one after another;
    - `passage_order` never falls from one passage to the next, and `item_order` never falls within
      a passage, or from one stand-alone item to the next.
    """

    constraints: tuple[Constraint, ...]
    item_ids: tuple[str, ...]
    passages: Passages
    min_length: int
    max_length: int
    rows: Rows
    """Counts, sums, means and all-or-none, each scaled to a largest coefficient of 1."""
    enemies: Rows
    """One row of ones a group, of items or of passages, with an upper bound of 1."""
    lower: FloatArray
    """Of each variable: 1 if included, or else 0."""
    upper: FloatArray
    """Of each variable: 0 if excluded, as an excluded passage's items are, or else 1."""
    passage_min: IndexArray
    """At least 1, so z_s = 1 only if the passage is seen. It may exceed `passage_max`."""
    passage_max: IndexArray
    """At most the passage's size."""
    item_order: FloatArray | None
    """Each item's rank, from 0, in the Order column; None without such a row."""
    passage_order: FloatArray | None

    @property
    def item_count(self) -> int:
        return len(self.item_ids)

    @property
    def included(self) -> BoolArray:
        """The items, and then the passages, that an Include row names."""
        named = np.zeros(self.variable_count, bool)
        for row in self.constraints:
            if row.kind is Kind.INCLUDE:
                named[row.groups[0] + (self.item_count if row.on_passages else 0)] = True
        return named

    @property
    def variable_count(self) -> int:
        return len(self.item_ids) + len(self.passages)

    @property
    def only_enemies(self) -> bool:
        """True for `enemies` without `constraints`, which needs no shadow test."""
        return not any(each.kind is Kind.LENGTH for each in self.constraints)


def bounds_text(low: float, high: float) -> str:
    if low == high:
        return f"{low:g}"
    if np.isinf(low) or np.isinf(high):
        return f"at most {high:g}" if np.isinf(low) else f"at least {low:g}"
    return f"{low:g} to {high:g}"
