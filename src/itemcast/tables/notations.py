"""Numbers as people write them when they don't write them plainly: 17%, 1/4, 19 970, -1.1;1.1."""

import re

import numpy as np

from itemcast.arrays import FloatArray
from itemcast.tables.columns import parse_number, parse_numbers

_NUMBER = r"[+\-−]?(?:\d+[.,]?\d*|[.,]\d+)"
_SHARE = re.compile(rf"({_NUMBER})\s*%|(\d)\s*(?:/|in)\s*([1-9]\d?)")
_ANNOTATED = re.compile(rf"(?:[~≈<>≤≥(\[]|\w+ ?=)?\s*({_NUMBER})\s*(?:[*†‡)\]]+|[(±\[].*)?")
_GROUPED = re.compile(
    r"[1-9]\d{0,2}(?:(?:[\s'’]\d{3})+(?:[.,]\d+)?|(?:,\d{3}){2,}|(?:\.\d{3}){2,})"
)
_KEYED = re.compile(r"(?:^|[{;,|]\s*)[\"']?\w+[\"']?\s*[=:]\s*(-?\d*\.\d+)(?=$|[\s};,|])")
_BRACKETED = re.compile(r"c?[(\[{](.*)[)\]}]")
_LONGEST = 400


def parse_shares(cells: list[str]) -> FloatArray:
    """`parse_numbers`, with 25% and 1/4 as 0.25."""
    numbers = parse_numbers(cells)
    for row in np.flatnonzero(np.isinf(numbers)):
        if (share := _share(cells[row])) is not None:
            numbers[row] = share
    return numbers


def _share(cell: str) -> float | None:
    if len(cell) > _LONGEST or not (match := _SHARE.fullmatch(cell)):
        return None
    if match[1]:
        return None if (percent := parse_number(match[1])) is None else percent / 100
    return int(match[2]) / int(match[3])


def apparent_number(cell: str, *, anywhere: bool = False) -> float | None:
    """The number that a cell seems to give, as ~0.2, c=0.2 and 0.2 (0.03) do."""
    if (share := _share(cell)) is not None or len(cell) > _LONGEST:
        return share
    match = _ANNOTATED.fullmatch(cell) or (
        _KEYED.search(cell) if cell[:1] == "{" or "=" in cell else None
    )
    match = match or (re.search(f"({_NUMBER})", cell) if anywhere else None)
    return parse_number(match[1]) if match else None


def without_grouping(cell: str) -> str:
    """19 970 as 19970. One comma or point stays, since it may be a decimal mark."""
    if not _GROUPED.fullmatch(cell):
        return cell
    return re.sub(r"[\s'’]" if re.search(r"[\s'’]", cell) else "[.,]", "", cell)


def parse_list(cell: str) -> list[float] | None:
    """The numbers of -1.1;1.1 or [-1.1, 1.1], or a cell's one number. None for other text."""
    if len(cell) > _LONGEST:
        return None
    if match := _BRACKETED.fullmatch(cell):
        cell = match[1]
    commas_separate = "." in cell or (cell.count(",") > 1 and not re.search(r"[;|/\s]", cell))
    separator = r"[;|/:\s,]+" if commas_separate else r"(?:[;|/\s]|,(?!\d))+"
    numbers = [parse_number(part) for part in re.split(separator, cell) if part]
    return None if None in numbers else [number for number in numbers if number is not None]
