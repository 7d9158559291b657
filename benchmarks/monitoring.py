"""How often `itemcast monitor` raises false alarms and catches faults, and what a log costs."""

import argparse
import resource
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from time import process_time

import numpy as np
import pandas as pd
from banks import CONTENT, make_bank
from live_logs import Live, live_log
from measure import ITEMCAST, time_command
from tables import print_machine, print_table

import itemcast

ITEMS, SMALL, LARGE = 360, 5_000, 500_000
TESTS = {
    "3PL": ("3PL", {}),
    "Rasch, tied": ("Rasch", {"scale": 1, "length": 30}),
    "Rasch, tied, bank order": ("Rasch", {"scale": 1, "length": 30, "ties": "bank-order"}),
    "3PL, 5 areas": ("3PL", {"content_column": "content", "content": CONTENT}),
    "3PL, 8 to 30 items": ("3PL", {"length": 30, "min_length": 8, "stop_se": 0.27}),
}
SOUND = [
    ("3PL", "Exact", Live()),
    ("Rasch, tied", "Exact", Live()),
    ("3PL, 5 areas", "Exact, 10% abandon", Live(abandoning=0.1)),
    ("3PL, 8 to 30 items", "Exact", Live()),
    ("3PL", "21 nodes", Live(nodes=21)),
    ("3PL, 8 to 30 items", "33 nodes", Live(nodes=33)),
    ("Rasch, tied", "15 nodes", Live(nodes=15)),
]


@cache
def calibrated(test: str) -> itemcast.Calibration:
    model, settings = TESTS[test]
    bank = make_bank(ITEMS)
    if model == "Rasch":
        bank = bank.assign(model="1PL", a=1.0, b=bank["b"].round(1), c=0.0)
    return itemcast.calibrate(bank, **{"scale": 1.7, **settings})


def monitored(
    test: str, live: Live, examinees: int, seed: int, is_dated: bool = False
) -> itemcast.Monitoring:
    made = calibrated(test)
    log = live_log(made, live, examinees, seed)
    if is_dated:
        log["date"] = np.datetime64("2026-01-01") + log["examinee"].to_numpy() * 100 // examinees
    return itemcast.monitor(made.bank, exposure=made, log=log, seed=seed + 100)


def false_alarms(runs: int, large_runs: int) -> Iterator[list[str]]:
    """With dates, under which there are the most ways to raise one."""
    for test, engine, live in SOUND:
        row = [test, engine]
        for examinees, count in ((SMALL, runs), (LARGE, large_runs)):
            results = (monitored(test, live, examinees, seed, True) for seed in range(count))
            answers = [{answer.is_well for answer in result.answers} for result in results]
            row.append(f"{sum(False in each for each in answers)} of {count}")
            row.append(f"{sum(each == {True} for each in answers)} of {count}")
        yield row


def faults(test: str) -> Iterator[tuple[str, str, Callable[[int], Live]]]:
    """Each one's name, the cause that should be named, and its engine in a given run."""
    made = calibrated(test)
    held_back = np.flatnonzero(made.k < 0.9)
    firsts = pd.Categorical(live_log(made, Live(), 200, 0).query("position == 1")["id"]).codes
    yield "k ignored", "k ignored", lambda _: Live(ignores_k=True)
    yield "First item drawn once", "fixed first item", lambda n: Live(first_item=int(firsts[n]))
    yield "Rejected items return", "rejected items return", lambda _: Live(rejected_return=True)
    yield "MAP for EAP", "another estimator", lambda _: Live({"estimator": "map"})
    other = 1.7 if made.bank.scale == 1 else 1.0
    yield f"D = {other:g}", "another scale", lambda _: Live(scale=other)
    if made.bank.is_rasch:
        yield "Ties in bank order", "another tie rule", lambda _: Live({"ties": "bank-order"})
    yield "Mean moved by 0.15", "moved", lambda n: Live(mean=0.15 * (-1) ** n)
    chosen = np.random.default_rng(0).permutation(held_back)
    yield "An item easier by 0.6", "drift", lambda n: Live(easier=(chosen[n % len(chosen)], 0.6))


