"""What an exposure control returns."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from itemcast.arrays import FloatArray
from itemcast.cat.simulator import Simulator
from itemcast.control.rates import Rates
from itemcast.control.targets import ExposureTargets


@dataclass(frozen=True, eq=False, kw_only=True)
class Fit:
    """A controlled test, and the exposure that the control expects of it.

    Verification checks `simulator` under `k`. It uses the rest only to size that check, or to give
    up early, so a control that expects too little exposure can't get a false verdict.
    """

    simulator: Simulator
    """Runs the test with all that was fitted besides k, such as a change to item selection."""
    k: FloatArray
    targets: ExposureTargets
    cap: float
    selection: FloatArray
    """The table of P(S) expected, shaped as in `Rates`. Under a shadow test it is exposure / k."""
    last: Rates
    """The last sample that was simulated."""
    exposure_lower: FloatArray | float = 0.0
    """Under a shadow test, which may override k: lower bounds on the exposures counted."""

    @cached_property
    def exposure(self) -> FloatArray:
        return np.asarray(self.targets.pool.k_of(self.k) * self.selection)

    @cached_property
    def limits(self) -> FloatArray:
        return self.targets.pool.limits(self.cap)

    def exceeds(self, share: float) -> bool:
        """Whether some item or passage is expected above this share of its cap."""
        reached = np.maximum(self.exposure.max(axis=0), self.exposure_lower)
        return bool((reached > self.limits * share).any())

    @property
    def is_within_reach(self) -> bool:
        """Whether even the items and passages that k can't hold back keep the margin."""
        uncontrolled = self.exposure.max(axis=0) * (self.targets.pool.k_of(self.k) == 1)
        allowed = self.limits * (1 - self.targets.margin) * (1 + 1e-9)
        return bool((np.maximum(uncontrolled, self.exposure_lower) <= allowed).all())

    @property
    def most_exposed(self) -> int:
        """The index of the item or passage with the highest exposure for its cap."""
        by_count = (self.exposure_lower / self.limits).max() > (self.exposure / self.limits).max()
        exposure = self.last.exposure if by_count else self.exposure
        return int((exposure.max(axis=0) / self.limits).argmax())

    @property
    def selection_rate(self) -> FloatArray:
        """The pool's selection rates, each in its worst condition."""
        return np.asarray(self.selection.max(axis=0))

    @property
    def exposure_rate(self) -> FloatArray:
        """The items' exposure in the population, as counted in the last sample."""
        return self.last.population.exposure_rate
