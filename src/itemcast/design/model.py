"""A test's design: the one object that config files, flags and the Python API all build."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from pydantic import PrivateAttr, ValidationInfo, field_validator, model_validator

from itemcast.design.consistency import check_together, lengths_from_constraints
from itemcast.design.fields import Fields
from itemcast.design.overrides import Layer, merge
from itemcast.design.rescaling import as_read, in_theta, marked_as_theta, stated_scale
from itemcast.design.rows import stated_lengths
from itemcast.design.setting import FromFile, InTheta, Shape, settings_of
from itemcast.validation import validating

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class _Sources:
    """The files and DataFrames that settings came from. They don't make two designs unequal."""

    by_name: dict[str, Any] = field(default_factory=dict, compare=False)
    exclusions: tuple[Path, ...] = field(default=(), compare=False)
    """That list alone may join several files, and ids beside them."""


class Design(Fields):
    """How a test is run, and who takes it. The defaults are those of Chen & Doong (2003).

    `model_fields_set` names the settings that the user gave, even at their default values.
    Under a `reporting_scale`, abilities, cuts and SEs are given on it, and held in θ.
    """

    _sources: _Sources = PrivateAttr(default_factory=_Sources)

    def __init__(self, /, **settings: Any) -> None:
        declared, sources = settings_of(type(self)), {}
        from_files = [name for name in settings if name in declared and declared[name].takes_file]
        for name in [name for name in from_files if name != "exclude"]:
            value, is_table = settings[name], declared[name].is_table
            only = value[0] if isinstance(value, list | tuple) and len(value) == 1 else value
            if isinstance(value, FromFile):
                sources[name] = value.path
                settings |= marked_as_theta({name: value.values})
            elif is_table and hasattr(value, "columns"):
                sources[name], settings[name] = value, None
            elif isinstance(only, Path) or (isinstance(only, str) and not is_table):
                sources[name] = Path(only)
        with validating(type(self)):
            super().__init__(**settings)
        self._sources = _Sources(sources, _files_among(settings.get("exclude")))

    def replace(self, /, **settings: Any) -> Self:
        """A validated copy with these settings over its own, as flags are over a design file."""
        return self.layered(self.implied(), merge(self.given(), settings))

    def implying(self, /, **settings: Any) -> Self:
        """A copy with these settings, in θ, beneath the user's. They stay unset."""
        return self.layered(merge(self.implied(), marked_as_theta(settings)), self.given())

    def recording(self, /, **settings: Any) -> Self:
        """A copy with these values, in θ. Each stays as it was: set by the user, or not."""
        settings = marked_as_theta(settings)
        given = {name: value for name, value in settings.items() if name in self.model_fields_set}
        return self.layered(merge(self.implied(), settings), merge(self.given(), given))

    def excluding(self, ids: Iterable[str], files: Iterable[Path] = ()) -> Self:
        """A copy with these exclusions, which remembers its own files of them, and these too."""
        return self.recording(exclude=_read_from((*self.exclusion_files, *files), ids))

    def at(self, theta: float) -> Self:
        """This design for examinees who all have one ability, in θ."""
        return self.replace(theta=InTheta(theta))

    def reported(self) -> dict[str, Any]:
        """Every setting as the user would type it, on the reporting scale if there is one."""
        values = self.model_dump(mode="json")
        return {name: as_read(name, value, self.reporting) for name, value in values.items()}

    def source(self, name: str) -> "Path | pd.DataFrame | None":
        """The one file that a setting came from, or the DataFrame given in place of one."""
        if name == "exclude" and len(self.exclusion_files) == 1:
            return self.exclusion_files[0]
        value = getattr(self, name)
        return value if isinstance(value, Path) else self._sources.by_name.get(name)

    @property
    def exclusion_files(self) -> tuple[Path, ...]:
        return self._sources.exclusions

    @property
    def files(self) -> list[Path]:
        sources = (*map(self.source, type(self).model_fields), *self.exclusion_files)
        return list(dict.fromkeys(source for source in sources if isinstance(source, Path)))

    def given(self) -> Layer:
        """The settings that the user gave."""
        return {name: self.as_given(name) for name, _ in self if name in self.model_fields_set}

    def implied(self) -> Layer:
        """The others that are not at their defaults."""
        declared = settings_of(type(self))
        from_row = ("length", "min_length") if stated_lengths(self.constraints or ()) else ()
        return {
            name: self.as_given(name)
            for name, value in self
            if name not in {*self.model_fields_set, *from_row}
            and (value != declared[name].default or self._has_source(name))
        }

    def _has_source(self, name: str) -> bool:
        return bool(self.exclusion_files) if name == "exclude" else self.source(name) is not None

    def as_given(self, name: str) -> Any:
        """A value for another design, which keeps its source, and its meaning in θ."""
        if name == "exclude":
            return _read_from(self.exclusion_files, self.exclude)
        value, source = getattr(self, name), self.source(name)
        if isinstance(source, Path):
            return FromFile(source, value)
        return marked_as_theta({name: value})[name] if source is None else source

    @classmethod
    def holding_rows(cls, name: str, path: Path) -> Self:
        """Only the rows of this file, unchecked against the settings that they would need."""
        design = cls.model_construct(**{name: _read_rows(name, path)})
        design._sources = _Sources({name: path})
        return design

    @classmethod
    def layered(cls, implied: Layer, given: Layer) -> Self:
        """`given` over `implied`, less any implied setting that it leaves without effect."""
        if given.get("constraints") is not None:
            implied = {n: v for n, v in implied.items() if n not in ("length", "min_length")}
        declared, merged = settings_of(cls), merge(implied, given)
        settings = {
            name: value
            for name, value in merged.items()
            if name in given or name not in declared or not declared[name].is_idle(merged, declared)
        }
        design = cls(**settings)
        design.model_fields_set.difference_update(settings.keys() - given.keys())
        return design

    @field_validator("*", mode="before")
    @classmethod
    def _accept_as_typed(cls, value: object, info: ValidationInfo) -> object:
        """A choice in any letter case, and one value for a list of them."""
        setting = settings_of(cls)[str(info.field_name)]
        if setting.choices and isinstance(value, str):
            value = value.lower()
        if setting.shape is Shape.LIST and isinstance(value, str | int | float):
            return [value]
        return value

    @field_validator("exclude", mode="before")
    @classmethod
    def _read_retired(cls, given: object) -> object:
        """A `Path` stands for the ids in that file."""
        parts = [given] if isinstance(given, Path) else given
        if not isinstance(parts, list | tuple) or not _files_among(parts):
            return parts
        from itemcast.bank.ids import read_id_list

        def ids(part: object) -> Iterable[object]:
            if isinstance(part, FromFile):
                return tuple(part.values)
            return read_id_list(part) if isinstance(part, Path) else [part]

        return [item for part in parts for item in ids(part)]

    @field_validator("columns", mode="before")
    @classmethod
    def _read_columns(cls, given: Any) -> object:
        """A mapping, or text as it is typed after the flag."""
        if not isinstance(given, str | Mapping):
            return given
        from itemcast.bank.options import parse_columns

        return parse_columns(given)

    @field_validator("cut")
    @classmethod
    def _order_cuts(cls, cuts: tuple[float, ...] | None) -> tuple[float, ...] | None:
        return cuts and tuple(sorted(cuts))

    @model_validator(mode="before")
    @classmethod
    def _read_abilities(cls, settings: dict[str, Any]) -> dict[str, Any]:
        """A file or a table stands for its abilities, and for any weights and starts in it."""
        scale = stated_scale(settings)
        source: Any = settings.get("abilities")
        if not isinstance(source, str | Path) and not hasattr(source, "columns"):
            return in_theta(settings, scale)
        from itemcast.bank.options import parse_columns
        from itemcast.population.read import read_abilities

        columns = settings.get("columns")
        roles = parse_columns(columns) if isinstance(columns, str | Mapping) else {}
        thetas, weights, starts = read_abilities(source, roles, scale)
        read = {f"{role}s": values for role, values in starts.items()}
        if weights is not None:
            read["ability_weights"] = weights
        for name in read:
            if settings.get(name) is not None:
                what = name.removeprefix("ability_").replace("_", " ")
                raise ValueError(f"the abilities have {what} of their own; leave out {name}")
        return in_theta({**settings, **marked_as_theta({"abilities": thetas, **read})}, scale)

    @field_validator("constraints", "stimuli", "enemies", mode="before")
    @classmethod
    def _read_blueprint_table(cls, source: Any, field: ValidationInfo) -> object:
        return None if source is None else _read_rows(str(field.field_name), source)

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        """The length row of constraints gives `length` and `min_length`, which stay unset."""
        vars(self).update(lengths_from_constraints(self))
        check_together(self)
        return self


def _files_among(exclusions: object) -> tuple[Path, ...]:
    parts = exclusions if isinstance(exclusions, list | tuple) else [exclusions]
    paths = (part.path if isinstance(part, FromFile) else part for part in parts)
    return tuple(dict.fromkeys(path for path in paths if isinstance(path, Path)))


def _read_from(files: Iterable[Path], ids: Iterable[str]) -> tuple[FromFile | str, ...]:
    """Exclusions that name their files, which are not read again."""
    return (*(FromFile(file, ()) for file in files), *ids)


def _read_rows(name: str, source: Any) -> Any:
    from itemcast.design.constraints import read_constraints, read_stimuli
    from itemcast.design.enemies import read_enemies

    read = {"constraints": read_constraints, "stimuli": read_stimuli, "enemies": read_enemies}
    return read[name](source)
