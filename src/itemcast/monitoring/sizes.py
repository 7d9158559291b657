"""What an alarm needs: a departure that is shown to exceed a size."""

from dataclasses import dataclass
from math import isfinite
from numbers import Real

from itemcast.control.precision import RISK
from itemcast.errors import ItemcastError
from itemcast.population.reporting_scale import ReportingScale

RISK_A_QUESTION = RISK / 4


@dataclass(frozen=True)
class Sizes:
    exposure: float = 0.1
    """As a share of the cap, and of an item's k."""
    mean: float = 0.05
    """Of the population, and of its SD, in θ."""
    drift: float = 0.25
    """In b."""
    estimate: float = 0.01
    """How far the engine's estimates may be from ours, besides what its quadrature does."""

    @classmethod
    def of(cls, scale: ReportingScale, **typed: float | None) -> "Sizes":
        """The mean and the estimate are typed on the reporting scale."""
        sizes: dict[str, float] = {}
        for name, size in typed.items():
            if size is None:
                continue
            unit = scale.sd if name in ("mean", "estimate") else 1
            if not isinstance(size, Real) or not isfinite(size) or not 0 <= size <= 2 * unit:
                raise ItemcastError(
                    f"{name}_tolerance is {size!r}: give a number from 0 to {2 * unit:g}"
                )
            sizes[name] = float(size) / unit
        return cls(**sizes)
