"""What a k file says of its bank: the models' names, and that the bank was once accepted."""

import pandas as pd
import pytest
from bank_text import FAULTS, bank_from, refusal

from itemcast.bank.checksums import bank_checksum
from itemcast.bank.model import describe_items
from itemcast.bank.read import read_bank
from itemcast.kfile.restore import restore_test
from itemcast.kfile.table import KTable, parameter_columns

MADE_BY_0_2_0 = sorted((FAULTS / "k-0.2.0").iterdir())
NAMED = "id,model,a,b,c,b1,b2 / u,1PL,,0.5,,, / v,PC,,,,-1,1 / w,3PL,1.2,0,0,, / x,Rasch,,1,,,"


@pytest.mark.parametrize("path", MADE_BY_0_2_0, ids=lambda path: path.stem)
def test_a_bank_that_is_now_refused_opens_under_its_k_file(path):
    (source,), k = FAULTS.glob(f"{path.stem}.*"), pd.read_csv(path)
    bank = restore_test(source, None, {}, path).bank
    assert list(bank.ids) == k["id"].tolist()
    assert bank.steps[:, 0] == pytest.approx(k["b1" if "b1" in k else "b"].tolist())
    refusal(restore_test, source, None, {}, k.assign(a=k["a"] + 0.1))
    refusal(restore_test, source, None, {"scale": 1}, k[["id", "k"]])


def test_a_k_file_of_0_1_0_vouches_for_its_bank():
    folder = FAULTS.with_name("released") / "0.1.0"
    bank = pd.read_csv(folder / "bank.csv")
    bank["b_new"] = bank["b"] + 0.3
    refusal(read_bank, bank, 1.7)
    assert restore_test(bank, None, {}, folder / "k.csv").bank.b[0] == -1.543


def test_models_are_printed_and_stored_as_the_file_names_them():
    bank = bank_from(NAMED)
    stored = parameter_columns(bank).assign(id=bank.ids, k=1)
    assert stored["model"].tolist() == ["1PL", "PC", "3PL", "Rasch"]
    assert describe_items(bank).startswith("1 1PL, 1 PC, 1 3PL, 1 Rasch")
    as_0_2_0_named_them = stored.assign(model=["2PL", "GPC", "2PL", "2PL"])
    for table in (stored, as_0_2_0_named_them):
        assert KTable(table).changed(bank) == []
        assert bank_checksum(read_bank(table, 1)) == bank_checksum(bank)


def test_a_name_that_was_overruled_is_not_stored():
    bank = read_bank(FAULTS / "catquiz-rasch.csv", 1, columns="slopes=given")
    assert set(parameter_columns(bank)["model"]) == {"2PL"}
