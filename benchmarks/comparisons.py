"""Twelve designs side by side."""

from pathlib import Path

from measure import ITEMCAST, time_command
from tables import print_table

BANK = Path(__file__).parents[1] / "examples" / "bank.csv"
GRIDS = (
    "--vary length=15,20,25,30 --vary max-exposure=0.15,0.2,0.3",
    "--vary length=10,20,30,40 --vary max-exposure=0.1,0.2,0.3",
    "--vary estimator=eap,map,wle,ml --vary max-exposure=0.15,0.2,0.25",
    "--vary estimator=eap,map,wle,ml --vary length=20,30,40 --cut 0.5",
)


def comparisons(_: list[int], folder: Path) -> None:
    """compare on grids of twelve designs, with the page."""
    command = [ITEMCAST, "compare", BANK, "--scale", 1.7, "--report", folder / "page.html"]
    rows = (
        [f"`{grid}`", str(time_command(*command, "-o", folder, *grid.split()))] for grid in GRIDS
    )
    title = "Twelve designs on 360 items, on every core"
    print_table(title, ["Designs", "Time, peak memory"], rows)
