import numpy as np
import pytest

from itemcast.errors import ItemcastError
from itemcast.text.cache import cached_vectors


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("ITEMCAST_TEXT_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def codes(texts):
    return [np.full(8, ord(text[0]) / 7) for text in texts]


def test_each_text_is_computed_once_for_each_recipe():
    asked = []

    def compute(texts):
        asked.append(texts)
        return codes(texts)

    cached_vectors("one", ["a", "b", "a"], compute)
    vectors = cached_vectors("one", ["c", "b", "a"], compute)
    cached_vectors("two", ["a"], compute)
    assert asked == [["a", "b"], ["c"], ["a"]]
    np.testing.assert_allclose(vectors, codes("cba"))


def test_the_cache_shows_neither_text_nor_vectors_and_is_private(folder):
    vector = cached_vectors("one", ["a secret stem"], codes)[0]
    (file,) = folder.iterdir()
    assert b"secret" not in file.read_bytes()
    assert vector[:2].tobytes() not in file.read_bytes()
    assert (folder.stat().st_mode | file.stat().st_mode) & 0o077 == 0


def test_a_damaged_cache_gets_a_message(folder):
    folder.mkdir()
    (folder / "vectors.sqlite").write_text("not a database" * 20)
    with pytest.raises(ItemcastError, match="Delete it"):
        cached_vectors("one", ["a"], codes)
