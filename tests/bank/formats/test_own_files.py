"""IRTPRO, BILOG-MG, PARSCALE and Winsteps, beyond their files in tests/formats."""

import numpy as np
import pytest
from bank_text import PUBLISHED, assert_refused, bank_from

from itemcast.bank.model import Model

WINSTEPS = """ITEM  A made-up run
;ENTRY MEASURE ST COUNT SCORE MODLSE DISCRM LOWER UPPER G M R NAME
     1   -.63  1 200.0 120.0   .16  1.21  .10  .95 1 R . Add two
;    2   5.41 -1 200.0    .0  1.83   .80  .00 1.00 1 R . Prove it
;    3    .00 -3    .0    .0   .00  1.00  .00 1.00 1 R . Deleted"""


def parscale(code, *blocks):
    """Each block is its items' (name, slope, location), and its category parameters."""
    size = sum(len(items) for items, _ in blocks)
    lines = ["Title", "", f"RUN     {len(blocks):5}{size:5}{code:5}    0    1", "    1", "GROUP 01"]
    for items, categories in blocks:
        for name, a, b in items:
            numbers = "".join(f"{number:10.5f}" for number in (a, 0.1, b, 0.1, 0, 0))
            lines.append(f"BLOCK   {len(categories):5}{name}{numbers}")
        lines += ["".join(f"{d:10.5f}" for d in categories), "   0.05000" * len(categories)]
    return "\n".join(lines)


@pytest.mark.parametrize(
    ("code", "categories", "model"),
    [(3, [0.5, -0.5, 0], Model.GRADED), (7, [0, 0.5, -0.5], Model.PARTIAL_CREDIT)],
)
def test_parscale_s_items_share_their_block_s_categories(code, categories, model):
    scale = [("0001", 1.2, 1), ("0002", 0.8, -1)]
    bank = bank_from(parscale(code, (scale, categories), ([("0003", 1, 2)], [0, 0])))
    assert bank.models.tolist() == [model, model, Model.LOGISTIC]
    np.testing.assert_array_equal(bank.steps, [[0.5, 1.5], [-1.5, -0.5], [2, np.nan]])


def test_irtpro_s_polytomous_items_and_group():
    rows = ["x 1 2 3 2 1 -3 -0.5 1.5", "y 1 3 3 0 2 0 -1 0.5 0.5 0 0.25 -0.25", "G 1 0 0.5 4"]
    bank = bank_from("\n".join(rows).replace(" ", "\t"), None)
    assert bank.models.tolist() == [Model.GRADED, Model.PARTIAL_CREDIT]
    assert (bank.steps.tolist(), bank.population) == ([[-0.5, 1.5], [0.25, 0.75]], (0.5, 2))


def test_winsteps_diagnostics_are_no_parameters_and_deleted_items_no_items():
    assert assert_refused(WINSTEPS, {"skip_unusable": True}).items == ("Deleted",)
    bank = bank_from(WINSTEPS, None, skip_unusable=True)
    assert (bank.ids, bank.b.tolist()) == (("Add two", "Prove it"), [-0.63, 5.41])
    assert (set(bank.a), set(bank.c), set(bank.d)) == ({1}, {0}, {1})


def test_thresholds_added_to_a_winsteps_file_are_read():
    text = "ENTRY,MEASURE,COUNT,SCORE,tau1,tau2 / 1,0.5,200,310,-1,1"
    assert bank_from(text, offsets="plus").steps.tolist() == [[-0.5, 1.5]]


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("bilog.PAR", "K2      TEST", "K2      READ", "several subtests"),
        ("bilog.PAR", "   2.05000   0.10000", "", "item K3.*whole"),
        ("bilog.PAR", "   2.05000", "", "item K3.*whole"),
        ("bilog.PAR", "   2.05000", "2", "line 7"),
        ("parscale.PAR", "8    3", "8    1", "PARSCALE's model 1"),
        ("parscale.PAR", "8    3", "9    3", "8 of its 9 items"),
        ("parscale.PAR", "BLOCK       20005", "GROUP 02\nBLOCK       20005", "several groups"),
        ("irtpro-prm.txt", "K1\t1", "K1\t2", "2 factors"),
        ("irtpro-prm.txt", "1.4\t0.7", "1.4\t-0.7", "not −intercept / a"),
        ("winsteps-ifile.txt", "120.0", "320.0", "rating scale or partial credit"),
    ],
)
def test_other_models_and_broken_files_are_refused(name, old, new, message):
    assert_refused((PUBLISHED / name).read_text().replace(old, new), message)
