"""Time the shadow test on one core, on TestDesign's examples and on random blueprints.

The examples need ITEMCAST_SHARED to name a folder that holds them under testdesign/.
"""

import argparse
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from measure import duration
from scipy.optimize import Bounds, LinearConstraint, milp
from tables import figure, print_machine, print_table

import itemcast
from itemcast.arrays import FloatArray
from itemcast.bank.model import Bank
from itemcast.blueprint.highs import all_rows
from itemcast.cat.cohort import Cohort
from itemcast.cat.items import information
from itemcast.cat.simulator import Simulator
from itemcast.cat.tally import Tally
from itemcast.design.model import Design

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from made_up_blueprints import LARGEST, made_up_blueprint
from testdesign_examples import EXAMPLES, read_example

CAP = 0.25
ROUNDS = 5
TESTDESIGN_SECONDS = {"science": 0.28, "bayes": 0.080, "fatigue": 0.020, "reading": 1.03}
"""As measured for TestDesign 1.7 under its fastest free solver. Used if it is not installed."""

USUAL = {"items": 1000, "length": 30, "rows": 40, "enemy_pairs": 200, "sums": 0}
RANDOM = {
    "1,000 items, length 30, 40 rows, 200 enemy pairs": USUAL,
    "The same, Rasch with tied b": USUAL | {"rasch": True},
    "The same, length 15 to 30": USUAL | {"min_length": 15},
    "The same, 80 passages": USUAL | {"passages": 80},
    "The same, a sum within ±0.5%": USUAL | {"sums": 1, "tight": True},
    "The same, a sum and a mean within ±0.5%": USUAL | {"sums": 2, "tight": True},
    "5,000 items, length 60, 200 rows, 2,000 enemy pairs": LARGEST | {"passages": 0, "sums": 0},
    "The same, 200 passages": LARGEST | {"sums": 0},
    "The same, 200 passages and a sum within ±0.5%": LARGEST | {"sums": 1, "tight": True},
}


def timed(simulator: Simulator, k: FloatArray | None, examinees: int) -> tuple[float, Tally]:
    """Processor seconds an examinee. That includes the simulator's check of each test."""
    start = time.process_time()
    tally = simulator.run(k, examinees)
    seconds = (time.process_time() - start) / examinees
    if tally.compliance and tally.compliance.violations:
        sys.exit("a test broke a constraint")
    return seconds, tally


def rough_k(simulator: Simulator, examinees: int) -> FloatArray:
    """Near enough to the cap for timing. Items that stay in every test keep k = 1."""
    passage = simulator.test.blueprint.passages.of_item
    k = np.ones(len(passage))
    for stream in range(1, ROUNDS + 1):
        tally = simulator.run(k, examinees, stream=stream)
        given = np.where(
            passage < 0, tally.given, np.append(tally.shadow.passages_given, 0)[passage]
        )
        k = np.clip(k * CAP * examinees / np.maximum(given, 1e-9), CAP, 1)
    return np.where(given == examinees, 1, k)


