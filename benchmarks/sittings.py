"""Repeat sittings, beside the same test with one sitting."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from banks import make_bank
from measure import duration
from tables import print_table

import itemcast

EXAMPLES = Path(__file__).parents[1] / "examples"


def sittings(_: list[int], __: Path) -> None:
    """calibrate and simulate with repeat sittings, in processor time on one thread."""
    plain = (make_bank(360), {"scale": 1.7})
    licensure, school = (
        (EXAMPLES / name / "bank.csv", EXAMPLES / name / "design.yaml")
        for name in ("licensure", "school")
    )
    failed = {"sittings": 3, "retake": "failed"}
    cases = [
        ("360 items", plain, {}, [{"sittings": 2}, {"sittings": 3}, {"sittings": 5}]),
        ("360 items, a cut at −1", plain, {"cut": -1}, [failed, {**failed, "growth": 0.5}]),
        ("The licensure example", licensure, {}, [failed]),
        ("The licensure example", licensure, {"margin": 0.1}, [failed]),
        ("The school example", school, {"margin": 0.2}, [{"sittings": 2}]),
    ]
    rows = []
    for name, test, settings, repeats in cases:
        _seconds(test, {**settings, "max_exposure": 1, "margin": 0.25})
        once = _seconds(test, settings)
        for repeat in repeats:
            times = zip(_seconds(test, settings | repeat), once, strict=True)
            cells = [f"{duration(t)} ({t / repeat['sittings'] / one:.2f}×)" for t, one in times]
            stated = ", ".join(f"{key} {value}" for key, value in (settings | repeat).items())
            rows.append([name, stated, *cells])
    title = "Processor time, and that for each sitting over the time with one sitting"
    print_table(title, ["Test", "Settings", "`calibrate`", "`simulate`"], rows)


def _seconds(test: tuple[Any, Any], settings: dict[str, Any]) -> tuple[float, float]:
    def timed(run: Callable[..., Any], **more: Any) -> tuple[float, Any]:
        start, result = time.process_time(), run(*test, **settings, **more, threads=1)
        return time.process_time() - start, result

    calibrating, result = timed(itemcast.calibrate)
    return calibrating, timed(itemcast.simulate, exposure=result)[0]
