"""An id is the same id in any encoding, and with any spaces around it."""

import sys
import unicodedata
from pathlib import Path

import pandas as pd
import pytest
from refusals import refused

import itemcast
from itemcast import ItemcastError, read_bank
from itemcast.design.open_bank import load_test
from itemcast.spaces import trimmed

FAULTS = Path(__file__).parents[1] / "faults"
BANK = pd.DataFrame({"id": list("uvwx"), "a": [1.0, 1.1, 1.2, 1.3], "b": [-1, 0, 1, 0.5]})
SPACES = ["\t", "\xa0", "\u2009", "\u3000", "\u200b", "\u200e ", "\u2060", "\ufeff"]


def test_every_space_that_unicode_has_is_trimmed():
    letters = map(chr, range(sys.maxunicode // 16))
    spaces = "".join(letter for letter in letters if unicodedata.category(letter)[0] == "Z")
    assert trimmed(f"{spaces}a b{spaces}") == "a b"


@pytest.mark.parametrize("space", SPACES)
def test_spaces_make_no_other_id(space, tmp_path):
    u, v, w, x = (f"{space}{name}{space}" for name in "uvwx")
    BANK.assign(id=[u, v, w, x]).to_csv(tmp_path / "bank.csv", index=False)
    for source in (tmp_path / "bank.csv", BANK.assign(id=[u, v, w, x]), BANK):
        assert read_bank(source, 1, exclude=u, pool=[v, w]).ids == ("v", "w")
    for enemies in ([[v, w]], pd.DataFrame({"items": [f"{v},{w}"]})):
        bank, design = load_test(BANK, None, {"scale": 1, "exclude": [u], "enemies": enemies})
        assert (bank.ids, design.enemies) == (("v", "w", "x"), (("v", "w"),))


@pytest.mark.slow
def test_spaces_hide_no_item_that_an_examinee_must_not_get():
    engine = itemcast.Engine(BANK, scale=1, length=1, max_exposure=1)
    assert engine.start(exclude=["u\xa0", "\u200bv", "w\u3000"]).next_item() == "x"


@pytest.mark.parametrize(("name", "first"), [("big5", "數學0"), ("cp1251", "Задача0")])
def test_the_first_encoding_offered_gives_the_right_ids(name, first):
    with pytest.raises(ItemcastError) as caught:
        read_bank(FAULTS / f"bank-{name}.csv", 1)
    assert read_bank(FAULTS / f"bank-{name}.csv", 1, **caught.value.suggestions[0]).ids[0] == first


@pytest.fixture
def files(tmp_path):
    ids = pd.read_csv(FAULTS / "bank-big5.csv", encoding="big5")["id"]
    texts = {
        "exclude": "數學0\n",
        "enemies": "語文1,數學2\n",
        "attributes": "id,area\n" + "".join(f"{item},代數\n" for item in ids),
    }
    for name, text in texts.items():
        (tmp_path / f"{name}.csv").write_text(text, encoding="big5")
    return {name: tmp_path / f"{name}.csv" for name in texts}


def test_the_encoding_applies_to_every_file(files):
    for name, file in files.items():
        with refused("encoding"):
            load_test(BANK, None, {"scale": 1, name: file})
    settings = {"scale": 1, "encoding": "big5", **files}
    bank, design = load_test(FAULTS / "bank-big5.csv", None, settings)
    assert (bank.retired, design.enemies) == ({"數學0"}, (("語文1", "數學2"),))
    assert set(bank.labels["area"]) == {"代數"}


@pytest.mark.slow
def test_a_k_file_records_the_encoding(files, tmp_path):
    bank, k, log = FAULTS / "bank-big5.csv", tmp_path / "k.csv", tmp_path / "log.csv"
    test = {"scale": 1, "length": 2, "max_exposure": 1, "examinees": 1000}
    made = itemcast.simulate(bank, encoding="big5", **test, **files)
    itemcast.write_table(made.items, k)
    assert itemcast.simulate(bank, exposure=k, examinees=1000).bank.ids[0] == "語文1"
    log.write_text("examinee,id\n王,語文1\n李,數學2\n", encoding="big5")
    assert itemcast.monitor(bank, exposure=k, log=log).examinees == 2
