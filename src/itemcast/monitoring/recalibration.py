"""The files and the command that calibrate k for the population that a log shows."""

from hashlib import sha256
from pathlib import Path
from typing import NamedTuple, Self

from itemcast.design.fields import WITH_ABILITIES
from itemcast.design.file import design_text
from itemcast.messages import as_command
from itemcast.monitoring.result import Monitoring
from itemcast.tables import table_text

ABILITIES_FILE = "abilities.csv"
KEPT_FOLDER = "populations"


class Recalibration(NamedTuple):
    """A k file needs the abilities that made it, so these go where no later run replaces them."""

    files: dict[Path, str]
    command: str

    @classmethod
    def of(cls, result: Monitoring, bank: str, folder: Path) -> Self | None:
        if result.population is None or result.abilities is None:
            return None
        abilities = table_text(result.abilities)
        conditional, margin = result.population.advice
        # A k file finds a table again only by its file's name.
        design = design_text(
            result.population.design, ("abilities", *WITH_ABILITIES, "margin"), naming_files=True
        )
        kept = folder / KEPT_FOLDER / sha256((abilities + design).encode()).hexdigest()[:8]
        # A k file refuses to choose between files of one name, and a bank may have abilities.csv.
        copy = kept / f"abilities_{kept.name}.csv"
        flags = {"--design": kept / "design.yaml", "--abilities": copy}
        words = [str(word) for flag in {**flags, "-o": kept / "k.csv"}.items() for word in flag]
        aim = ["--conditional"] if conditional else []
        aim += ["--margin", f"{margin:g}"] if margin else []
        command = ["itemcast", "calibrate", bank, *aim, *words]
        files = dict(zip(flags.values(), (design, abilities), strict=True))
        return cls({folder / ABILITIES_FILE: abilities, **files}, as_command(command))
