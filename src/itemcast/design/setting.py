"""What a field of `Design` declares, as flags and design files need to know it."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel

from itemcast.messages import list_all
from itemcast.population.reporting_scale import Measure

BANK, EXAMINEES, RUN = "the bank", "the examinees", "the run"
"""Headings whose settings a k file treats apart. Those of the bank apply only if they give the same
items again, those of the examinees are not needed for delivery, and those of the run aren't stored.
"""

NONE = "none"
"""Turns a setting off, after a flag or in a design file."""


@dataclass(frozen=True)
class Help:
    """How `--help` shows a setting. A field needs none."""

    placeholder: str | tuple[str, ...] | None = None
    heading: str | None = None
    """Starts a group, which runs until the next heading."""


class OrFile:
    """Marks a list that may be given as a file instead, which the loader reads."""


class Adds:
    """Marks a list that adds to those beneath it, where others replace them. None clears it."""


class OrTable:
    """Marks rows that a flag gives as a file, which the loader reads."""


class Needs:
    """Marks a setting that has no effect unless one of these others is one of its choices.

    With no choices, it is enough that the other is set.
    """

    def __init__(self, **choices: tuple[str, ...]) -> None:
        self.choices = choices

    def is_met(self, values: Mapping[str, Any]) -> bool:
        """Among these values, which may be as they were typed."""
        return any(
            str(values[name]).lower() in choices if choices else not _is_off(values[name])
            for name, choices in self.choices.items()
        )

    def __str__(self) -> str:
        """The main way to meet it."""
        name, choices = next(iter(self.choices.items()))
        return f"`{name}` {list_all(choices, 'or')}" if choices else f"`{name}`"


class NeedsSeveral(Needs):
    """Marks a setting that has no effect unless another, which is a count, is above 1."""

    def is_met(self, values: Mapping[str, Any]) -> bool:
        return any(str(values[name]) not in ("1", "1.0", "None") for name in self.choices)

    def __str__(self) -> str:
        return f"several {super().__str__()}"


def _is_off(value: Any) -> bool:
    return value is None or (isinstance(value, tuple | list) and not value)


class Shape(Enum):
    ONE = auto()
    PAIR = auto()
    LIST = auto()
    MAPPING = auto()


@dataclass(frozen=True)
class Setting:
    name: str
    meaning: str
    default: Any
    heading: str | None
    placeholder: str | tuple[str, ...] | None
    shape: Shape
    kind: type
    """Of each value: `bool`, `int`, `float`, `Path` or `str`."""
    choices: tuple[str, ...]
    takes_file: bool
    may_be_off: bool
    adds: bool
    needs: Needs | None
    measure: Measure | None

    @property
    def stays_a_file(self) -> bool:
        """Whether a design holds only the file's path, where others hold what was read from it."""
        return self.kind is Path and self.shape is Shape.ONE

    @property
    def holds_ids(self) -> bool:
        return self.takes_file and self.kind is str

    @property
    def holds_rows(self) -> bool:
        return self.kind is Path and not self.stays_a_file


def settings_of(model: type[BaseModel]) -> dict[str, Setting]:
    """By name, in the order declared."""
    settings = {}
    heading = None
    for name, field in model.model_fields.items():
        shown = next((mark for mark in field.metadata if isinstance(mark, Help)), Help())
        heading = shown.heading or heading
        shape, value = _shape_and_value(_bare(field.annotation))
        value = Path if OrTable in field.metadata else value
        settings[name] = Setting(
            name=name,
            meaning=" ".join((field.description or "").split()),
            default=field.get_default(call_default_factory=True),
            heading=heading,
            placeholder=shown.placeholder,
            shape=shape,
            kind=value if value in (bool, int, float, Path) else str,
            choices=get_args(value) if get_origin(value) is Literal else (),
            takes_file=value is Path or OrFile in field.metadata,
            may_be_off=NoneType in get_args(field.annotation) or Adds in field.metadata,
            adds=Adds in field.metadata,
            needs=next((mark for mark in field.metadata if isinstance(mark, Needs)), None),
            measure=next((mark for mark in field.metadata if isinstance(mark, Measure)), None),
        )
    return settings


def _shape_and_value(annotation: Any) -> tuple[Shape, Any]:
    parts = get_args(annotation)
    if get_origin(annotation) is tuple:
        return Shape.LIST if parts[-1] is ... else Shape.PAIR, _bare(parts[0])
    if get_origin(annotation) is dict:
        return Shape.MAPPING, _bare(parts[1])
    return Shape.ONE, annotation


def _bare(annotation: Any) -> Any:
    """The type without its constraints or `None`. Of several types, the first."""
    while get_origin(annotation) in (Annotated, Union, UnionType):
        annotation = next(part for part in get_args(annotation) if part is not NoneType)
    return annotation
