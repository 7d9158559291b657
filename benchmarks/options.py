"""What each option of a design costs in the simulator, beside the default."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from banks import CONTENT, make_bank
from measure import duration, time_call
from tables import figure, print_table, size_columns

from itemcast.bank.read import read_bank
from itemcast.cat.simulator import Simulator
from itemcast.control.sympson_hetter import fit_k
from itemcast.design.model import Design

ITEMS_GIVEN = 400_000
"""In one timed run."""
_LISTED = tuple(np.linspace(-2.5, 2.5, 1000))


class Option(NamedTuple):
    name: str
    settings: dict[str, Any]
    model: str = "3PL"
    controlled: bool = True


OPTIONS = [
    Option("Default: 3PL, EAP, with k", {}),
    Option("No exposure control", {}, controlled=False),
    *(Option(name.upper(), {"estimator": name}) for name in ("map", "wle", "ml")),
    Option("Nearest b", {"selection": "nearest-b"}),
    Option("A random one of the best 5", {"selection": "randomesque"}),
    Option("5-4-3-2-1", {"selection": "mcbride-martin"}),
    Option("Stop at SE 0.3", {"stop_se": 0.3, "min_length": 5}),
    Option("Progressive", {"selection": "progressive"}),
    Option("Proportional", {"selection": "proportional"}),
    Option("a-stratified", {"selection": "a-stratified"}),
    Option("Posterior information", {"selection": "posterior-information"}),
    Option("At a cut, with a 95% stop", {"selection": "cut", "cut": 0, "stop_confidence": 0.95}),
    Option(
        "ML in steps of 1, scored by EAP",
        {"estimator": "ml", "max_step": 1, "final_estimator": "eap"},
    ),
    Option("Priors of their own", {"abilities": _LISTED, "prior_means": _LISTED}),
    Option("Length 40", {"length": 40}),
    Option("Five content areas", {"content_column": "content", "content": CONTENT}),
    Option("Everyone at θ = 3", {"theta": 3}),
    Option("A list of abilities", {"abilities": _LISTED}),
    *(Option(model, {}, model) for model in ("1PL", "2PL", "3PL, one a and c", "4PL")),
    Option("Graded, 5 categories", {}, "graded"),
    Option("GPC, 5 categories", {}, "GPC"),
    Option(
        "Mixed bank, WLE, best 5, content, SE",
        {
            "estimator": "wle",
            "selection": "randomesque",
            "stop_se": 0.3,
            "content_column": "content",
            "content": CONTENT,
        },
        "mixed",
    ),
]


def design_for(size: int, **settings: Any) -> Design:
    """The default design, with a looser cap where the bank is too small to hold 0.2."""
    design = Design(scale=1.7, **settings)
    return design.replace(max_exposure=min(max(design.max_exposure, 2 * design.length / size), 1))


def measure(option: Option, size: int) -> tuple[float, float]:
    """Nanoseconds an item given, and seconds to build the bank's tables."""
    design = design_for(size, threads=1, **option.settings)
    bank = read_bank(make_bank(size, option.model), design.scale)
    built: list[Simulator] = []
    set_up = time_call(lambda: built.append(Simulator(bank, design)))
    simulator = built[0]
    k = fit_k(simulator).k if option.controlled else None
    run = partial(simulator.run, k, ITEMS_GIVEN // design.length)
    given = run().given.sum()
    return 1e9 * time_call(run) / given, set_up


def options(sizes: list[int], _: Path) -> None:
    """The cost of each estimator, selection rule, stopping rule and item model."""
    print_table(
        "One thread: ns an item given (times the default), and time to build the tables",
        ["Option", *size_columns(sizes)],
        _rows(sizes),
    )


def _rows(sizes: list[int]) -> Iterator[list[str]]:
    default: dict[int, float] = {}
    for option in OPTIONS:
        cells = []
        for size in sizes:
            nanoseconds, set_up = measure(option, size)
            ratio = nanoseconds / default.setdefault(size, nanoseconds)
            cells.append(f"{figure(nanoseconds)} ({ratio:.1f}×), {duration(set_up)}")
        yield [option.name, *cells]
