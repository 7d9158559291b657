import numpy as np
import pandas as pd

from itemcast.reporting.audit_figures import exposure_by_item
from itemcast.reporting.style import embed_figure


def items(exposure):
    b = np.random.default_rng(1).normal(size=len(exposure))
    exposure = np.asarray(exposure)
    return pd.DataFrame({"b": b, "k": 1.0, "exposure": exposure, "used": exposure > 0})


def test_items_are_ranked_and_the_unused_left_out():
    figure = exposure_by_item(items([0.1, 0, 0.3, 0.2]), None, cap=0.25, conditional=False)
    exposure, cap = figure.axes[0].lines
    assert exposure.get_ydata().tolist() == [0.3, 0.2, 0.1, 0]
    assert list(cap.get_ydata()) == [0.25, 0.25]


def test_a_figure_of_36000_used_items_stays_small():
    exposure = np.random.default_rng(2).exponential(0.01, 36_000)
    figure = exposure_by_item(items(exposure), exposure, cap=0.2, conditional=False)
    assert len(embed_figure(figure)) < 250_000
