import numpy as np
import pandas as pd
import pytest
from bank_text import EXAMPLES, bank_of, refusal

from itemcast.bank.read import read_bank
from itemcast.bank.reliability import reliability
from itemcast.design.open_bank import load_test

FAR = pd.DataFrame({"b": np.linspace(7, 9, 30)})


@pytest.mark.parametrize(
    ("cells", "model", "information"),
    [
        ({"a": 2, "b": 0}, None, 1),
        ({"a": 2, "b": 0, "c": 0.2}, None, 4 * (0.4 / 0.6) * 0.25),
        ({"a": 2, "b1": 0, "b2": 0.0001}, "GPC", 4 * 2 / 3),
        ({"a": 1, "b1": -np.log(3), "b2": np.log(3)}, "graded", 2 * (3 / 16) ** 2 / 0.25),
    ],
)
def test_a_narrow_population_has_the_closed_form(cells, model, information):
    bank = bank_of({"id": range(40), **cells}, model=model, columns="repeats=keep")
    signal = 0.01**2 * 40 * information
    assert reliability(bank, 0, 0.01) == pytest.approx(signal / (signal + 1), rel=0.01)


def test_a_bank_that_misses_its_population_is_asked_about():
    error = refusal(load_test, FAR, None, {"scale": 1})
    assert error.suggestions == [{"columns": {"reliability": "low"}}]
    for bank in (FAR, read_bank(FAR, 1)):
        for answer in (error.suggestions[0], {"population_mean": 8}, {"theta": 0}):
            assert len(load_test(bank, {"scale": 1}, answer)[0]) == 30


def test_slopes_per_scale_score_point_are_asked_about():
    bank = pd.read_csv(EXAMPLES / "bank.csv").assign(a=lambda items: items["a"] / 100)
    assert "population_sd" in refusal(load_test, bank, None, {"scale": 1.7}).settings


def test_few_items_are_no_fault():
    assert len(load_test(pd.DataFrame({"b": [2]}), {"scale": 1}, {"length": 1})[0]) == 1
