"""A fine-tuned transformer as data, which can be held and saved without importing torch."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from itemcast.text.pretrained import ModelReference


@dataclass(frozen=True, eq=False)
class Network:
    encoder: ModelReference
    """The pretrained model that gives the architecture and the tokenizer."""
    with_options: bool
    outputs: int
    centre: NDArray[np.float64]
    spread: NDArray[np.float64]
    """Target t is centre[t] + spread[t] × output t."""
    weights: dict[str, NDArray[np.float32]]
