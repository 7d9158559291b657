from dataclasses import replace

import numpy as np
import pytest
from made_up import logistic_bank, three_parameter_bank

from itemcast import calibrate, simulate
from itemcast.exposure.audit import by_ability, content_shares, cost_of_cap, stress


@pytest.fixture(scope="module")
def balanced():
    bank = three_parameter_bank(60, area="xy" * 30)
    return calibrate(
        bank, length=5, max_exposure=0.3, content_column="area", content={"x": 80, "y": 20}
    )


def test_stress_equals_a_simulation_of_those_examinees(balanced):
    def highest(**population):
        return simulate(
            balanced.bank, balanced.design, exposure=balanced, examinees=50_000, **population
        ).verdict.highest

    found = stress(balanced)
    for shift, exposure in found.shifted.items():
        assert exposure == pytest.approx(highest(population_mean=shift), abs=0.015)
    assert found.at_worst_ability == pytest.approx(highest(theta=found.worst_ability), abs=0.015)


@pytest.mark.slow
def test_stress_on_the_naep_bank(shared):
    found = stress(calibrate(shared / "banks/naep_math8.csv", scale=1.7))
    assert found.if_mean_moves(0.25) == pytest.approx(0.27, abs=0.015)
    assert found.if_mean_moves(0.5) == pytest.approx(0.34, abs=0.015)
    assert found.at_worst_ability > 0.99


def test_bias_by_ability_has_a_closed_form_for_one_item():
    result = simulate(logistic_bank([1], 0, scale=1), length=1, estimator="ml", examinees=10)
    table = by_ability(result)
    expected = 4 * np.tanh(table.theta / 2) - table.theta
    assert list(table.bias) == pytest.approx(list(expected), abs=0.11)
    assert set(table.mean_length) == set(table.max_exposure) == {1}


def test_other_examinees_running_out_does_not_end_the_audit():
    result = simulate(logistic_bank([1], 0), length=1, exposure=[0.999], examinees=1)
    assert np.isnan(stress(result).at_worst_ability)


def test_content_shares(balanced):
    table = content_shares(balanced)
    assert (list(table.area), list(table["items"])) == (["x", "y"], [30, 30])
    assert list(table.share) == pytest.approx([0.8, 0.2])


def test_a_tighter_cap_costs_precision(balanced):
    table = cost_of_cap(balanced)
    assert table.cap.iloc[0] == 1
    assert 0.3 in list(table.cap)
    assert 4 / 30 < table.cap.iloc[-1] < 0.2
    assert table.rmse.iloc[-1] > table.rmse.iloc[0] + 0.05
    assert table.overlap_rate.is_monotonic_decreasing


def test_the_worst_ability_is_looked_for_where_the_population_is():
    bank = three_parameter_bank(60)
    design = {"length": 4, "population_mean": 7, "prior_mean": 7, "first_estimate": 7}
    moved = simulate(replace(bank, steps=bank.steps + 7), design, exposure=[0.5] * 56 + [1] * 4)
    centred = simulate(bank, length=4, exposure=moved.k)
    found, expected = by_ability(moved), by_ability(centred)
    assert list(found.theta) == list(expected.theta + 7)
    assert list(found.max_exposure) == pytest.approx(list(expected.max_exposure), abs=0.03)
    assert 4 <= stress(moved).worst_ability <= 10