def with_and_without_k(simulator: Simulator, budget: float) -> tuple[list[float], str]:
    """Seconds an examinee, and how many solves HiGHS took over."""
    examinees = 1
    while (seconds := timed(simulator, None, examinees)[0]) * examinees < budget / 20:
        examinees *= 4
    examinees = max(3, int(budget / seconds))
    runs = [
        timed(simulator, k, examinees) for k in (None, rough_k(simulator, max(8, examinees // 5)))
    ]
    handed_over = sum(tally.shadow.handed_over for _, tally in runs)
    positions = sum(tally.given.sum() for _, tally in runs)
    return [seconds for seconds, _ in runs], f"{handed_over:,} of {positions:,}"


def cold_milp(simulator: Simulator, examinees: int = 2) -> float:
    """Seconds an examinee to solve the shadow tests of our own traces from nothing."""
    blueprint, bank = simulator.test.blueprint, simulator.bank
    traces = simulator.trace(None, Cohort(simulator.design.population, examinees, 0), examinees)
    rows, passages = all_rows(blueprint), np.zeros(len(blueprint.passages))
    start = time.process_time()
    for _, test in traces.groupby("examinee"):
        lower, estimate = blueprint.lower.copy(), 0.0
        for step in test.itertuples():
            milp(
                np.append(-information(bank, estimate), passages),
                constraints=LinearConstraint(rows.matrix, rows.lower, rows.upper),
                integrality=1,
                bounds=Bounds(lower, blueprint.upper),
                options={"mip_rel_gap": 0},
            )
            lower[bank.ids.index(step.id)], estimate = 1, step.estimate
    return (time.process_time() - start) / examinees


def testdesign(name: str) -> tuple[float, str]:
    rscript, script = shutil.which("Rscript"), Path(__file__).parent / "engines/run_testdesign.R"
    if rscript:
        run = subprocess.run([rscript, script, name, "20"], capture_output=True, text=True)
        if run.returncode == 0:
            return float(run.stdout.split()[-1]), ""
    return TESTDESIGN_SECONDS[name], " (stored)"


def example_row(shared: Path, name: str, budget: float) -> list[str]:
    simulator = Simulator(*read_example(shared, name, threads=1))
    simulator.run(None, 1)
    ours, handed_over = with_and_without_k(simulator, budget)
    theirs, note = testdesign(name)
    cells = [f"{duration(seconds)}, {figure(theirs / seconds)}×" for seconds in ours]
    return [name, *cells, duration(theirs) + note, duration(cold_milp(simulator)), handed_over]


def random_row(name: str, seed: int, budget: float) -> list[str]:
    case = made_up_blueprint(seed, **RANDOM[name])
    simulator = Simulator(case.bank, case.design.replace(threads=1))
    simulator.run(None, 1)
    ours, handed_over = with_and_without_k(simulator, budget)
    return [name, *map(duration, ours), handed_over]


def enemies_row(pairs: int) -> list[str]:
    case = made_up_blueprint(0, items=360, enemy_pairs=pairs)
    plain = Design(threads=1)
    designs = [plain, plain.replace(enemies=case.design.enemies)]
    simulators, k = [Simulator(case.bank, each) for each in designs], np.ones(360)
    k = np.minimum(1, CAP / np.maximum(simulators[0].run(k, 10_000).exposure_rate, CAP))
    seconds = []
    for simulator in simulators:
        simulator.run(k, 1)
        start = time.process_time()
        simulator.run(k, 300_000)
        seconds.append((time.process_time() - start) / 300_000)
    return [
        f"{pairs:,}",
        *(f"{figure(1e6 * s)} µs" for s in seconds),
        f"{seconds[1] / seconds[0]:.2f}",
    ]


def forced_ids(bank: Bank, design: Design) -> list[str] | None:
    """TestDesign's examples put some items in every test, so no cap can cover those."""
    return [each.id for each in Simulator(bank, design).test.forced] or None


def calibration_row(shared: Path, name: str, cap: float) -> list[str]:
    bank, design = read_example(shared, name, max_exposure=cap)
    design = design.replace(exempt=forced_ids(bank, design))
    itemcast.simulate(bank, design, examinees=1)
    start = time.perf_counter()
    result = itemcast.calibrate(bank, design)
    seconds, verdict = time.perf_counter() - start, result.verdict
    figures = [f"{result.examinees:,}", f"{verdict.highest:.3f}", f"{verdict.cap_used:.1%}"]
    return [name, f"{cap:g}", duration(seconds), *figures]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=1.5, help="for each timing")
    parser.add_argument("--seed", type=int, default=1, help="of the random blueprints")
    parser.add_argument("--calibrate", action="store_true", help="time whole calibrations instead")
    arguments = parser.parse_args()
    print_machine()
    if arguments.calibrate:
        folder = Path(os.environ["ITEMCAST_SHARED"])
        print_table(
            "Calibrations on every core, once compiled",
            ["Example", "Cap", "`calibrate`", "Examinees", "Highest exposure", "Cap used"],
            (calibration_row(folder, *each) for each in (("science", 0.25), ("reading", 0.3))),
        )
        return
    if shared := os.environ.get("ITEMCAST_SHARED"):
        print_table(
            "TestDesign's examples, an examinee",
            ["Example", "No control", "With k", "TestDesign", "Cold `milp`", "Handed to HiGHS"],
            (example_row(Path(shared), name, arguments.seconds) for name in EXAMPLES),
        )
    print_table(
        "Enemies without a shadow test: 360 items, with k, an examinee",
        ["Pairs", "Default", "With enemies", "Ratio"],
        map(enemies_row, (100, 700)),
    )
    print_table(
        "Random blueprints, an examinee",
        ["Blueprint", "No control", "With k", "Handed to HiGHS"],
        (random_row(name, arguments.seed, arguments.seconds) for name in RANDOM),
    )


if __name__ == "__main__":
    main()
