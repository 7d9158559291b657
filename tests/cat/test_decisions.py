import numpy as np

from itemcast.cat import decisions
from itemcast.cat.outcomes import Outcomes


def sitting(abilities, estimates):
    return Outcomes(np.array(abilities), np.array(estimates), None, None, None, None)


def test_decisions_at_two_cuts():
    cuts, abilities = (0.0, 1.0), [-1, -1, 0, 0.5, 2, 2]
    first = sitting(abilities, [-0.1, 0, 0.9, -0.2, 1, 0.5])
    second = sitting(abilities, [-3, 1, 0, -0.1, 0.99, 0.1])
    assert decisions.levels(first.estimates, cuts).tolist() == [0, 1, 1, 0, 2, 1]
    assert decisions.passed(first, cuts).tolist() == [0, 1, 1, 0, 1, 1]
    assert decisions.accurate(first, cuts).tolist() == [1, 0, 1, 0, 1, 0]
    assert decisions.falsely_passed(first, cuts).tolist() == [0, 1, 0, 0, 0, 0]
    assert decisions.falsely_failed(first, cuts).tolist() == [0, 0, 0, 1, 0, 1]
    assert decisions.consistent(first, second, cuts).tolist() == [1, 0, 1, 1, 0, 1]


def test_the_table_counts_what_the_indicators_say():
    cuts, (abilities, estimates) = (0.0, 1.0), np.random.default_rng(0).normal(size=(2, 200))
    outcomes, table = (
        sitting(abilities, estimates),
        decisions.LevelTable.of(abilities, estimates, cuts),
    )
    assert table.agreement == decisions.accurate(outcomes, cuts).mean()
    assert table.second_higher == decisions.falsely_passed(outcomes, cuts).mean()
    assert table.second_lower == decisions.falsely_failed(outcomes, cuts).mean()
    assert table.reaching_a_cut == ((abilities >= 0).mean(), (estimates >= 0).mean())
