"""SHA-256 of names and numbers, whatever file they came from."""

import json
from collections.abc import Sequence
from hashlib import sha256

import numpy as np
from numpy.typing import ArrayLike

from itemcast.bank.model import Bank


def checksum(names: Sequence[str], *columns: ArrayLike) -> str:
    digest = sha256(json.dumps(list(names)).encode())
    for column in columns:
        # Adding 0 turns −0 into 0.
        digest.update((np.asarray(column, float) + 0.0).astype("<f8").tobytes())
    return digest.hexdigest()


def bank_checksum(bank: Bank) -> str:
    """The checksum of a bank's ids, models, parameters and scale, in its order."""
    steps = bank.steps[np.isfinite(bank.steps)]
    return checksum(
        bank.ids, bank.models, bank.top_score, bank.a, steps, bank.c, bank.d, [bank.scale]
    )
