import numpy as np
from text_samples import random_features, training_on

from itemcast.text.importance import shuffle_units, shuffled_squares
from itemcast.text.models.candidates import fit_candidates
from itemcast.text.settings import TextSettings


def test_a_labels_columns_are_shuffled_together_and_unnamed_ones_only_as_a_set():
    units = shuffle_units(random_features(5))
    assert units["exam", "exam"].tolist() == [0, 1, 2]
    assert units["cues", "second"].tolist() == [4]
    assert [unit for unit in units if "embedding" in unit[0]] == [("scenario embedding", "")]


def test_the_shortcut_equals_shuffling_and_predicting_again():
    features = random_features(60)
    values, target = features.values, features.values[:, [3, 6]].sum(axis=1)
    settings = TextSettings(models=["ridge", "svr", "ensemble"])
    donors = np.array([np.random.default_rng(seed).permutation(values) for seed in range(2)])
    units = list(shuffle_units(features).values())

    for predictor, _ in fit_candidates(training_on(features, target), settings).values():
        expected = np.empty((len(units), 2))
        for place, repeat in np.ndindex(expected.shape):
            shuffled = values.copy()
            shuffled[:, units[place]] = donors[repeat][:, units[place]]
            expected[place, repeat] = np.sum((predictor(shuffled) - target) ** 2)
        squares = shuffled_squares(predictor, values, donors, target, units)
        np.testing.assert_allclose(squares, expected, rtol=1e-8, atol=1e-12)
