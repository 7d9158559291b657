import numpy as np
import pandas as pd
import pytest
from formula_samples import bank_of, pool
from hypothesis import given
from hypothesis import strategies as st

from itemcast import Design, read_bank
from itemcast.formula.methods import TERMINALS
from itemcast.formula.terminals import compute_terminals

items = st.tuples(st.floats(0.01, 50), st.floats(-30, 30), st.floats(0, 0.9))
designs = st.builds(
    Design,
    length=st.integers(1, 40),
    max_exposure=st.sampled_from([0.005, 0.2, 1.0]),
    theta=st.none() | st.floats(-20, 20),
    first_estimate=st.floats(-20, 20),
    prior_sd=st.sampled_from([0.05, 1.0, 10.0]),
)


def test_the_paper_s_terminals_follow_its_equation_1_on_either_scale():
    p = 0.2 + 0.8 / (1 + np.exp(-1.7 * 1.5 * (1 - 0.5)))
    info = (1.7 * 1.5) ** 2 * (1 - p) / p * ((p - 0.2) / 0.8) ** 2
    for scale in (1.7, 1.0):
        bank = read_bank(pd.DataFrame({"a": [1.5 * 1.7 / scale], "b": [0.5], "c": [0.2]}), scale)
        terminals = compute_terminals("paper", bank, Design(theta=1))
        assert np.ravel(list(terminals.values())) == pytest.approx([1.5, 0.5, 0.2, p, info])


@pytest.mark.parametrize(("theta", "column"), [(None, "k_normal"), (3, "k_theta3")])
def test_load_is_close_to_one_over_k(oracles, theta, column):
    bank = read_bank(oracles / "bank.csv", 1.7)
    load = compute_terminals("relative", bank, Design(theta=theta))["load"]
    error = np.minimum(1 / load, 1) - pd.read_csv(oracles / "bank.csv")[column]
    assert np.sqrt(np.mean(error**2)) < 0.02


def test_relative_terminals_ignore_the_seed_and_the_bank_s_order():
    bank, shuffle = pool(), np.random.default_rng(0).permutation(360)
    terminals = compute_terminals("relative", bank, Design(seed=1))
    shuffled = compute_terminals("relative", bank.take(shuffle), Design(seed=2))
    for name, values in terminals.items():
        assert shuffled[name] == pytest.approx(values[shuffle], abs=1e-4)


def test_the_parts_of_the_load_and_the_slope_are_as_described():
    bank = bank_of(a=[4, 1, 0.5, 0.5], b=np.zeros(4))
    terminals = compute_terminals("relative", bank, Design(length=1, max_exposure=0.5))
    assert terminals["slope"] == pytest.approx([4, 1, 0.5, 0.5])
    assert [terminals[name][0] for name in ("load", "opening", "ending")] == pytest.approx(
        [2, 0.25 * 2, 0.05 * 2]
    )


@given(st.lists(items, min_size=1, max_size=30), designs, st.sampled_from(list(TERMINALS)))
def test_terminals_are_finite_for_any_bank_and_design(parameters, design, method):
    a, b, c = zip(*parameters, strict=True)
    terminals = compute_terminals(method, bank_of(a=a, b=b, c=c), design)
    assert list(terminals) == list(TERMINALS[method])
    assert np.isfinite(list(terminals.values())).all()
