import pytest

from itemcast.errors import ItemcastError
from itemcast.study.preparation import provide_conda


def test_a_cache_that_cannot_be_made_names_the_way_out(monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    monkeypatch.setenv("ITEMCAST_CACHE", str(tmp_path / "file" / "cache"))
    with pytest.raises(ItemcastError, match="set ITEMCAST_CACHE"):
        provide_conda()
