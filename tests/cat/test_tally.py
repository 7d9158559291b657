from itertools import combinations

import numpy as np
import pytest
from made_up import three_parameter_bank

from itemcast import simulate


def test_the_summary_equals_a_count_over_the_traces():
    result = simulate(three_parameter_bank(80), stop_se=0.4, examinees=60, traces=60)
    tests = result.traces.groupby("examinee")
    items, last = tests.id.agg(set), tests.last()
    errors = last.estimate - last.true_theta
    shared = np.mean([len(one & other) for one, other in combinations(items, 2)])
    expected = {
        "examinees": 60,
        "bias": errors.mean(),
        "rmse": np.sqrt((errors**2).mean()),
        "max_exposure": result.traces.id.value_counts().max() / 60,
        "mean_length": last.position.mean(),
        "overlap_rate": shared / last.position.mean(),
        "unused_items": 80 - result.traces.id.nunique(),
    }
    assert {name: result.summary[name] for name in expected} == pytest.approx(expected)
