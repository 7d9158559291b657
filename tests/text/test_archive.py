import io
import zipfile

import numpy as np
import pytest

from itemcast.errors import ItemcastError
from itemcast.text.archive import archive_bytes, load_archive, save_archive
from itemcast.text.models.heads import Layers
from itemcast.text.models.predictor import Predictor

MODEL = Predictor(np.zeros(2), np.eye(2), np.zeros(2), Layers.linear(np.array([2.0, 3.0]), 1.0))


def saved_with(tmp_path, member, change):
    path = tmp_path / "model"
    with (
        zipfile.ZipFile(io.BytesIO(archive_bytes(MODEL))) as old,
        zipfile.ZipFile(path, "w") as new,
    ):
        for name in old.namelist():
            new.writestr(name, change(old.read(name)) if name == member else old.read(name))
    return path


def test_a_saved_model_predicts_the_same_and_has_no_date(tmp_path):
    save_archive(MODEL, tmp_path / "model")
    loaded = load_archive(tmp_path / "model", Predictor, [Layers])
    assert loaded(np.array([[10.0, 100.0]])) == [321.0]
    with zipfile.ZipFile(tmp_path / "model") as archive:
        assert {member.date_time[0] for member in archive.infolist()} == {1980}


def test_another_format_version_is_refused(tmp_path):
    path = saved_with(tmp_path, "model.json", lambda text: text.replace(b'ion": 1', b'ion": 2'))
    with pytest.raises(ItemcastError, match="format version 2"):
        load_archive(path, Predictor, [Layers])


def test_a_class_that_was_not_listed_is_never_built(tmp_path):
    save_archive(MODEL, tmp_path / "model")
    with pytest.raises(ItemcastError, match="is not a model"):
        load_archive(tmp_path / "model", Predictor, [])


def test_a_pickled_array_is_refused(tmp_path):
    pickled = io.BytesIO()
    np.save(pickled, np.array([{"an": "object"}]), allow_pickle=True)
    with pytest.raises(ItemcastError, match="is not a model"):
        load_archive(
            saved_with(tmp_path, "0.npy", lambda _: pickled.getvalue()), Predictor, [Layers]
        )


@pytest.mark.parametrize("content", [b"", b"id,stem\n", archive_bytes(MODEL)[:-40]], ids=len)
def test_other_files_get_a_message(tmp_path, content):
    (tmp_path / "model").write_bytes(content)
    with pytest.raises(ItemcastError, match="is not a model"):
        load_archive(tmp_path / "model", Predictor, [Layers])


def test_a_flipped_bit_in_the_zips_index_is_harmless_or_gets_a_message(tmp_path):
    whole = archive_bytes(MODEL)
    index = whole.index(b"PK\x01\x02")
    for place in [*range(index, index + 56), *range(len(whole) - 22, len(whole))]:
        for bit in range(8):
            damaged = bytearray(whole)
            damaged[place] ^= 1 << bit
            (tmp_path / "model").write_bytes(damaged)
            try:
                outcome = load_archive(tmp_path / "model", Predictor, [Layers])(np.ones((1, 2)))
            except ItemcastError as error:
                assert "is damaged" in str(error)
            else:
                assert outcome == [6.0]
