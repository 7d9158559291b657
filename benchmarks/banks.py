"""Random banks of any size, in each item model and file format."""

from pathlib import Path

import numpy as np
import pandas as pd

from itemcast.bank.generate import PoolRecipe, generate_bank

SEED = 20_030
"""Used by no test and no study, so nothing has been tuned on these banks."""

CONTENT = {"number": 30, "algebra": 25, "geometry": 20, "data": 15, "measurement": 10}
THRESHOLDS = 4
_STEP_COLUMNS = [f"b{step + 1}" for step in range(THRESHOLDS)]


def make_bank(size: int, model: str = "3PL") -> pd.DataFrame:
    """A plain table on scale 1.7. A `mixed` bank is 70% 3PL, 15% graded and 15% GPC."""
    pool = generate_bank(PoolRecipe(items=size), SEED + size)
    random = np.random.default_rng([SEED, size])
    bank = pd.DataFrame({"id": pool.ids, "model": model, "a": pool.a, "b": pool.b, "c": pool.c})
    bank["content"] = random.choice(list(CONTENT), size, p=np.array([*CONTENT.values()]) / 100)
    if model == "mixed":
        bank["model"] = random.choice(["3PL", "graded", "GPC"], size, p=[0.7, 0.15, 0.15])
    if model == "1PL":
        bank["a"] = 1.0
    if model == "3PL, one a and c":
        bank = bank.assign(model="3PL", a=1.0, c=0.2)
    if model == "4PL":
        bank["d"] = random.uniform(0.9, 1, size).round(4)
    bank.loc[~bank["model"].isin(["3PL", "4PL"]), "c"] = 0.0

    polytomous = bank["model"].isin(["graded", "GPC"]).to_numpy()
    if polytomous.any():
        offsets = random.uniform(0.3, 1, (size, THRESHOLDS)).cumsum(axis=1)
        steps = pool.b[:, None] + offsets - offsets.mean(axis=1, keepdims=True)
        bank[_STEP_COLUMNS] = np.where(polytomous[:, None], steps.round(4), np.nan)
        bank.loc[polytomous, "b"] = np.nan
    return bank


def write_bank(size: int, folder: Path) -> Path:
    path = folder / f"bank_{size}.csv"
    make_bank(size).to_csv(path, index=False)
    return path


def write_every_format(size: int, folder: Path) -> dict[str, Path]:
    """One 3PL bank, on scale 1, as each program would save it."""
    plain = make_bank(size).drop(columns="model").set_index("id")
    a, b, c = plain["a"], plain["b"], plain["c"]
    mirt = pd.DataFrame({"a1": a, "d": -a * b, "g": c, "u": 1}).rename_axis(None)
    testdesign = pd.DataFrame({"MODEL": "3PL", "PAR1": a, "PAR2": b, "PAR3": c})
    flexmirt = plain[[]].reset_index().assign(group=1, factors=1, model=1, categories=2)
    flexmirt.insert(0, "record", 1)
    flexmirt[["logit", "intercept", "slope"]] = np.column_stack([np.log(c / (1 - c)), -a * b, a])

    writers = {
        "CSV": ("plain.csv", plain.to_csv),
        "Semicolons, decimal commas": (
            "semicolons.csv",
            lambda path: plain.to_csv(path, sep=";", decimal=","),
        ),
        "TSV": ("plain.tsv", lambda path: plain.to_csv(path, sep="\t")),
        "xlsx": ("plain.xlsx", plain.to_excel),
        "catR": ("catr.txt", lambda path: plain.assign(d=1).to_csv(path, sep="\t", index=False)),
        "R mirt": ("mirt.csv", mirt.to_csv),
        "TestDesign": ("testdesign.csv", testdesign.rename_axis("ID").to_csv),
        "flexMIRT": (
            "flexmirt-prm.txt",
            lambda path: flexmirt.to_csv(path, sep="\t", header=False, index=False),
        ),
    }
    paths = {}
    for name, (file_name, write) in writers.items():
        paths[name] = folder / f"{size}_{file_name}"
        write(paths[name])
    return paths
