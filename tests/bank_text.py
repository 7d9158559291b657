"""Banks written inline, for the readers' tests."""

import re
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pytest

from itemcast.bank.read import read_bank
from itemcast.errors import ItemcastError

EXAMPLES = Path(__file__).parents[1] / "examples"
PUBLISHED = Path(__file__).parent / "formats"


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
