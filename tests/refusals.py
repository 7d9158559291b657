"""Asserting on what an error holds, and not on its sentences."""

from contextlib import contextmanager

import pytest

from itemcast import ItemcastError


@contextmanager
def refused(*settings, items=None, naming=()):
    """The error names these settings, is about these items, and quotes these parts of the input."""
    with pytest.raises(ItemcastError) as caught:
        yield
    error = caught.value
    assert set(settings) <= set(error.settings), error
    assert items is None or list(error.items) == list(items), error
    for fact in [naming] if isinstance(naming, str) else naming:
        assert fact in str(error)
