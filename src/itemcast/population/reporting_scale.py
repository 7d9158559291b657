"""The scale on which users type and read abilities, such as T-scores. Items stay on θ."""

from enum import Enum, auto
from math import floor, log10
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from itemcast.errors import ItemcastError
from itemcast.limits import MAX_ABILITY, MAX_SD, MIN_SD

if TYPE_CHECKING:
    import pandas as pd

    from itemcast.arrays import FloatArray

Values = TypeVar("Values", float, "FloatArray", "pd.Series[float]")

_USUAL_THETA = 3.5
_LARGEST_THETA = 6


class Measure(Enum):
    """What a number on the reporting scale is. All but a score are distances."""

    SCORE = auto()
    """An ability, an estimate or a cut."""
    SD = auto()
    SE = auto()
    STEP = auto()


class ReportingScale(NamedTuple):
    """The linear transformation score = mean + sd · θ."""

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

    def reported(self, in_theta: Values, measure: Measure) -> Values:
        return self.score(in_theta) if measure is Measure.SCORE else self.distance(in_theta)

    def theta(self, typed: Values, measure: Measure = Measure.SCORE) -> Values:
        return (typed - self.mean if measure is Measure.SCORE else typed) / self.sd

    def check(self, name: str, lowest: float, highest: float, measure: Measure) -> None:
        """Refuse typed values that were plainly left in θ, or that are out of range."""
        if self._seem_to_be_theta(lowest, highest, measure):
            raise ItemcastError(
                f"{name} {highest:g} looks like a value in θ, but the reporting scale has mean "
                f"{self.mean:g} and SD {self.sd:g}; give it on that scale, as "
                f"{self.reported(highest, measure):g}"
            )
        limits = {Measure.SCORE: (-MAX_ABILITY, MAX_ABILITY), Measure.SD: (MIN_SD, MAX_SD)}
        if measure not in limits:
            return
        least, most = (self.reported(float(limit), measure) for limit in limits[measure])
        for value in (lowest, highest):
            if not least <= value <= most:
                other = ", or state your own scale with `reporting_scale`" if self.is_theta else ""
                raise ItemcastError(
                    f"{name} is {value:g}: give one from {least:g} to {most:g}{other}"
                )

    def _seem_to_be_theta(self, lowest: float, highest: float, measure: Measure) -> bool:
        """Whether the values are all usual as θ, and all extreme on this scale."""
        if measure is not Measure.SCORE:
            usual = 0 < highest < (1 if measure is Measure.SE else 2)
            return self.sd >= 5 and usual and self.theta(highest, measure) <= 0.15
        extreme = self.theta(highest) < -_USUAL_THETA or self.theta(lowest) > _USUAL_THETA
        far_apart = abs(self.theta(0.0)) > _USUAL_THETA
        return far_apart and extreme and max(-lowest, highest) <= _LARGEST_THETA
