"""Settings between the reporting scale, on which users type and read them, and θ."""

from collections.abc import Callable
from typing import Any

from itemcast.design.fields import Fields
from itemcast.design.overrides import Layer
from itemcast.design.setting import FromFile, InTheta, Measure, settings_of
from itemcast.limits import MAX_ABILITY
from itemcast.population.reporting_scale import ReportingScale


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
    convert = scale.score if measure is Measure.POINT else scale.distance
    return _each_number(value, lambda number: round(convert(number), 9))


def _in_theta(name: str, value: Any, scale: ReportingScale) -> Any:
    if isinstance(value, InTheta):
        return value.value
    if (measure := _measure(name)) is None or (scale.is_theta and name != "cut"):
        return value
    if not (numbers := _numbers(value)):
        return value
    if measure is Measure.DISTANCE:
        if scale.seems_distance_in_theta(max(numbers), below=1 if name == "stop_se" else 2):
            raise ValueError(scale.mistaken_for_theta(name, max(numbers), is_point=False))
        return _each_number(value, scale.theta_distance)
    if scale.seems_theta(min(numbers), max(numbers)):
        raise ValueError(scale.mistaken_for_theta(name, numbers[0], is_point=True))
    for number in (min(numbers), max(numbers)):
        if abs(scale.theta(number)) > MAX_ABILITY:
            raise ValueError(f"{name} {scale.beyond_reach(number)}")
    return _each_number(value, scale.theta)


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
