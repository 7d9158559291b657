"""What a formula learns from: calibrated pools, and the table of their terminals."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from itemcast.bank.model import Bank, Floats
from itemcast.cat.design import Design
from itemcast.formula.methods import Method
from itemcast.formula.terminals import compute_terminals


@dataclass(frozen=True, eq=False)
class Sample:
    """A pool, and its k as calibrated for one design."""

    name: str
    bank: Bank
    design: Design
    k: Floats


def example_table(method: Method, samples: Sequence[Sample], thin: bool = True) -> pd.DataFrame:
    """One row an item: pool, id, cap, the method's terminals, k and weight."""
    pools = [
        pd.DataFrame(
            {
                "pool": sample.name,
                "id": sample.bank.ids,
                "cap": sample.design.max_exposure,
                **compute_terminals(method, sample.bank, sample.design),
                "k": np.asarray(sample.k),
                "weight": 1.0,
            }
        )
        for sample in samples
    ]
    return pd.concat(pools, ignore_index=True)
