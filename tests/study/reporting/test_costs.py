import numpy as np
import pandas as pd
import pytest

from itemcast.study.reporting.costs import least_cost, mean_cells, savings


@pytest.mark.parametrize(
    ("overlap", "cost"), [(0.05, np.nan), (0.1, 4), (0.15, 3), (0.2, 2), (0.4, 2)]
)
def test_the_envelope_passes_under_worse_cells_and_never_extrapolates(overlap, cost):
    cells = pd.DataFrame(
        {"overlap_rate": [0.2, 0.14, 0.1, 0.3, None], "cost": [2, 3.9, 4, 5, None]}
    )
    assert least_cost(cells, overlap) == pytest.approx(cost, nan_ok=True)


def test_each_pool_has_its_own_best_rival(findings):
    first = findings.comparisons.table2
    second = first.assign(pool="test2")
    second.loc[second["method"] == "posterior-information", "cost"] = 0.02
    at_cap, at_overlap, too_low = savings(
        pd.concat([first, second], ignore_index=True), [0.14, 0.05]
    )
    assert (at_cap["rival"], at_cap["saving"]) == pytest.approx((0.025, 0.2))
    assert (at_overlap["rival"], at_overlap["priced"]) == pytest.approx((0.0475, 0.025))
    assert np.isnan(too_low["saving"])


def test_a_mean_is_blank_if_one_pool_is_out_of_reach(findings):
    first = findings.comparisons.table2
    means = mean_cells(pd.concat([first, first.assign(pool="test2", cost=np.nan)]))
    assert means["cost"].isna().all()
    assert means["rmse"].tolist() == first["rmse"].tolist()
