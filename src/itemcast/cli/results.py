"""The end of a command: its files, written together, and its summary."""

from argparse import ArgumentParser
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from itemcast.files import write_together

if TYPE_CHECKING:
    import pandas as pd


def add_report_flag(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--report", type=Path, metavar="PAGE.html", help="also write the audit as one page"
    )


def finish(
    result: Any, outputs: Mapping[Path, "pd.DataFrame | str"], report: Path | None = None
) -> None:
    """Work out everything that is left, and only then replace any file."""
    from itemcast.tables import table_text

    contents = {
        path: content if isinstance(content, str) else table_text(content)
        for path, content in outputs.items()
    }
    if report is not None:
        from itemcast.reporting.audit import audit_page

        contents[report] = audit_page(result)
    write_together(contents)
    print(result.verdict)
