"""Printing measurements as Markdown."""

import os
import platform
from collections.abc import Iterable, Sequence
from importlib.metadata import version


def print_machine() -> None:
    print(
        f"itemcast {version('itemcast')}, numba {version('numba')}, "
        f"Python {platform.python_version()}, {platform.system()} {platform.machine()}, "
        f"{len(os.sched_getaffinity(0))} cores"
    )


def print_table(title: str, columns: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Print each row as soon as it has been measured."""
    print(f"\n### {title}\n")
    print("|", " | ".join(columns), "|")
    print("|---" + "|--:" * (len(columns) - 1) + "|")
    for row in rows:
        print("|", " | ".join(row), "|", flush=True)


def figure(value: float) -> str:
    """Three significant digits, with no exponent."""
    return f"{float(f'{value:.3g}'):,g}"


def size_columns(sizes: Iterable[int]) -> list[str]:
    return [f"{size:,} items" for size in sizes]
