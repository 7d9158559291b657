"""Timing a call in this process, or a command in its own."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import NamedTuple

from tables import figure

ITEMCAST = Path(sys.executable).with_name("itemcast")

MOST_RUNS = 3
ENOUGH_SECONDS = 1.0

# Linux counts a parent's memory in its child's peak, so commands start from this small process.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    """Peak resident memory of the largest process."""

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:,.0f} MB"


def time_call(call: Callable[[], object]) -> float:
    """Median seconds of up to three runs, stopping once they have taken a second."""
    runs: list[float] = []
    while len(runs) < MOST_RUNS and sum(runs) < ENOUGH_SECONDS:
        start = time.perf_counter()
        call()
        runs.append(time.perf_counter() - start)
    return median(runs)


def time_command(*command: object, **environment: str) -> Cost:
    finished = subprocess.run(
        [sys.executable, "-S", "-c", _LAUNCHER, *map(str, command)],
        env={**os.environ, **environment},
        capture_output=True,
        text=True,
    )
    if finished.returncode:
        sys.exit(finished.stderr)
    seconds, kilobytes = map(float, finished.stdout.split())
    return Cost(seconds, kilobytes / 1024)


def duration(seconds: float) -> str:
    return f"{figure(1000 * seconds)} ms" if seconds < 1 else f"{figure(seconds)} s"
