import numpy as np
import pytest
from formula_samples import calibrated
from threadpoolctl import threadpool_limits

from itemcast.study.jobs.compare_baselines import score_baselines
from itemcast.study.jobs.compare_cut_off import score_cut_off


@pytest.mark.slow
def test_baselines_learn_from_other_pools_and_beat_the_mean():
    training, *parallel, test = (calibrated(seed) for seed in (1, 2, 3, 4))
    with threadpool_limits(1):  # as in a job; boosting's threads spin on a busy machine
        rmse = score_baselines(training, parallel, [test]).set_index("predictor")["rmse"]
    assert rmse["mean"] == pytest.approx(np.sqrt(np.mean((test.k - training.k.mean()) ** 2)))
    assert rmse.idxmax() == "mean"
    assert 0 < rmse["boosting_relative_many"] < rmse["boosting_paper_many"]


def test_calibration_improves_with_its_rounds():
    rmse = score_cut_off(calibrated(), 1000).set_index(["start", "rounds"])["rmse"]
    assert rmse["one", 1] > rmse["one", 3] > 0.05 > rmse["one", 12]
    assert rmse["cap", 3] < rmse["one", 3]
