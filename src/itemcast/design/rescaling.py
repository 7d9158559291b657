"""Settings between the reporting scale, on which users type and read them, and θ."""

from collections.abc import Callable
from typing import Any

from itemcast.design.fields import Fields
from itemcast.design.overrides import Layer
from itemcast.design.setting import FromFile, InTheta, settings_of
from itemcast.population.reporting_scale import Measure, ReportingScale


def stated_scale(settings: Layer) -> ReportingScale:
    if (stated := settings.get("reporting_scale")) is None:
        return ReportingScale()
    numbers = _numbers(stated)
    if len(numbers) != 2 or not (abs(numbers[0]) <= 1e6 and 1e-3 <= numbers[1] <= 1e5):
        raise ValueError(
            "reporting_scale is the score at θ = 0, then the points in one unit of θ: "
            "50 10 for T-scores, or [50, 10] in a design"
        )
    return ReportingScale(*numbers)


def marked_as_theta(settings: Layer) -> dict[str, Any]:
    """For values that no reporting scale may convert again."""
    return {
        name: value
        if _measure(name) is None or value is None or isinstance(value, InTheta | FromFile)
        else InTheta(value)
        for name, value in settings.items()
    }


def in_theta(settings: Layer, scale: ReportingScale) -> dict[str, Any]:
    """What is no number is left for validation to refuse."""
    return {name: _in_theta(name, value, scale) for name, value in settings.items()}


def as_read(name: str, value: Any, scale: ReportingScale) -> Any:
    """A setting's value in θ, on the reporting scale."""
    if (measure := _measure(name)) is None or scale.is_theta:
        return value
    return _each_number(value, lambda number: round(scale.reported(number, measure), 9))


def _in_theta(name: str, value: Any, scale: ReportingScale) -> Any:
    if isinstance(value, InTheta):
        return value.value
    if (measure := _measure(name)) is None or not (numbers := _numbers(value)):
        return value
    scale.check(f"`{name}`", min(numbers), max(numbers), measure)
    return (
        value if scale.is_theta else _each_number(value, lambda typed: scale.theta(typed, measure))
    )


def _measure(name: str) -> Measure | None:
    setting = settings_of(Fields).get(name)
    return setting.measure if setting else None


def _numbers(value: Any) -> list[float]:
    numbers: list[float] = []
    _each_number(value, numbers.append)
    return numbers


def _each_number(value: Any, convert: Callable[[float], Any]) -> Any:
    if hasattr(value, "__len__") and not isinstance(value, str | dict):
        return [_each_number(part, convert) for part in value]
    try:
        number = float(value)
    except (TypeError, ValueError):
        return value
    return convert(number)
