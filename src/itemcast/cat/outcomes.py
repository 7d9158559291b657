"""How each examinee's test came out."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from itemcast.bank.model import Floats

ENDINGS = ("length", "se", "confidence", "blueprint")
"""Why a test stopped, by the codes of `compiled/state.py`."""


class Outcomes(NamedTuple):
    """By examinee, in θ."""

    abilities: Floats
    estimates: Floats
    standard_errors: Floats
    """Of the final score."""
    lengths: NDArray[np.int64]
    endings: NDArray[np.uint8]

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))
