import numpy as np
import pytest
from made_up import logistic_bank, three_parameter_bank

from itemcast import Design
from itemcast.cat.simulator import Simulator
from itemcast.control.sympson_hetter import Schedule, fit_k


@pytest.mark.slow
@pytest.mark.parametrize("theta, column", [(None, "k_normal"), (3, "k_theta3")])
@pytest.mark.parametrize("start", [None, 0.2])
def test_refined_k_is_the_known_fixed_point(oracle_bank, oracle_k, theta, column, start):
    simulator = Simulator(oracle_bank, Design(theta=theta))
    fit = fit_k(simulator, Schedule(refine_examinees=300_000), start=start)
    assert fit.k == pytest.approx(oracle_k[column].to_numpy(), abs=0.025)


def test_the_papers_protocol_settles_near_the_fixed_point(oracle_bank, oracle_k):
    fit = fit_k(Simulator(oracle_bank, Design(theta=3)))
    assert fit.settled
    assert set(fit.rounds.examinees) == {1000}
    assert fit.rounds.max_exposure.iloc[0] == 1
    assert 0.2 < fit.rounds.max_exposure.iloc[-1] < 0.26
    assert np.sqrt(np.mean((fit.k - oracle_k.k_theta3) ** 2)) < 0.02
    assert fit.k == pytest.approx(np.minimum(1, 0.2 / np.maximum(fit.selection_rate, 1e-9)))


def test_a_one_item_test_has_a_closed_form():
    """The n-th best item is reached by the 1 − (n − 1) · cap whom the others left."""
    simulator = Simulator(
        logistic_bank(np.linspace(2, 1, 6), 0), Design(length=1, max_exposure=0.3)
    )
    fit = fit_k(simulator, Schedule(refine_examinees=500_000))
    assert fit.k == pytest.approx([0.3, 0.3 / 0.7, 0.3 / 0.4, 1, 1, 1], abs=0.01)


def test_each_area_keeps_its_quota_at_one_even_when_the_cap_is_out_of_reach():
    bank = three_parameter_bank(30, area="xxy" * 10)
    design = Design(length=10, content_column="area", content={"x": 0.4, "y": 0.6})
    certain = fit_k(Simulator(bank, design), Schedule(max_rounds=8)).k == 1
    in_y = np.array(bank.labels["area"]) == "y"
    assert certain[~in_y].sum() >= 4
    assert certain[in_y].sum() == 6


def test_a_fit_cut_short_says_so(oracle_bank):
    fit = fit_k(Simulator(oracle_bank, Design()), Schedule(max_rounds=2))
    assert (fit.settled, len(fit.rounds)) == (False, 2)
