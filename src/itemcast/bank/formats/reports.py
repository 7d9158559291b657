"""Programs' printed reports and private files, which are no tables: saying what to export."""

import re

from itemcast.errors import ItemcastError

_TABLE = "a CSV file with a header and one row an item: id, model, a, and b or b1, b2, …"
_REPORTS = {
    r"^flexMIRT\(R\)": (
        "flexMIRT's printed output, with rounded parameters",
        "Give the -prm.txt file of the same run, which flexMIRT writes with SavePRM = Yes.",
    ),
    r"^TABLES OF RESPONSE MODEL PARAMETER ESTIMATES": (
        "ConQuest's printed report",
        f"Export its estimates as {_TABLE} A threshold is the item's estimate plus its step's.",
    ),
    r"^Mplus VERSION": (
        "Mplus's printed output",
        f"Export the estimates under IRT PARAMETERIZATION as {_TABLE}",
    ),
    r"^# VERSION\s+jmetrik": (
        "a jMetrik file",
        f"Export the parameter table from jMetrik as {_TABLE}",
    ),
}
_RULE = re.compile(r"^ *[-=*_+|]{20,} *$", re.MULTILINE)
_SEARCHED = 100_000


def refuse_known_report(text: str, source: str) -> None:
    for mark, (kind, advice) in _REPORTS.items():
        if re.search(mark, text[:_SEARCHED], re.MULTILINE):
            raise ItemcastError(f"{source} is {kind}, not a table of items. {advice}")


def refuse_ruled_text(text: str, source: str) -> None:
    """For a file that couldn't be read as a table."""
    if len(_RULE.findall(text[:_SEARCHED])) > 2:
        raise ItemcastError(
            f"{source} looks like a printed report, not a table of items. "
            f"Export the parameters as {_TABLE}"
        )
