from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from formula_samples import calibrated

from itemcast.study.jobs.choose import choose_formula


def choose(expressions, training, validation):
    return choose_formula(pd.DataFrame({"expression": expressions}), "paper", training, validation)


def following(pool, k):
    return replace(pool, k=np.clip(k, 0.2, 1))


def test_validation_pools_choose_and_training_pools_give_the_range():
    training, validation = calibrated(1, items=150), calibrated(2)
    formula, front = choose(
        ["1 / a", "a", "0.5"],
        [following(training, training.bank.a)],
        [following(validation, 1 / validation.bank.a)],
    )
    assert formula.expression == "1 / a"
    assert formula.trained_on.items == (150, 150)
    assert front["size"].tolist() == [1, 1, 3]
    assert front.loc[front["chosen"], "rmse"].tolist() == [pytest.approx(0)]


def test_a_longer_formula_must_earn_its_nodes():
    pool = following(calibrated(), np.full(120, 0.5))
    assert choose(["0.6", "0.59999 + 0 * a"], [pool], [pool])[0].expression == "0.6"
    assert choose(["0.6", "0.55 + 0 * a"], [pool], [pool])[0].expression == "0.55 + 0 * a"


def test_the_paper_s_rule_passes_over_a_spike_that_fits_one_item():
    pool = calibrated()
    k = np.ones(120)
    k[0] = 0.2
    spike = f"1e6 * abs(b - {pool.bank.b[0]})"
    formula, front = choose(["1", spike], *[[following(pool, k)]] * 2)
    assert front["rmse"].tolist() == pytest.approx([0.8 / np.sqrt(120), 0])
    assert formula.expression == "1"


def test_the_relative_rule_prefers_many_small_errors_to_one_large_one():
    k = np.full(120, 0.5)
    k[0] = 1
    pools = [following(calibrated(), k)]
    candidates = pd.DataFrame({"expression": ["0.5", "0.55"]})
    formula, front = choose_formula(candidates, "relative", pools, pools)
    assert formula.expression == "0.55"
    assert front["chosen"][front["rmse"].idxmax()]
