import numpy as np
import pytest
from formula_samples import bank_of, pool, rasch

from itemcast import Design
from itemcast.cat.simulator import Simulator
from itemcast.formula.flow import Resolution, run_pass, run_passes
from itemcast.formula.grid import build_grid

FINE = Resolution(1e-4, 1.0, 1e-4, 1.0)


def one_pass(bank, design, expected):
    forecast = np.full((design.length, len(bank)), expected / design.length)
    return run_pass(build_grid(bank, design), forecast, FINE)


def test_items_that_expect_everyone_admit_the_cap_s_share():
    bank = bank_of(a=np.linspace(2, 1, 8), b=np.zeros(8))
    assert one_pass(bank, Design(length=1), 1)[0] == pytest.approx(0.8 ** np.arange(8))


def test_identical_items_share_their_examinees_only_if_ties_are_random():
    bank, in_turn = bank_of(a=np.ones(8), b=np.zeros(8)), 0.8 ** np.arange(8)
    assert one_pass(bank, Design(length=1, ties="bank-order"), 1)[0] == pytest.approx(in_turn)
    assert one_pass(bank, Design(length=1), 1)[0] == pytest.approx([in_turn.mean()] * 8)


def test_a_rasch_bank_is_taken_by_distance_with_equal_distances_shared():
    bank = bank_of(a=np.ones(5), b=[0.0003, -0.5, 0.0001, 0.5, -0.0002])
    last_two = (0.8**3 + 0.8**4) / 2
    selected = one_pass(bank, Design(length=1), 1)[0]
    assert selected == pytest.approx([0.8**2, last_two, 1, last_two, 0.8])


@pytest.mark.parametrize("bank", [pool(), rasch()], ids=["3PL", "Rasch"])
def test_without_a_cap_the_flow_gives_the_simulator_s_exposure(bank):
    design = Design(length=4, max_exposure=1)
    simulated = Simulator(bank, design).run(None, 50_000).exposure_rate
    assert np.sqrt(np.mean((one_pass(bank, design, 1).sum(axis=0) - simulated) ** 2)) < 0.015


@pytest.mark.parametrize("theta", [None, -3, 1])
def test_the_passes_end_with_capacity_for_a_whole_test(theta):
    _, selected = run_passes(build_grid(pool(), Design(theta=theta)), 20)
    assert np.minimum(selected.sum(axis=0), 0.2).sum() == pytest.approx(20, rel=0.02)


def test_a_tiny_cap_is_followed_to_the_last_position():
    _, selected = run_passes(build_grid(pool(2000), Design(length=3, max_exposure=0.005)), 3)
    assert (selected.sum(axis=1) > 1).all()
