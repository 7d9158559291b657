"""One repeatable PySR search: a table of terminals in, a front of candidate expressions out.

This runs in PySR's own environment, so it imports nothing from itemcast. Every column of the
table is a terminal except `pool`, `theta`, `id`, `cap`, the target `k` and the optional `weight`.
"""

import argparse
import json
import tempfile
from pathlib import Path
from typing import Any

import pandas as pd
from pysr import PySRRegressor

NOT_TERMINALS = ["pool", "theta", "id", "cap", "k", "weight"]
RECIPROCAL, RECIPROCAL_NODES = "1 / max(1, {})", 4
"""k from an item's load. Searching inside this finds sums of corrections, and no poles."""
RECIPROCAL_LOSS = "let of_k = begin\n{}\nend; (x, y, w) -> of_k(inv(max(one(x), x)), y, w) end"
SQUARED_ERROR = "(x, y, w) -> w * abs2(x - y)"
LEAST_MAX_SIZE = 7


class FrontOnly(PySRRegressor):
    """Skips PySR's pickles and its slow export to SymPy: itemcast parses the expressions."""

    def _checkpoint(self) -> None:
        pass

    def get_hof(self) -> pd.DataFrame:
        return pd.read_csv(f"{self.equation_file_}.bkup")


def search(examples: pd.DataFrame, settings: dict[str, Any], seed: int) -> pd.DataFrame:
    terminals = examples.drop(columns=NOT_TERMINALS, errors="ignore")
    weights = examples["weight"].to_numpy() if "weight" in examples else None
    loss, outside = settings.get("loss"), 0
    if settings.get("reciprocal"):
        loss, outside = RECIPROCAL_LOSS.format(loss or SQUARED_ERROR), RECIPROCAL_NODES
    with tempfile.TemporaryDirectory() as scratch:
        model = FrontOnly(
            niterations=settings["iterations"],
            maxsize=max(settings["max_size"] - outside, LEAST_MAX_SIZE),
            binary_operators=settings["binary_operators"],
            unary_operators=settings["unary_operators"],
            loss=loss,
            equation_file=str(Path(scratch) / "front.csv"),
            random_state=seed,
            deterministic=True,
            procs=0,
            multithreading=False,
            update=False,
            progress=False,
            verbosity=0,
            **settings.get("options", {}),
        )
        model.fit(terminals, examples["k"].to_numpy(), weights=weights)
    front = model.equations_[["Complexity", "Loss", "Equation"]]
    front = front.set_axis(["complexity", "loss", "expression"], axis="columns")
    if outside:
        front["complexity"] += outside
        front["expression"] = front["expression"].map(RECIPROCAL.format)
    return front[front["complexity"] <= settings["max_size"]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("examples", type=Path)
    parser.add_argument("front", type=Path)
    parser.add_argument("--settings", type=json.loads, required=True)
    parser.add_argument("--seed", type=int, required=True)
    arguments = parser.parse_args()

    front = search(pd.read_csv(arguments.examples), arguments.settings, arguments.seed)
    unfinished = arguments.front.with_name(f".{arguments.front.name}.part")
    front.to_csv(unfinished, index=False)
    unfinished.replace(arguments.front)


if __name__ == "__main__":
    main()
