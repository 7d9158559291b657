"""What verification, the search for a workable cap and the audit ask of an exposure control."""

from typing import Protocol

from itemcast.arrays import FloatArray
from itemcast.cat.simulator import Simulator
from itemcast.control.fit import Fit
from itemcast.control.priced import Priced
from itemcast.control.sympson_hetter import SympsonHetter
from itemcast.control.targets import ExposureTargets
from itemcast.design.model import Design


class Control(Protocol):
    """A method that holds exposure a margin under a cap.

    A control only fits, and verification decides whether it succeeded. It must draw its examinees
    from streams that begin with `Purpose.FIT`, so that those of a check are fresh. It must also be
    picklable, since a `CapError` keeps it.
    """

    def rough_fit(
        self, simulator: Simulator, targets: ExposureTargets, cap: float, effort: float = 0.5
    ) -> Fit:
        """Fit briefly, to show what a cap costs and about whether it is within reach.

        The fit is never checked. `effort`, from 0 to 1, scales the examinees that it takes.
        """

    def first_fit(
        self, simulator: Simulator, targets: ExposureTargets, cap: float, start: FloatArray | None
    ) -> Fit:
        """Fit well enough to plan sample sizes from. `start` is the user's guess at k, if any."""

    def refit(self, fit: Fit, effective_size: float, attempt: int) -> Fit:
        """Improve a fit to the precision of this sample size, before check number `attempt`."""


def control_for(design: Design) -> Control:
    return Priced() if design.is_priced else SympsonHetter()