def detections(runs: int) -> Iterator[list[str]]:
    cases = [(test, *fault) for test in ("3PL", "Rasch, tied") for fault in faults(test)]
    at_random = "Ties at random", "another tie rule", lambda _: Live({"ties": "random"})
    for test, name, cause, engine in [*cases, ("Rasch, tied, bank order", *at_random)]:
        counts = Counter()
        repeats = 2 * runs if cause in ("moved", "drift") else runs
        for run in range(repeats):
            summary = monitored(test, engine(run), SMALL, 1000 + run).summary
            if cause == "moved":
                caught = named = summary["population_moved"]
            elif cause == "drift":
                item = calibrated(test).bank.ids[engine(run).easier[0]]
                caught, named = (
                    item in summary["drifting_items"],
                    summary["drifting_items"] == [item],
                )
            else:
                caught, named = summary["follows_rule"] is False, summary["likely_cause"] == cause
            counts.update(caught=caught, named=named)
        yield [test, name, str(repeats), str(int(counts["caught"])), str(int(counts["named"]))]


def long_logs(folder: Path) -> Iterator[list[str]]:
    made, random = calibrated("3PL"), np.random.default_rng(0)
    make_bank(ITEMS).to_csv(folder / "bank.csv", index=False)
    itemcast.write_table(made.items, folder / "k.csv")
    command = [ITEMCAST, "monitor", folder / "bank.csv", "--exposure", folder / "k.csv"]
    command += ["--log", folder / "log.csv", "--report", folder / "page.html", "-o", folder / "out"]
    log = live_log(made, Live(), LARGE, 0)
    seconds = 60 * log["examinee"] + 3 * log["position"]
    untidy = log.assign(
        examinee="C" + log["examinee"].astype(str),
        date=np.datetime64("2026-01-01") + seconds.to_numpy().astype("timedelta64[s]"),
    ).iloc[random.permutation(len(log))]
    log.head(2000).to_csv(folder / "log.csv", index=False)
    time_command(*command)  # compiles
    for name, table in (("In order", log), ("Shuffled, a time on each row", untidy)):
        table.to_csv(folder / "log.csv", index=False)
        before = _processor_seconds_of_children()
        cost = time_command(*command)
        spent = _processor_seconds_of_children() - before
        yield [
            name,
            f"{len(table):,}",
            f"{cost.seconds:.0f} s",
            f"{spent:.0f} s",
            f"{cost.megabytes:,.0f} MB",
        ]


def _processor_seconds_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main() -> None:
    sections = ("sound", "faults", "long")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=sections, default=sections)
    parser.add_argument("--runs", type=int, default=20, help="of each sound log of 5,000")
    parser.add_argument("--large-runs", type=int, default=1, help="of each sound log of 500,000")
    parser.add_argument("--fault-runs", type=int, default=10)
    arguments = parser.parse_args()
    print_machine()
    if "sound" in arguments.only:
        columns = [f"{what}, {n:,}" for n in (SMALL, LARGE) for what in ("Alarms", "All well")]
        rows = false_alarms(arguments.runs, arguments.large_runs)
        print_table("Sound logs", ["Test", "Engine", *columns], rows)
    if "faults" in arguments.only:
        columns = ["Test", "Fault", "Runs", "Caught", "Rightly named"]
        print_table(f"Faults, among {SMALL:,} examinees", columns, detections(arguments.fault_runs))
    if "long" in arguments.only:
        with tempfile.TemporaryDirectory() as folder:
            columns = ["Log", "Rows", "Wall time", "Processor time", "Peak memory"]
            print_table("The whole command, with its page", columns, long_logs(Path(folder)))
    print(f"\nThis process took {process_time():.0f} s of processor time.")


if __name__ == "__main__":
    main()
