"""The loader: merges a design in any accepted form with flags or keywords, and reads its files."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from itemcast.decoding import text_in
from itemcast.design.fields import SETTINGS
from itemcast.design.file import read_design_file
from itemcast.design.model import Design
from itemcast.design.overrides import Layer, merge
from itemcast.design.plausibility import refuse_implausible
from itemcast.design.rescaling import in_theta
from itemcast.design.sources import (
    AbilitiesTable,
    files_of,
    from_files,
    id_parts,
    is_unread,
    joined_ids,
)
from itemcast.errors import ItemcastError
from itemcast.messages import list_all

DesignSource = Design | Layer | str | Path | None

_THETA = (0, 1)


def load_design(source: DesignSource = None, **keywords: Any) -> Design:
    """A design whose files are read, as the engine needs it."""
    return StatedSettings.of(source, keywords).design()


def with_defaults(design: Design, **settings: Any) -> Design:
    """These values, in θ, apply wherever the user gave none."""
    return Design.from_theta(merge(design.inherited, settings), design.given)


@dataclass(frozen=True)
class StatedSettings:
    """What the user says of a test. It isn't checked yet, since a k file may complete it."""

    given: Layer
    inherited: Layer = field(default_factory=dict)
    """In θ: what the design of an earlier result took from its bank or its k file."""
    scales: Mapping[str, Any] = field(default_factory=dict)
    """The reporting scale of each given setting that need not be on the scale in force."""
    file: Path | None = None

    @classmethod
    def of(cls, source: DesignSource, keywords: Layer) -> Self:
        if isinstance(source, Design):
            design = cls(source.given, source.inherited, dict.fromkeys(source.given, _THETA))
        elif source is None or isinstance(source, Mapping | str | Path):
            file = Path(source) if isinstance(source, str | Path) else None
            with text_in(keywords.get("encoding")):
                given: Any = read_design_file(file) if file else source or {}
            scale = given.get("reporting_scale")
            design = cls(given, {}, {} if scale is None else dict.fromkeys(given, scale), file)
        else:
            raise ItemcastError(
                f"the design is a {type(source).__name__}: give a Design, a dict or a file's path"
            )
        return cls(keywords, file=design.file).over(design)

    def over(self, other: Self) -> Self:
        scales = {name: scale for name, scale in other.scales.items() if name not in self.given}
        given, inherited = merge(other.given, self.given), merge(other.inherited, self.inherited)
        return type(self)(given, inherited, {**scales, **self.scales}, self.file)

    @property
    def stated(self) -> Layer:
        return merge(self.inherited, self.given)

    @property
    def files(self) -> list[Path]:
        """The design file, and each file among the settings."""
        return [file for value in (self.file, *self.stated.values()) for file in files_of(value)]

    def design(self, stored: Layer | None = None, stored_in: str = "") -> Design:
        """The checked design, over any settings in θ that a k file has stored."""
        stored = stored or {}
        inherited = merge(stored, self.inherited)
        in_force = merge(inherited, self.given)
        try:
            given: dict[str, Any] = {}
            for name, value in self.given.items():
                scale = self.scales.get(name, in_force.get("reporting_scale"))
                given |= in_theta({name: value}, scale, in_force.get("columns"))
            with text_in(in_force.get("encoding")):
                design = Design.from_theta(inherited, read_files(given))
            refuse_implausible(design)
        except ItemcastError as error:
            context = [f"with the settings in {self.file}"] if self.file else []
            if named := [f"`{name}`" for name in error.settings if name in stored]:
                context.append(f"{list_all(named)} came from {stored_in}, and you can give another")
            raise ItemcastError(
                f"{error} ({'; '.join(context)})" if context else str(error)
            ) from None
        return design


def read_files(settings: Layer) -> dict[str, Any]:
    """The settings, with each file replaced by what it holds. Attributes are read with the bank."""
    read = dict(settings)
    for name, value in settings.items():
        setting = SETTINGS.get(name)
        if isinstance(value, AbilitiesTable):
            read |= value.read(beside=settings)
        elif setting and setting.holds_ids and is_unread(parts := id_parts(value)):
            from itemcast.bank.ids import read_id_list
            from itemcast.bank.read import read_item_ids

            ids_in = read_item_ids if name == "pool" else read_id_list
            parts = [from_files(ids_in(p), [p]) if isinstance(p, Path) else p for p in parts]
            read[name] = joined_ids(parts)
        elif setting and setting.holds_rows and isinstance(value, str | Path):
            from itemcast.design.blueprint_tables import read_rows

            try:
                read[name] = from_files(read_rows(name, value), [Path(value)])
            except ItemcastError as error:
                raise ItemcastError(f"`{name}`: {error}", items=error.items) from None
    return read
