import numpy as np
import pytest
from formula_samples import bank_of, pool

from itemcast import Design
from itemcast.cat.simulator import Simulator
from itemcast.formula.single_pass.flow import run_flow
from itemcast.formula.single_pass.grid import FlowGrid


def flow_of(bank, design, later=0.0):
    return run_flow(FlowGrid.of(bank, design), design, np.full((design.length, len(bank)), later))


def test_one_position_fills_the_best_items_in_turn():
    bank = bank_of(a=np.linspace(2, 1, 8), b=np.zeros(8))
    reached, seated = flow_of(bank, Design(length=1))
    assert reached[0] == pytest.approx([1, 0.8, 0.6, 0.4, 0.2, 0, 0, 0])
    assert seated == pytest.approx([0.2] * 5 + [0] * 3)


def test_items_that_expect_everyone_admit_the_cap_s_share():
    bank = bank_of(a=np.linspace(2, 1, 8), b=np.zeros(8))
    reached, _ = flow_of(bank, Design(length=1), later=1.0)
    assert reached[0] == pytest.approx(0.8 ** np.arange(8))


@pytest.mark.parametrize("theta", [None, -3, 1])
def test_everyone_gets_a_whole_test_and_no_item_passes_the_cap(theta):
    reached, seated = flow_of(pool(), Design(theta=theta))
    assert seated.sum() == pytest.approx(20, rel=0.01)
    assert seated.max() <= 0.2 + 1e-9
    assert (reached.sum(axis=0) >= seated - 1e-9).all()


def test_without_a_cap_the_flow_gives_the_simulator_s_exposure():
    bank, design = pool(), Design(length=4, max_exposure=1)
    simulated = Simulator(bank, design).run(None, 50_000).exposure_rate
    assert np.sqrt(np.mean((flow_of(bank, design).seated - simulated) ** 2)) < 0.015
