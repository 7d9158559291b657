"""Logs from the plain reference engine, and that engine with each of its usual faults."""

import numpy as np
import pandas as pd
from reference import Rules, Sitting, probabilities


class IgnoringK(Sitting):
    def next_item(self, k, random):
        return super().next_item(np.ones_like(k), random)


class ReturningRejected(Sitting):
    def next_item(self, k, random):
        *rejected, item = super().next_item(k, random)
        self.available[rejected] = True
        return [item]


def starting_with(first):
    class FixedFirst(Sitting):
        def next_item(self, k, random):
            if self.answers:
                return super().next_item(k, random)
            self.available[first] = False
            return [first]

    return FixedFirst


def with_nodes(rules, count):
    """EAP on this many nodes between ±4."""
    rules.grid = np.linspace(-4, 4, count)
    return rules


def reference_log(bank, design, k, examinees, seed=0, sitting=Sitting, rules=None, excluded=None):
    """`rejected` is what no real log has. `excluded` lists each examinee's blocked rows."""
    random, rules, rows = np.random.default_rng(seed), rules or Rules(bank, design), []
    for examinee, ability in enumerate(random.normal(size=examinees), start=1):
        test = sitting(rules)
        test.available[excluded[examinee - 1] if excluded else []] = False
        while not test.done:
            *rejected, item = test.next_item(k, random)
            score = int(
                (random.random() > probabilities(bank, item, ability)[:-1, 0].cumsum()).sum()
            )
            test.record(item, score)
            rows.append((examinee, len(test.answers), bank.ids[item], score, rejected))
    return pd.DataFrame(rows, columns=["examinee", "position", "id", "response", "rejected"])


def fixed_form_log(bank, abilities, seed=0, shifts=0.0):
    """Everyone answers every right-or-wrong item, whose b moves by `shifts` (examinees × items)."""
    random = np.random.default_rng(seed)
    z = bank.slope * (abilities[:, None] - bank.b - shifts)
    scores = random.random(z.shape) < bank.c + (bank.d - bank.c) / (1 + np.exp(-z))
    examinee, item = np.indices(z.shape).reshape(2, -1)
    ids = np.array(bank.ids)[item]
    return pd.DataFrame({"examinee": examinee + 1, "id": ids, "response": scores.ravel() * 1})
