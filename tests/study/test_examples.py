import numpy as np
import pytest
from formula_samples import calibrated, pool

from itemcast import Design
from itemcast.study.examples import MAX_ROWS, example_table
from itemcast.study.results import CalibratedPool


def test_the_paper_learns_from_every_item_alike():
    known = calibrated()
    table = example_table("paper", [known])
    assert list(table) == ["pool", "theta", "id", "cap", "a", "b", "c", "p", "info", "k", "weight"]
    assert table["k"].tolist() == known.k.tolist()
    assert set(table["weight"]) == {1}


def test_thinning_keeps_the_hard_items_and_the_total_weight():
    pools = [calibrated(seed) for seed in (1, 2, 3)]
    whole = example_table("relative", pools, thin=False)
    thinned = example_table("relative", pools)
    assert len(thinned) < len(whole) / 2
    assert thinned["k"].between(0.35, 0.999).sum() == whole["k"].between(0.35, 0.999).sum()
    assert thinned["weight"].sum() == pytest.approx(len(whole), rel=0.12)


def test_many_pools_give_a_bounded_table_that_draws_on_them_all():
    hard_to_predict = [
        CalibratedPool(str(n), pool(2000, n), Design(), np.full(2000, 0.6)) for n in range(3)
    ]
    table = example_table("relative", hard_to_predict)
    assert len(table) <= MAX_ROWS < 6000
    assert table["pool"].value_counts().tolist() == [len(table) // 3] * 3


def test_a_design_that_controls_twice_the_items_gives_each_half_the_weight():
    pools = [CalibratedPool("", pool(), Design(length=n), np.ones(360)) for n in (5, 10)]
    assert example_table("relative", pools, thin=False)["weight"].unique().tolist() == [1, 0.5]
