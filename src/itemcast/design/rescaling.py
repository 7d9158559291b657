"""Settings between the reporting scale, on which users type and read them, and θ."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from itemcast.design.fields import SETTINGS
from itemcast.design.overrides import Layer
from itemcast.design.sources import AbilitiesTable
from itemcast.errors import ItemcastError
from itemcast.population.reporting_scale import ReportingScale


def in_theta(typed: Layer, reporting_scale: Any, columns: Any) -> dict[str, Any]:
    """Settings that were typed on this scale. What is no number is left for validation to refuse.

    A table of abilities is not read yet, so it keeps the scale and the `columns` to read it with.
    """
    scale = _stated_scale(reporting_scale)
    values = {name: _in_theta(name, value, scale) for name, value in typed.items()}
    pool: Any = values.get("pool")
    if isinstance(pool, str):
        values["pool"] = Path(pool)
    elif hasattr(pool, "columns") or hasattr(pool, "ids"):
        from itemcast.bank.read import read_item_ids

        values["pool"] = read_item_ids(pool)
    if _is_table(source := values.get("abilities")):
        values["abilities"] = AbilitiesTable(
            Path(source) if isinstance(source, str) else source, scale, columns
        )
    return values


def as_read(name: str, value: Any, scale: ReportingScale) -> Any:
    """A setting's value in θ, on the reporting scale."""
    if (measure := SETTINGS[name].measure) is None or scale.is_theta:
        return value
    return _each_number(value, lambda number: round(scale.reported(number, measure), 9))


def _stated_scale(stated: Any) -> ReportingScale:
    if stated is None:
        return ReportingScale()
    numbers = _numbers(stated)
    if len(numbers) != 2 or not (abs(numbers[0]) <= 1e6 and 1e-3 <= numbers[1] <= 1e5):
        raise ItemcastError(
            "`reporting_scale` is the score at θ = 0, then the points in one unit of θ, as in "
            "`reporting_scale=(50, 10)` for T-scores"
        )
    return ReportingScale(*numbers)


def _in_theta(name: str, value: Any, scale: ReportingScale) -> Any:
    measure = SETTINGS[name].measure if name in SETTINGS else None
    if measure is None or (name == "abilities" and _is_table(value)):
        return value
    if numbers := _numbers(value):
        scale.check(f"`{name}`", min(numbers), max(numbers), measure)
    return value if scale.is_theta else _each_number(value, lambda n: scale.theta(n, measure))


def _numbers(value: Any) -> list[float]:
    parts = value if _is_list(value) else [value]
    try:
        return [float(part) for part in parts if part is not None]
    except (TypeError, ValueError):
        return []


def _each_number(value: Any, convert: Callable[[float], float]) -> Any:
    if not _numbers(value):
        return value
    if _is_list(value):
        return [None if part is None else convert(float(part)) for part in value]
    return convert(float(value))


def _is_table(value: Any) -> bool:
    return isinstance(value, str | Path) or hasattr(value, "columns")


def _is_list(value: Any) -> bool:
    return hasattr(value, "__len__") and not isinstance(value, str | Mapping)
