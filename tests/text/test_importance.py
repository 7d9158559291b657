import numpy as np
from text_samples import random_features, training_on

from itemcast.text.cross_validation import fit_candidates
from itemcast.text.importance import column_blocks, shuffled_squares
from itemcast.text.settings import TextSettings


def test_a_labels_columns_are_shuffled_together_and_unnamed_ones_only_as_a_set():
    blocks = column_blocks(random_features(5))
    assert blocks["exam", "exam"].tolist() == [0, 1, 2]
    assert blocks["cues", "second"].tolist() == [4]
    assert [label for label in blocks if "embedding" in label[0]] == [("scenario embedding", "")]


def test_the_shortcut_equals_shuffling_and_predicting_again():
    features = random_features(60)
    values, target = features.values, features.values[:, [3, 6]].sum(axis=1)
    settings = TextSettings(models=["ridge", "svr", "ensemble"])
    donors = np.array([np.random.default_rng(seed).permutation(values) for seed in range(2)])
    blocks = list(column_blocks(features).values())

    for predictor, _ in fit_candidates(training_on(features, target), settings).values():
        expected = np.empty((len(blocks), 2))
        for place, repeat in np.ndindex(expected.shape):
            shuffled = values.copy()
            shuffled[:, blocks[place]] = donors[repeat][:, blocks[place]]
            expected[place, repeat] = np.sum((predictor(shuffled) - target) ** 2)
        squares = shuffled_squares(predictor, values, donors, target, blocks)
        np.testing.assert_allclose(squares, expected, rtol=1e-8, atol=1e-12)
