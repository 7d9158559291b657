"""The manual's worked examples."""

from pathlib import Path

from measure import ITEMCAST, time_command
from tables import print_table

EXAMPLES = Path(__file__).parents[1] / "examples"
RUNS = (("licensure", ""), ("licensure", "--selection cut"), ("school", ""), ("patient", ""))


def examples(_: list[int], folder: Path) -> None:
    """calibrate on each worked example."""

    def row(name: str, flags: str) -> list[str]:
        files = [EXAMPLES / name / "bank.csv", "--design", EXAMPLES / name / "design.yaml"]
        cost = time_command(ITEMCAST, "calibrate", *files, *flags.split(), "-o", folder / "k.csv")
        return [f"`{name} {flags}".strip() + "`", str(cost)]

    print_table("On every core", ["Example", "Time, peak memory"], (row(*run) for run in RUNS))
