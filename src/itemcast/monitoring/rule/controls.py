"""Which k each test of a log is replayed under."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from itemcast.arrays import BoolArray, FloatArray, IntArray
from itemcast.design.model import Design
from itemcast.monitoring.log.model import Log

_FEWEST_UNSEEN_SITTINGS = 3


class Controls(NamedTuple):
    """One for each distinct k, and a last for retakes whose earlier sittings the log lacks.

    Those may have had any of the k, and any item blocked, so their acceptances have only a ceiling.
    """

    k: FloatArray
    least: FloatArray
    """By control and item: the highest and the lowest chance of acceptance."""
    certain: BoolArray
    """Likewise: whether it is accepted unless it is blocked."""
    first_sittings: list[int]
    """By control but the last: the first sitting that has this k."""
    most_unseen: int
    """How many items the sittings that the log lacks may have held."""
    of_test: IntArray
    """By test of the log. The replay moves those that it finds to be retakes to the last."""

    @classmethod
    def of(cls, k_by_sitting: Sequence[FloatArray], design: Design, log: Log) -> Self:
        every = np.array(k_by_sitting)
        is_new = np.append(True, (every[1:] != every[:-1]).any(axis=1))
        own, control_in = every[is_new], is_new.cumsum() - 1
        earlier = max(design.sittings - 1, int(log.numbers.max()) - 1, _FEWEST_UNSEEN_SITTINGS)
        of_test = control_in[np.minimum(log.numbers, len(every)) - 1]
        return cls(
            k=np.vstack([own, own.max(axis=0)]),
            least=np.vstack([own, np.zeros(own.shape[1])]),
            certain=np.vstack([own, own.min(axis=0)]) == 1,
            first_sittings=(np.flatnonzero(is_new) + 1).tolist(),
            most_unseen=earlier * design.length,
            of_test=np.where(log.lacks_earlier, len(own), of_test),
        )

    @property
    def unseen(self) -> int:
        return len(self.k) - 1

    def name(self, control: int) -> str:
        return f"k_{self.first_sittings[control]}" if 0 < control < self.unseen else "k"
