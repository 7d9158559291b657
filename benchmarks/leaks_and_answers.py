"""Preknowledge, and post-hoc simulation."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from banks import SEED, write_bank
from measure import ITEMCAST, duration, time_call, time_command
from tables import print_table

import itemcast
from itemcast.cat.items import probabilities
from itemcast.cat.simulator import Simulator
from itemcast.exposure.preknowledge import USUAL_FRIENDS, preknowledge

EXAMPLES = Path(__file__).parents[1] / "examples"
MATRICES = ((1_000, 50), (100_000, 300))


def friends(sizes: list[int], folder: Path) -> None:
    """What 1, 5 and 20 friends add to simulate, and so to an audit page."""
    cases = {f"{size:,} items": (write_bank(size, folder), {"scale": 1.7}) for size in sizes}
    for name in ("licensure", "blueprint"):
        cases[f"`examples/{name}`"] = EXAMPLES / name / "bank.csv", EXAMPLES / name / "design.yaml"

    def row(name: str, bank: Path, design: Path | dict[str, float]) -> list[str]:
        fitted = itemcast.calibrate(bank, design)
        itemcast.write_table(fitted.items, k := folder / "k.csv")
        simulator = Simulator(fitted.bank, fitted.design)
        added = time_call(partial(preknowledge, simulator, fitted.k, USUAL_FRIENDS))
        page = time_call(partial(itemcast.audit_page, fitted))
        flags = ["--exposure", k, "--examinees", 1000, "--friends", "1,5,20", "-o", folder / "out"]
        flags += ["--design", design] if isinstance(design, Path) else []
        cost = time_command(ITEMCAST, "simulate", bank, *flags)
        return [name, duration(added), duration(page), str(cost)]

    columns = ["Bank", "Friends, in Python", "`audit_page`, with them", "The command"]
    rows = (row(name, *case) for name, case in cases.items())
    print_table("1, 5 and 20 friends under calibrated k, on every core", columns, rows)


def responses(_: list[int], folder: Path) -> None:
    """simulate on real answers, of which a tenth are blank."""

    def row(people: int, items: int) -> list[str]:
        bank, random = write_bank(items, folder), np.random.default_rng(SEED)
        read = itemcast.read_bank(bank, 1.7)
        right = probabilities(read, random.normal(size=1000))[
            random.integers(1000, size=people), :, 1
        ]
        table = pd.DataFrame(random.random(right.shape) < right, columns=read.ids).astype("Int8")
        table = table.mask(random.random(right.shape) < 0.1).rename_axis("person")
        table.to_csv(path := folder / "answers.csv")
        run = partial(itemcast.simulate, read)
        seconds = [time_call(partial(run, responses=source)) for source in (table, path)]
        flags = ["--scale", 1.7, "--responses", path, "-o", folder / "out"]
        cost = time_command(ITEMCAST, "simulate", bank, *flags)
        return [f"{people:,} × {items}", *map(duration, seconds), str(cost)]

    columns = ["People × items", "Python, from a DataFrame", "Python, from CSV", "The command"]
    print_table("Tests of 20 items, on every core", columns, (row(*each) for each in MATRICES))
