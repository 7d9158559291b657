from typing import get_args

import numpy as np
import pytest
from text_samples import random_features, training_on

from itemcast.text.cross_validation import fit_candidates
from itemcast.text.models.ensemble import ensemble
from itemcast.text.models.linear import overall_mean
from itemcast.text.models.reduced import reduction
from itemcast.text.scores import rmse
from itemcast.text.settings import Stacker, TextSettings


@pytest.mark.parametrize("stacker", get_args(Stacker))
def test_the_stack_passes_on_what_only_a_member_can_see(stacker):
    # The cues are not among the components, so only the ridge model reads them.
    features, new = random_features(80), random_features(100, seed=1)
    settings = TextSettings(models=["ridge", "knn", "ensemble"], stacker=stacker)
    training = training_on(features, 100 + 10 * features.values[:, 3])
    predictor, _ = fit_candidates(training, settings)["ensemble"]
    assert rmse(predictor(new.values) - (100 + 10 * new.values[:, 3])) < 5


def test_the_stack_does_not_read_a_folds_mean_out_of_the_others():
    features = random_features(80)
    training = training_on(features, np.zeros(80))
    for number, split in enumerate(training.inner):
        training.target[split.held_out] = number
    _, inner = ensemble(training, reduction(training), [overall_mean(training)], "lasso")
    assert rmse(inner - training.target) >= training.target.std()
