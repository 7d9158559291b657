from functools import partial

import numpy as np
import pandas as pd
import pytest
from formula_samples import calibrated, formula_of, pool

import itemcast
from itemcast.cat.simulator import Simulator
from itemcast.formula.stored import Formula, shipped_formula


@pytest.mark.slow
def test_k_holds_the_cap_even_when_the_formula_is_useless():
    sample = calibrated()
    result = itemcast.predict(sample.bank, sample.design, formula=formula_of("1"))
    assert list(result.items)[:5] == ["id", "k", "k_formula", "selection_rate", "exposure_rate"]
    assert set(result.items["k_formula"]) == {1}
    assert result.verdict.holds
    audit = itemcast.simulate(sample.bank, sample.design, exposure=result.items, seed=99)
    assert 0.19 < audit.tally.max_exposure <= 0.2


def test_formula_only_simulates_nothing_and_has_no_k(monkeypatch):
    monkeypatch.delattr(Simulator, "__init__")
    prediction = itemcast.predict(pool(), formula_only=True)
    assert list(prediction.items) == ["id", "k_formula"]
    assert not hasattr(prediction, "k")
    assert (prediction.k_formula.min(), prediction.k_formula.max()) == pytest.approx(
        (0.2, 1), abs=0.02
    )


def test_only_formula_only_refuses_a_design_outside_the_range():
    with pytest.raises(itemcast.ItemcastError) as caught:
        itemcast.predict(pool(), length=5, formula_only=True)
    assert caught.value.settings[:2] == ("length", "formula_only")
    result = itemcast.predict(pool(), length=5)
    assert result.verdict.holds
    assert "`length`" in result.notes[-1]


def test_formula_only_refuses_a_new_setting_unless_it_is_at_its_default():
    stored = shipped_formula().model_dump()
    del stored["trained_on"]["settings"]["max_step"]
    older = {"formula": Formula.model_validate(stored), "formula_only": True}
    usual = itemcast.predict(pool(), formula_only=True).k_formula
    assert (itemcast.predict(pool(), max_step=None, **older).k_formula == usual).all()
    with pytest.raises(itemcast.ItemcastError) as caught:
        itemcast.predict(pool(), max_step=1, **older)
    assert caught.value.settings[0] == "max_step"


def test_a_single_pass_formula_refuses_random_ties_among_many_identical_items():
    def in_copies(count):
        items = pool(360 // count)
        table = pd.DataFrame({"a": items.a, "b": items.b, "c": items.c})
        table = pd.concat([table] * count, ignore_index=True).rename_axis("id").reset_index()
        return itemcast.read_bank(table, 1.7)

    old = shipped_formula().model_dump() | {"expression": "1 / demand"}
    predict = partial(itemcast.predict, formula=Formula(**old), formula_only=True)
    with pytest.raises(itemcast.ItemcastError) as caught:
        predict(in_copies(20))
    assert caught.value.settings[0] == "ties"
    assert predict(in_copies(20), ties="bank-order").k_formula.min() < 1
    assert predict(in_copies(2)).k_formula.min() < 1


def test_a_graded_bank_with_content_areas_is_calibrated():
    b = np.linspace(-2, 2, 60)
    bank = pd.DataFrame(
        {"model": "graded", "a": 1.2, "b1": b - 0.5, "b2": b + 0.5, "area": ["x", "y"] * 30}
    )
    content = {"content_column": "area", "content": {"x": 50, "y": 50}}
    result = itemcast.predict(bank, scale=1, length=4, **content)
    assert result.verdict.holds
    assert result.items["k_formula"].between(0.2, 1).all()


def test_a_cap_that_can_t_be_held_is_calibrate_s_error():
    with pytest.raises(itemcast.CapError):
        itemcast.predict(pool(12), length=4)
