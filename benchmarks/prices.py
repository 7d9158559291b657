"""Priced selection against Sympson–Hetter control. Real banks are under $ITEMCAST_SHARED."""

import argparse
import os
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from banks import make_bank
from blueprints import forced_ids, read_example
from measure import duration
from tables import print_machine, print_table

import itemcast
from itemcast.cat.simulator import Simulator
from itemcast.control.protocol import control_for
from itemcast.control.targets import ExposureTargets
from itemcast.exposure.ability_profile import Question, ability_profile
from itemcast.exposure.preknowledge import preknowledge

BANKS = (
    *("oracles/bank", "banks/naep_math8"),
    *(f"banks/naep_pool_{name}" for name in ("training", "test1", "test2")),
)
EXAMPLES = Path(__file__).parents[1] / "examples"
THETAS = np.arange(-2, 2.1, 0.5)


def fairness(shared: Path) -> Iterator[list[str]]:
    for name in BANKS:
        bank, found = itemcast.read_bank(shared / f"{name}.csv", 1.7), []
        for selection in ("priced", "information"):
            design = itemcast.Design(selection=selection)
            simulator = Simulator(bank, design)
            targets = ExposureTargets.of(simulator.test)
            fit = control_for(design).first_fit(simulator, targets, design.max_exposure, None)
            profile = ability_profile(fit.simulator, fit.k, THETAS, 60_000, Question.BY_ABILITY)
            gain = preknowledge(fit.simulator, fit.k, [1])[0].gain
            found.append(np.append(profile.table(design.reporting)["rmse"], gain))
        *rmse, gain = found[0] / found[1] - 1
        worst = f"{max(rmse):+.1%} at θ = {THETAS[np.argmax(rmse)]:g}"
        yield [Path(name).name, worst, f"{min(rmse):+.1%}", f"{gain:+.1%}"]


def designs(shared: Path) -> Iterator[list[str]]:
    tests = {
        name: (EXAMPLES / name / "bank.csv", EXAMPLES / name / "design.yaml")
        for name in ("licensure", "school", "patient")
    }
    for name, cap in (("science", 0.25), ("reading", 0.3)):
        bank, design = read_example(shared, name, max_exposure=cap)
        tests[name] = bank, design.replace(exempt=forced_ids(bank, design))
    for name, test in tests.items():
        margin = 0.25 if name == "reading" else 0.1
        gain = itemcast.calibrate(*test, selection="priced", margin=margin).price_gain
        figures = (gain.information, gain.priced, gain.margin) if gain else ()
        yield [name, gain.measure if gain else "no cap", *(f"{each:.4g}" for each in figures)]


def times(_: Path) -> Iterator[list[str]]:
    itemcast.calibrate(make_bank(360), scale=1.7, selection="priced", margin=0.25)
    for size in (360, 3_600):
        for settings in ({"selection": "priced"}, {"max_overlap": 0.12}):
            bank, start = make_bank(size), time.perf_counter()
            itemcast.calibrate(bank, scale=1.7, **settings)
            yield [f"{size:,}", *settings, duration(time.perf_counter() - start)]


SECTIONS = {
    "fairness": (fairness, ["Bank", "RMSE, at worst", "RMSE, at best", "One friend's gain"]),
    "designs": (designs, ["Test", "Measure", "Information", "Priced", "95% margin"]),
    "times": (times, ["Items", "Setting", "`calibrate`"]),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("section", choices=SECTIONS)
    section = parser.parse_args().section
    print_machine()
    rows, header = SECTIONS[section]
    print_table(section, header, rows(Path(os.environ.get("ITEMCAST_SHARED", "."))))
