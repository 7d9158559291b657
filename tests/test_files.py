import pytest

from itemcast import files
from itemcast.errors import ItemcastError
from itemcast.files import read_bytes, refuse_overwriting, write_atomically, write_together


def test_writes_utf8_into_new_folders_and_leaves_no_draft(tmp_path):
    path = tmp_path / "new" / "k.csv"
    write_atomically(path, "θ\n")
    assert path.read_bytes() == b"\xce\xb8\n"
    assert list(path.parent.iterdir()) == [path]


def test_one_failed_file_leaves_all_the_old_ones(tmp_path):
    old = tmp_path / "k.csv"
    old.write_text("old")
    with pytest.raises(ItemcastError, match="can't write"):
        write_together({old: "new", old / "page.html": "page"})
    assert old.read_text() == "old"
    assert list(tmp_path.iterdir()) == [old]


def test_a_private_file_stays_private_and_a_link_stays_a_link(tmp_path):
    target, link = tmp_path / "k.csv", tmp_path / "latest.csv"
    target.touch(mode=0o600)
    link.symlink_to(target)
    write_atomically(link, "new")
    assert link.is_symlink()
    assert target.read_text() == "new"
    assert target.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("alias", ["bank.csv", "sub/../bank.csv", "soft.csv", "hard.csv"])
def test_an_input_is_refused_as_an_output_under_any_name(tmp_path, alias):
    bank = tmp_path / "bank.csv"
    bank.touch()
    (tmp_path / "sub").mkdir()
    (tmp_path / "soft.csv").symlink_to(bank)
    (tmp_path / "hard.csv").hardlink_to(bank)
    with pytest.raises(ItemcastError, match="is the input"):
        refuse_overwriting([None, bank], [tmp_path / alias])


@pytest.mark.parametrize(
    ("outputs", "message"),
    [
        (["k.csv", "k.csv"], "replace each other"),
        (["out/items.csv", "out"], "replace each other"),
        (["k.xlsx"], "written as CSV"),
        (["."], "is a folder"),
        (["file/k.csv"], "is a file"),
        (["x" * 300], "can't write"),
    ],
)
def test_outputs_that_could_not_be_written_are_refused_early(tmp_path, outputs, message):
    (tmp_path / "file").touch()
    with pytest.raises(ItemcastError, match=message):
        refuse_overwriting([], [tmp_path / output for output in outputs])


def test_a_file_past_the_limit_is_refused(tmp_path):
    path = tmp_path / "huge.csv"
    with path.open("wb") as file:
        file.truncate(files.MAX_BYTES + 1)
    with pytest.raises(ItemcastError, match="100 MB"):
        read_bytes(path)


@pytest.mark.parametrize("name", ["missing.csv", "."])
def test_an_unreadable_path_is_named(tmp_path, name):
    with pytest.raises(ItemcastError, match="can't read"):
        read_bytes(tmp_path / name)
