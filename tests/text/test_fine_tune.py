import math

import numpy as np
import pytest
from text_samples import VOCABULARY, item

from itemcast.text.pretrained import find_pretrained
from itemcast.text.settings import FineTuning


@pytest.mark.usefixtures("one_thread")
def test_the_loss_is_the_mean_rmse_of_known_cells_plus_the_cross_entropy():
    import torch

    from itemcast.text.fine_tune import multitask_loss

    scores = torch.zeros(2, 5)
    wanted = torch.tensor([[3.0, math.nan], [4.0, 2.0]])
    regression = (math.sqrt(12.5) + 2) / 2
    assert multitask_loss(scores, wanted, None) == pytest.approx(regression)
    with_exams = multitask_loss(scores, wanted, torch.tensor([0, 2]))
    assert with_exams == pytest.approx(regression + math.log(3))


@pytest.mark.parametrize("exam_task", [False, True])
def test_targets_on_different_scales_are_learnt_together(tiny_encoder, exam_task):
    from itemcast.text.fine_tune import apply_network, train_network

    items = [item(f"{word} ?", ("a", "b"), exam=word[0]) for word in VOCABULARY[:2] * 16]
    targets = np.array([[0.2, 90.0], [0.8, 30.0]] * 16)
    targets[:6, 1] = np.nan
    run = FineTuning(name="x", epochs=25, learning_rate=0.01, exam_task=exam_task)
    encoder = find_pretrained(tiny_encoder)
    network = train_network(run, encoder, items, targets, seed=1)
    predictions = apply_network(network, encoder, items[:2])
    np.testing.assert_allclose(predictions[:, 0], [0.2, 0.8], atol=0.1)
    np.testing.assert_allclose(predictions[:, 1], [90, 30], atol=10)


def test_the_end_of_a_long_stem_is_read(tiny_encoder):
    from itemcast.text.fine_tune import apply_network, train_network

    items = [item("river " * 150 + f"{word} " * 30, ("a", "b")) for word in ("stone", "doctor")]
    encoder = find_pretrained(tiny_encoder)
    run = FineTuning(name="x", epochs=30, learning_rate=0.01)
    network = train_network(run, encoder, items, np.array([[0.0], [1.0]]), seed=1)
    low, high = apply_network(network, encoder, items)[:, 0]
    assert high - low > 0.2
