import json

import numpy as np
import pytest
from formula_samples import bank_of, formula_of, pool

from itemcast import Design, ItemcastError
from itemcast.formula.stored import Formula


def test_a_formula_survives_saving_and_a_windows_editor(tmp_path):
    formula, path = formula_of("1 / demand"), tmp_path / "formula.json"
    formula.save(path)
    assert Formula.load(path) == formula
    path.write_text(path.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert Formula.load(path) == formula


def test_predictions_are_clamped_to_the_design_s_cap():
    bank = bank_of(a=[1, 1, 1], b=[-5, 0.6, 5])
    k = formula_of("b", "paper").predict(bank, Design(max_exposure=0.3))
    assert k.tolist() == [0.3, 0.6, 1]


def test_a_formula_may_mix_today_s_terminals_with_the_single_pass_s():
    def predicted(expression):
        return formula_of(expression).predict(pool(), Design())

    mixed = predicted("max(1 / load, 1 / demand)")
    assert mixed == pytest.approx(np.maximum(predicted("1 / load"), predicted("1 / demand")))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format_version": 2, "new_key": 1}, "version 2"),
        ({"method": "other"}, "method"),
        ({"expression": "print(demand)"}, "print"),
        ({"expression": "info"}, "info.*load"),
        ({"trained_on": {}}, "trained_on"),
    ],
)
def test_a_wrong_file_is_named_with_the_cause(tmp_path, change, cause):
    path = tmp_path / "mine.json"
    path.write_text(json.dumps({**formula_of("1").model_dump(), **change}))
    with pytest.raises(ItemcastError, match=rf"mine\.json.*{cause}"):
        Formula.load(path)


@pytest.mark.parametrize("content", [None, b"", b"id,k\n1,0.2\n", b"[]", b"\xff\xfe", b"[" * 9999])
def test_other_files_are_refused(tmp_path, content):
    path = tmp_path / "mine.json"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(ItemcastError, match=r"mine\.json"):
        Formula.load(path)
