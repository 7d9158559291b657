"""Writing CSV in which users' text stays text."""

import re
from pathlib import Path

import pandas as pd

from itemcast.files import write_atomically

_FORMULA = re.compile(r"\s*[=+\-@]")
_SIGNED_NUMBER = re.compile(r"[+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_GUARD = re.compile(r"^'+(?=[=+\-@])")


def guard(cell: object) -> object:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    if not isinstance(cell, str):
        return cell
    # The csv module leaves a lone carriage return unquoted, where it would start a new row.
    text = unix_lines(cell)
    return f"'{text}" if _FORMULA.match(text) and not _SIGNED_NUMBER.fullmatch(text) else text


def unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def unguard(text: str) -> str:
    """Undo `guard`."""
    return _GUARD.sub("", text) if text.startswith("'") else text


def table_text(frame: pd.DataFrame) -> str:
    """A table as CSV, with every digit that its numbers need to be read back exactly."""
    safe = frame.copy()
    for name in frame.select_dtypes(exclude=["number", "bool"]).columns:
        safe[name] = frame[name].map(guard)
    header = [str(guard(name)) for name in frame.columns]
    return safe.to_csv(index=False, header=header, lineterminator="\n")


def write_table(frame: pd.DataFrame, path: str | Path) -> None:
    """Write a table as UTF-8 CSV, whole or not at all.

    Text that a spreadsheet would run as a formula gets a leading apostrophe, which itemcast
    removes on reading.

    Args:
        frame: The table, such as a result's `items`. Its index isn't written.
        path: The file to write. Missing folders are made.

    Raises:
        ItemcastError: The file can't be written. An earlier file is then left as it was.

    Examples:
        >>> import pandas, tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     itemcast.write_table(pandas.DataFrame({"id": ["007"], "k": [1]}), f"{folder}/k.csv")
    """
    write_atomically(path, table_text(frame))
