import numpy as np
import pytest
from scipy.stats import binom, binomtest

from itemcast.control.precision import critical_value, exposure_bound


@pytest.mark.parametrize("count", [0, 3, 200, 1000])
def test_bounds_are_wilsons(count):
    expected = binomtest(count, 1000).proportion_ci(0.99, "wilsoncc")
    z = critical_value(0.01, 2)
    bounds = [exposure_bound(np.array(0.5), np.array(count / 1000), 1000, s * z) for s in (-1, 1)]
    assert bounds == pytest.approx([0.5 * expected.low, 0.5 * expected.high])


@pytest.mark.parametrize("rate", [0.005, 0.2, 0.5, 0.9])
def test_the_upper_bound_fails_as_rarely_as_stated(rate):
    examinees, risk = 400_000, 0.025 / 360
    counts = np.arange(examinees + 1)
    upper = exposure_bound(np.array(1.0), counts / examinees, examinees, critical_value(risk, 1))
    assert binom.pmf(counts[upper < rate], examinees, rate).sum() < 1.07 * risk
