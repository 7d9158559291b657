"""Tests step by step, as a table to check a live engine against."""

import numpy as np
import pandas as pd

from itemcast.cat.adaptive_test import AdaptiveTest
from itemcast.cat.compiled.block import Block, Outcome
from itemcast.population.priors import prior_columns


def trace_table(test: AdaptiveTest, block: Block, outcome: Outcome) -> pd.DataFrame:
    """One row an item given. `rejected` lists, in bank order, those drawn there but not given.

    Under a shadow test, position 1 lists every item drawn ineligible. Abilities are on the
    reporting scale.
    """
    bank, scale = test.bank, test.design.reporting
    traced, length, _ = outcome.steps.shape
    examinees, positions = np.nonzero(np.arange(length) < outcome.lengths[:traced, None])
    items, scores, estimates, errors = outcome.steps[examinees, positions].T

    rejected: dict[tuple[int, int], list[str]] = {}
    for examinee, item in zip(*np.nonzero(outcome.rejected_at), strict=True):
        position = int(outcome.rejected_at[examinee, item]) - 1
        rejected.setdefault((examinee, position), []).append(bank.ids[item])
    steps = zip(examinees.tolist(), positions.tolist(), strict=True)
    priors = prior_columns(block.priors, scale)
    return pd.DataFrame(
        {
            "examinee": block.numbers[examinees] + 1,
            "true_theta": scale.score(block.abilities[examinees]),
            "position": positions + 1,
            "id": [bank.ids[item] for item in items.astype(int)],
            "response": scores.astype(int),
            "estimate": scale.score(estimates),
            "se": scale.distance(errors),
            "rejected": ["|".join(rejected.get(step, ())) for step in steps],
            **{role: column[examinees] for role, column in priors.items()},
        }
    )
