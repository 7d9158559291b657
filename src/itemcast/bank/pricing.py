"""What priced selection adds to a bank."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from itemcast.arrays import FloatArray, IndexArray


@dataclass(frozen=True, eq=False)
class Pricing:
    """An item's value is the posterior mean of w(θ) · I(θ), less its price, plus a random term.

    Attributes:
        prices: By item.
        thetas: Rising abilities, in θ.
        weights: w at each of them. It is linear between them, and level beyond them.
        noise: The random term is uniform from 0 to this, and drawn once for an examinee and item.
    """

    prices: FloatArray
    thetas: tuple[float, ...] = (0.0,)
    weights: tuple[float, ...] = (1.0,)
    noise: float = 0.0

    def weight_at(self, thetas: FloatArray) -> FloatArray:
        return np.asarray(np.interp(thetas, self.thetas, self.weights))

    def take(self, rows: IndexArray) -> Self:
        return replace(self, prices=self.prices[rows])
