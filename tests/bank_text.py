"""Banks written inline, for the readers' tests."""

import csv
import re
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pytest

from itemcast.bank.model import Model
from itemcast.bank.read import read_bank
from itemcast.errors import ItemcastError

EXAMPLES = Path(__file__).parents[1] / "examples"
PUBLISHED = Path(__file__).parent / "formats"
FAULTS = Path(__file__).parent / "faults"

with (PUBLISHED / "INDEX.tsv").open(encoding="utf-8") as index:
    SCALES = {
        row["case"]: float(row["scale"]) if row["scale"] else None
        for row in csv.DictReader(index, delimiter="\t")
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


def bank_from(text, scale=1, **options):
    """Read a bank from text whose rows are separated by " / "."""
    with TemporaryDirectory() as folder:
        path = Path(folder) / "bank.csv"
        path.write_text(text.replace(" / ", "\n"), encoding="utf-8")
        return read_bank(path, scale, **options)


def bank_of(cells, scale=1, header=True, **options):
    return bank_from(pd.DataFrame(cells).to_csv(index=False, header=header), scale, **options)


def refusal(read, *args, **options):
    with pytest.raises(ItemcastError) as caught:
        read(*args, **options)
    return caught.value


def follow(read, *choices):
    """Take these of each error's suggestions in turn, and return what is then read."""
    options = {}
    for choice in choices:
        options |= refusal(read, **options).suggestions[choice]
    return read(**options)


def assert_says(error, expected):
    """`expected` is one of the error's suggestions, or a pattern for a fact that it must name."""
    if isinstance(expected, dict):
        assert expected in error.suggestions
    else:
        assert re.search(expected, str(error))
    assert not re.search(r"\n|--[a-z]", str(error))


def assert_refused(text, expected, **options):
    error = refusal(bank_from, text, **options)
    assert "bank.csv" in str(error)
    assert_says(error, expected)
    return error


def assert_same_items(bank, other, tolerance=1e-6):
    width = min(bank.steps.shape[1], other.steps.shape[1])
    for name in ("models", "top_score", "slope", "c", "d"):
        np.testing.assert_allclose(getattr(bank, name), getattr(other, name), atol=tolerance)
    np.testing.assert_allclose(bank.steps[:, :width], other.steps[:, :width], atol=tolerance)
