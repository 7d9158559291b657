"""The scale on which users type and read abilities, such as T-scores. Items stay on θ."""

from math import floor, log10
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from itemcast.limits import MAX_ABILITY

if TYPE_CHECKING:
    import pandas as pd

    from itemcast.bank.model import Floats

Values = TypeVar("Values", float, "Floats", "pd.Series[float]")

_USUAL_THETA = 3.5
_LARGEST_THETA = 6


class ReportingScale(NamedTuple):
    mean: float = 0.0
    """The score at θ = 0."""
    sd: float = 1.0
    """The points in one unit of θ."""

    @property
    def is_theta(self) -> bool:
        return self == (0, 1)

    @property
    def name(self) -> str:
        """What to call an ability on it."""
        return "θ" if self.is_theta else "score"

    @property
    def decimals(self) -> int:
        """Those that show a thousandth of a unit of θ."""
        return max(0, 3 - floor(log10(self.sd)))

    def score(self, theta: Values) -> Values:
        return self.mean + self.sd * theta

    def distance(self, in_theta: Values) -> Values:
        """An SE, SD, bias or step, in points."""
        return self.sd * in_theta

    def theta(self, score: Values) -> Values:
        return (score - self.mean) / self.sd

    def theta_distance(self, points: Values) -> Values:
        return points / self.sd

    def seems_theta(self, lowest: float, highest: float) -> bool:
        """Whether scores from `lowest` to `highest` are usual as θ, and all extreme as scores."""
        low, high = self.theta(lowest), self.theta(highest)
        extreme = high < -_USUAL_THETA or low > _USUAL_THETA
        far_apart = abs(self.theta(0.0)) > _USUAL_THETA
        return far_apart and extreme and max(-lowest, highest) <= _LARGEST_THETA

    def seems_distance_in_theta(self, points: float, below: float) -> bool:
        return self.sd >= 5 and 0 < points < below and self.theta_distance(points) <= 0.15

    def mistaken_for_theta(self, name: str, value: float, is_point: bool) -> str:
        meant = self.score(value) if is_point else self.distance(value)
        return (
            f"{name} {value:g} looks like a value in θ, but the reporting scale has mean "
            f"{self.mean:g} and SD {self.sd:g}; give it on that scale, as {meant:g}"
        )

    def beyond_reach(self, score: float) -> str:
        if self.is_theta:
            return (
                f"{score:g} is beyond ±{MAX_ABILITY}; give it on the bank's θ scale, or state "
                "your own with reporting_scale"
            )
        low, high = (self.score(float(side * MAX_ABILITY)) for side in (-1, 1))
        return f"{score:g} is beyond {low:g} to {high:g}, the ends of the reporting scale"
