import numpy as np
import pytest
from formula_samples import bank_of

from itemcast import Design
from itemcast.formula.methods import SINGLE_PASS_TERMINALS
from itemcast.formula.single_pass.terminals import single_pass_terminals


def test_identical_items_are_wanted_in_bank_order():
    terminals = single_pass_terminals(bank_of(a=np.ones(30), b=np.zeros(30)), Design(length=3))
    assert tuple(terminals) == SINGLE_PASS_TERMINALS
    assert (np.diff(terminals["demand"]) <= 1e-6).all()
    assert terminals["demand"][0] == pytest.approx(1 / 0.2)
