"""Every file in tests/formats opens as it is, or with what its error suggests."""

import csv
from functools import partial

import numpy as np
import pandas as pd
import pytest
from bank_text import PUBLISHED, assert_says, follow, refusal
from hypothesis import given, settings
from hypothesis import strategies as st

from itemcast.bank.model import Model
from itemcast.bank.read import read_bank
from itemcast.errors import ItemcastError

with (PUBLISHED / "INDEX.tsv").open(encoding="utf-8") as index:
    SCALES = {
        row["case"]: float(row["scale"]) if row["scale"] else None
        for row in csv.DictReader(index, delimiter="\t")
    }

NEED_A_FLAG = {
    *("enem-latin1.csv", "enem-utf8.csv", "chance-level.csv", "guess-rate.csv"),
    *("naep-offsets.csv", "timss.xlsx", "timss-renamed.csv", "pisa-2012.csv"),
    *("firestar-headerless.csv", "catsim-headerless.csv", "classical-and-irt.csv"),
}
REFUSED = {
    "mirt-5pl.csv": "5PL model",
    "mirt-ideal.csv": "ideal point",
    "irtq-normal-metric.csv": {"scale": 1.7},
    "negative-slopes.csv": "item X2.*a1 is -0.4",
    "scale-column.csv": {"scale": 1},
    "abilities-counts.csv": "no column b",
}
EXCEL = {"id": ["Q1", "Q2"], "a": [1.2 * 1.7, 0.8 * 1.7], "b": [0.5, -1], "c": [0.2, 0.1]}
THREE = {"id": ["M001", "M002", "M003"], "a": [1.4416, 1.564, 1.9839], "b": [-1.543, -1.335, 2.865]}
WITHOUT_A_FILE = {
    "excel-cp1252.csv": EXCEL,
    "excel-unicode.txt": EXCEL,
    "classical-and-irt.csv": THREE,
    "flexmirt-group-prm.txt": {**THREE, "c": [0.068, 0.095, 0.047]},
    "smarter-balanced.csv": {
        "id": ["K1", "K3"],
        "model": ["3PL", "GPC"],
        "a": [0.8 * 1.7, 0.6 * 1.7],
        "b1": [-0.63, 0.4],
        "b2": [np.nan, 1.3],
    },
}


def expected_items(name):
    if name in WITHOUT_A_FILE:
        return pd.DataFrame(WITHOUT_A_FILE[name])
    if name == "rasch-ties.csv":
        return pd.read_csv(PUBLISHED / name).assign(a=1)
    return pd.read_csv((PUBLISHED / name).with_suffix(".expected.csv"), dtype={"id": str})


def assert_holds(bank, expected):
    names = ["model", "b", "c", "d", "b1", "b2", "b3", "b4"]
    table = expected.reindex(columns=names)
    steps = table[names[4:]].assign(b1=table["b1"].fillna(table["b"])).dropna(axis=1, how="all")
    models = {"graded": Model.GRADED, "GPC": Model.PARTIAL_CREDIT}
    assert bank.ids == tuple(expected["id"])
    assert bank.models.tolist() == [models.get(name, Model.LOGISTIC) for name in table["model"]]
    np.testing.assert_allclose(bank.steps, steps, atol=1e-6)
    np.testing.assert_allclose(
        [bank.slope, bank.c, bank.d],
        [expected["a"], table["c"].fillna(0), table["d"].fillna(1)],
        atol=1e-6,
    )


@pytest.mark.parametrize("name", sorted(SCALES.keys() - REFUSED.keys()))
def test_a_published_shape_gives_its_parameters(name):
    read = partial(read_bank, PUBLISHED / name, SCALES[name])
    assert_holds(follow(read, 0) if name in NEED_A_FLAG else read(), expected_items(name))


@pytest.mark.parametrize(("name", "message"), REFUSED.items())
def test_what_cannot_be_read_is_refused_by_name(name, message):
    assert_says(refusal(read_bank, PUBLISHED / name, SCALES[name]), message)


def test_irtq_s_table_opens_on_the_scale_given():
    name = "irtq-normal-metric.csv"
    assert_holds(read_bank(PUBLISHED / name, 1.7), expected_items(name))


def test_a_column_d_gives_the_scale():
    assert_holds(read_bank(PUBLISHED / "dire-D.csv"), expected_items("dire-D.csv"))


def test_items_with_impossible_slopes_are_skipped_and_listed():
    bank = follow(partial(read_bank, PUBLISHED / "negative-slopes.csv"), 0)
    assert (bank.ids, bank.b) == (("X1",), pytest.approx([-0.5]))
    assert bank.notes[0].endswith("X2, X3, X4.")


def test_a_bank_records_how_it_was_read():
    bank = read_bank(PUBLISHED / "enem-latin1.csv", skip_unusable=True)
    roles = {"CO_ITEM": "id", "NU_PARAM_A": "a", "NU_PARAM_B": "b", "NU_PARAM_C": "c"}
    assert bank.columns_read == roles
    assert len(bank.columns_ignored) == 7
    assert "TX_COR" in bank.columns_ignored
    merged, skipped = bank.notes
    assert "6 rows" in merged
    assert bank.retired
    assert all(item in skipped for item in bank.retired)


@pytest.mark.slow
@settings(max_examples=300)
@given(
    name=st.sampled_from(sorted(SCALES.keys() - {"timss.xlsx", "rasch-ties.csv"})), data=st.data()
)
def test_a_damaged_file_gives_a_bank_or_a_message(tmp_path_factory, name, data):
    content = (PUBLISHED / name).read_bytes()
    start = data.draw(st.integers(0, len(content)))
    filling = data.draw(st.text(',;\t\n" -.019eab', max_size=4)).encode()
    path = tmp_path_factory.getbasetemp() / "damaged"
    path.write_bytes(content[:start] + filling + content[start + data.draw(st.integers(0, 20)) :])
    offsets = data.draw(st.sampled_from([None, "minus"]))
    try:
        bank = read_bank(path, SCALES[name], offsets=offsets, skip_unusable=True)
    except ItemcastError as error:
        assert "damaged" in str(error)
    else:
        assert np.isfinite([bank.a, bank.b, bank.c, bank.d]).all()
