"""The files and the command that calibrate k for the population that a log shows."""

import shlex
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple, Self

import yaml

from itemcast.design.model import Design
from itemcast.design.overrides import WITH_ABILITIES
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
        design = _design_text(result.population.design, result.bank.scale)
        kept = folder / KEPT_FOLDER / sha256((abilities + design).encode()).hexdigest()[:8]
        flags = {"--design": kept / "design.yaml", "--abilities": kept / ABILITIES_FILE}
        words = [str(word) for flag in {**flags, "-o": kept / "k.csv"}.items() for word in flag]
        command = ["itemcast", "calibrate", bank, *["--conditional"] * result.conditional, *words]
        files = dict(zip(flags.values(), (design, abilities), strict=True))
        return cls({folder / ABILITIES_FILE: abilities, **files}, shlex.join(command))


def _design_text(design: Design, scale: float) -> str:
    """Everything but the examinees."""
    usual, left_out = Design(), ("threads", "abilities", *WITH_ABILITIES)
    settings = {
        name: value
        for name, value in design.reported().items()
        if name not in left_out and getattr(design, name) != getattr(usual, name)
    }
    settings |= {"scale": scale, "length": design.length}
    # A k file finds a table again only by its file's name.
    for name in settings.keys() - {"exclude"}:
        if isinstance(source := design.source(name), Path):
            settings[name] = str(source.resolve())
    return yaml.safe_dump(settings, sort_keys=False, allow_unicode=True, default_flow_style=None)
