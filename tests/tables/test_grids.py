import zipfile

import openpyxl
import pytest

from itemcast import files
from itemcast.errors import ItemcastError
from itemcast.tables import read_table

HINTS = ("id", "a")


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    return book


def read(tmp_path, book):
    book.save(tmp_path / "bank.xlsx")
    return read_table(tmp_path / "bank.xlsx", HINTS).to_dict("list")


def test_ids_in_a_workbook_stay_as_they_are_shown(tmp_path):
    book = workbook(bank=[["id", "a"], ["0042", 1.5], [7, 2], [9, 0.1], ["=1+1", 1]])
    book["bank"]["A4"].number_format = "000"
    book["bank"]["A5"].data_type = "s"
    assert read(tmp_path, book) == {
        "id": ["0042", "7", "009", "=1+1"],
        "a": ["1.5", "2", "0.1", "1"],
    }


def test_the_table_is_found_behind_a_cover_sheet_and_under_a_title(tmp_path):
    rows = [["Spring"], [], [None, "ID", "A"], [None, "x", 1]]
    assert read(tmp_path, workbook(cover=[["Read me"]], bank=rows)) == {"ID": ["x"], "A": ["1"]}


def test_two_banks_in_a_workbook_are_refused_until_one_is_hidden(tmp_path):
    book = workbook(spring=[HINTS, ["x", 1]], autumn=[HINTS, ["y", 2]])
    with pytest.raises(ItemcastError, match=r"several sheets \(spring, autumn\)"):
        read(tmp_path, book)
    book["spring"].sheet_state = "hidden"
    assert read(tmp_path, book)["id"] == ["y"]


def test_the_size_limit_is_on_the_unpacked_workbook(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_BYTES", 1_000_000)
    with zipfile.ZipFile(tmp_path / "bank.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", " " * 1_000_001)
    with pytest.raises(ItemcastError, match="1 MB unpacked"):
        read_table(tmp_path / "bank.xlsx", HINTS)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"PK\x03\x04 cut short", "damaged"),
        (b"\xd0\xcf\x11\xe0", "old or password-protected"),
        (b"id,a\n" + b"1," * 3000, "2,000 columns"),
    ],
)
def test_a_file_that_holds_no_table_is_refused(tmp_path, data, message):
    (tmp_path / "bank").write_bytes(data)
    with pytest.raises(ItemcastError, match=message):
        read_table(tmp_path / "bank", HINTS)
