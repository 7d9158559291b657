"""What `itemcast study` prints once a run has succeeded."""

from collections.abc import Collection
from pathlib import Path

TABLE_1 = "results/table1.csv"
REPORT = "results/report.html"
TEXT_REPORT = "results/text/report.html"

_FILES_OF_RULES = {
    "all": (TABLE_1, REPORT, TEXT_REPORT),
    "report": (TABLE_1, REPORT),
    "table1": (TABLE_1,),
    "text": (TEXT_REPORT,),
}
_LABELS = {REPORT: "Report", TEXT_REPORT: "Text report"}


def result_lines(directory: Path, targets: Collection[str]) -> list[str]:
    """Table 1 if it was asked for, and where the other targets are."""
    names = [name for rule in targets or ["all"] for name in _FILES_OF_RULES.get(rule, [rule])]
    lines = []
    for name in dict.fromkeys(names):
        path = directory / name
        if not path.is_file():
            continue
        if name == TABLE_1:
            lines += [*table_1_lines(path), ""]
        else:
            lines.append(f"{_LABELS.get(name, 'Result')}: {path}")
    return lines


def table_1_lines(path: Path) -> list[str]:
    """A row for each pool and method, under the published one, and a column for each ability."""
    from itemcast.study.reporting.published import PUBLISHED_RMSE
    from itemcast.study.results import read_result

    cells = read_result(str(path))
    thetas = list(cells["theta"].unique())
    rows = [["pool", "method", *thetas]]
    for pool, of_pool in cells.groupby("pool", sort=False):
        published = PUBLISHED_RMSE[pool]
        printed = [f"{published[theta]:.2f} " if theta in published else "" for theta in thetas]
        rows.append([str(pool), "published", *printed])
        for method, own in of_pool.groupby("method", sort=False):
            rmse = own.set_index("theta")["rmse"]
            rows.append(["", str(method), *(f"{rmse[theta]:.3f}" for theta in thetas)])
    width = max(len(cell) for row in rows for cell in row[2:]) + 2
    return [
        "Table 1: RMSE of predicted against calibrated k, by ability",
        *(
            f"{pool:10}{method:9}{''.join(cell.rjust(width) for cell in values)}".rstrip()
            for pool, method, *values in rows
        ),
    ]
