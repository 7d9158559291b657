"""A design in any accepted form, with flags or keywords over it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from itemcast.design.file import read_design_file
from itemcast.design.model import Design
from itemcast.design.overrides import Layer, merge
from itemcast.design.plausibility import refuse_senseless
from itemcast.design.rescaling import marked_as_theta
from itemcast.design.setting import FromFile, settings_of
from itemcast.errors import ItemcastError

DesignSource = Design | Layer | str | Path | None


@dataclass(frozen=True)
class Request:
    """What the user says of a test. It isn't checked yet, since a k file may complete it."""

    given: Layer
    """The keywords, over the settings that the design sets."""
    implied: Layer = field(default_factory=dict)
    """What a `Design` from an earlier result took from its bank or its k."""
    file: Path | None = None
    model: type[Design] | None = None
    """The class of a `Design` that was passed."""

    @classmethod
    def of(cls, source: DesignSource, keywords: Layer) -> Self:
        if isinstance(source, Design):
            return cls(merge(source.given(), keywords), source.implied(), model=type(source))
        if source is None or isinstance(source, Mapping):
            return cls(merge(_on_own_scale(source or {}, keywords), keywords))
        if not isinstance(source, str | Path):
            raise ItemcastError(
                f"the design is a {type(source).__name__}: give a Design, a dict or a file's path"
            )
        stored = _on_own_scale(read_design_file(Path(source)), keywords)
        return cls(merge(stored, keywords), file=Path(source))

    @property
    def stated(self) -> Layer:
        return merge(self.implied, self.given)

    @property
    def files(self) -> list[Path]:
        """The design file, and each file among the settings."""
        values = [self.file, *self.stated.values()]
        lists = (value if isinstance(value, list | tuple) else [value] for value in values)
        parts = (p.path if isinstance(p, FromFile) else p for parts in lists for p in parts)
        return [part for part in parts if isinstance(part, Path)]

    def leaves_open(self, inherited: Layer) -> dict[str, object]:
        """The inherited settings that nothing here overrides or makes idle."""
        declared, stated = settings_of(Design), self.stated
        merged = merge(inherited, stated)
        return {
            name: value
            for name, value in merged.items()
            if name not in stated and not declared[name].is_idle(merged, declared)
        }

    def design(self, inherited: Layer | None = None, inherited_from: str = "") -> Design:
        """`inherited` is in θ."""
        inherited = marked_as_theta(inherited or {})
        try:
            design = (self.model or Design).layered(merge(inherited, self.implied), self.given)
            refuse_senseless(design)
        except ItemcastError as error:
            context = [f"with the settings in {self.file}"] if self.file else []
            if named := [word for word in re.findall(r"\w+", str(error)) if word in inherited]:
                names = " and ".join(dict.fromkeys(named))
                context.append(f"{names} came from {inherited_from}, and you can give another")
            raise ItemcastError(
                f"{error} ({'; '.join(context)})" if context else str(error)
            ) from None
        return design


def _on_own_scale(design: Layer, keywords: Layer) -> Layer:
    """A design that names its reporting scale keeps its meaning under another."""
    if design.get("reporting_scale") is None or "reporting_scale" not in keywords:
        return design
    declared = settings_of(Design)
    scaled = {
        name: value
        for name, value in design.items()
        if name in declared and declared[name].measure and name not in keywords
    }
    reading = {name: design[name] for name in ("reporting_scale", "columns") if name in design}
    return {**design, **Design(**reading, **scaled).given(), **reading}
