import numpy as np
import pytest

from itemcast.text.scores import difference_interval, half_width


@pytest.mark.parametrize(("count", "rank"), [(9, 9), (19, 18), (99, 90), (100, 91), (5, 5)])
def test_the_half_width_is_the_conformal_order_statistic(count, rank):
    assert half_width(-np.arange(count, 0.0, -1)) == rank


def test_the_interval_agrees_with_the_delta_method():
    generator = np.random.default_rng(0)
    baseline = generator.normal(size=1000)
    errors = 0.8 * baseline + generator.normal(0, 0.3, 1000)
    first, second = np.sqrt(np.mean(errors**2)), np.sqrt(np.mean(baseline**2))
    margin = 1.96 * np.std(errors**2 / (2 * first) - baseline**2 / (2 * second)) / np.sqrt(1000)
    interval = difference_interval(errors, baseline, np.arange(1000), seed=1)
    assert interval == pytest.approx(first - second + np.array([-margin, margin]), abs=margin / 8)


def test_repeating_every_item_within_its_group_adds_no_confidence():
    errors, baseline = np.random.default_rng(0).normal(size=(2, 50))
    once = difference_interval(errors, baseline, np.arange(50), seed=1)
    thrice = difference_interval(*np.tile([errors, baseline, np.arange(50)], 3), seed=1)
    assert thrice == pytest.approx(once)
