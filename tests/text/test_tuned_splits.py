import numpy as np
from text_samples import generated_items

from itemcast.text.dataset import read_dataset
from itemcast.text.settings import TextSettings
from itemcast.text.tuned_splits import tune_split


def test_no_prediction_depends_on_its_own_or_a_held_out_target(tiny_encoder):
    settings = TextSettings(encoder=tiny_encoder, fine_tune=[{"name": "x", "epochs": 1}], folds=3)
    dataset = read_dataset(generated_items(24), None, settings)
    train, held_out = dataset.splits[0]

    def predictions():
        return tune_split(dataset, settings.fine_tune[0], 0, settings).predictions

    before = predictions()
    assert np.isfinite(before).all()
    dataset.observed[held_out] += 100
    np.testing.assert_array_equal(predictions(), before)
    dataset.observed[train[0]] += 100
    after = predictions()
    np.testing.assert_array_equal(after[train[0]], before[train[0]])
    assert (after[held_out] != before[held_out]).all()
