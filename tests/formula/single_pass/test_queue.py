import numpy as np
from formula_samples import bank_of, pool

from itemcast import Design
from itemcast.formula.single_pass.grid import FlowGrid
from itemcast.formula.single_pass.queue import forecast


def forecast_for(bank, **settings):
    design = Design(**settings)
    return forecast(bank, design, FlowGrid.of(bank, design))


def test_forecasts_are_chances_and_nobody_comes_after_the_last_position():
    later, ever = forecast_for(pool())
    assert later.shape == (20, 360)
    assert 0 <= later.min() <= later.max() <= 1
    assert 0 <= ever.min() <= ever.max() <= 1
    assert not later[-1].any()


def test_able_examinees_want_middling_items_early_and_hard_ones_late():
    b = np.linspace(-3, 3, 241)
    later, ever = forecast_for(bank_of(a=np.full(241, 1.2), b=b), theta=2.5, length=10)
    easy, middling, hard = np.searchsorted(b, [-2, 0, 2])
    assert ever[easy] < 0.05
    assert ever[middling] > 0.9
    assert later[5, middling] < 0.05
    assert later[5, hard] > 0.3
