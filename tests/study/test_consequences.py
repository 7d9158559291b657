import numpy as np
import pytest
from formula_samples import calibrated, pool

from itemcast import Design
from itemcast.study.jobs.compare_examinees import compare_controls


@pytest.mark.slow
def test_only_exposure_parameters_hold_the_cap_and_they_cost_precision():
    known = calibrated()
    table = compare_controls(known.bank, known.design, {"mine": known.k}, known.k, 20_000)
    table = table.set_index("control")
    highest = table["max_exposure"]
    assert highest["none"] == 1
    assert highest["mcbride_martin"] > 0.5
    assert highest[["mine", "calibrated", "calibrated_from_formula"]].between(0.19, 0.22).all()
    assert table["theta_rmse"]["none"] < table["theta_rmse"]["calibrated"]
    assert table["examinees_to_calibrate"].notna().sum() == 2


def test_controls_that_fail_have_no_row():
    k = np.full(12, 0.01)
    table = compare_controls(pool(12), Design(length=4), {"mine": k}, k, 500)
    assert table["control"].tolist() == ["none", "mcbride_martin"]
