"""Further questions about a result: other examinees, each ability, content, and other caps.

Each takes a result. To share one set of tables among several, pass a `simulator` for its test.
"""

from dataclasses import dataclass, replace
from math import ceil, floor

import numpy as np
import pandas as pd

from itemcast.cat.ability_grid import ability_range, evenly_spaced
from itemcast.cat.content import content_sequence
from itemcast.cat.simulator import Simulator
from itemcast.exposure.costs import cost_of_cap as cost_of_cap
from itemcast.exposure.profile import Profile, profile
from itemcast.exposure.results import Result

SHIFTS = (-0.5, -0.25, 0.25, 0.5)
"""In θ."""

_SENSITIVITY_EXAMINEES = 60_000
_QUANTILES = (np.arange(2000) + 0.5) / 2000
_SHIFTED, _BY_ABILITY = range(2)


@dataclass(frozen=True)
class Sensitivity:
    """The highest exposure, as k · P(S), among examinees other than the design's.

    It is NaN where k leaves such an examinee without items. Abilities and distances are on the
    reporting scale.
    """

    shifted: dict[float, float]
    """By how far the population's mean moves."""
    worst_ability: float
    at_worst_ability: float
    ability_range: tuple[float, float]
    """In which the worst ability was looked for."""
    of_caps: "Sensitivity | None" = None
    """If items have caps of their own: the same for exposure as a share of the cap."""

    @property
    def distances(self) -> list[float]:
        """Those that `if_mean_moves` takes, the shortest first."""
        return sorted(shift for shift in self.shifted if shift > 0)

    def if_mean_moves(self, distance: float) -> float:
        """The worse of the two directions."""
        return float(np.max([self.shifted[-distance], self.shifted[distance]]))


def stress(result: Result, *, simulator: Simulator | None = None) -> Sensitivity:
    simulator = simulator or Simulator(result.bank, result.design)
    population = result.design.population.quantiles(_QUANTILES)
    low, high = ability_range(result.design)
    lowest, highest = min(low, population[0] + SHIFTS[0]), max(high, population[-1] + SHIFTS[-1])
    step = max(0.1, (highest - lowest) / 100)
    abilities = evenly_spaced(floor(10 * lowest) / 10, ceil(10 * highest) / 10, step)
    found = profile(simulator, result.k, abilities, _SENSITIVITY_EXAMINEES, _SHIFTED)
    scale, verdict = result.design.reporting, result.verdict
    inside = np.unique([low, *abilities[(low < abilities) & (abilities < high)], high])

    def sensitivity(of: Profile, kind: str, unit: str, highest: float) -> Sensitivity:
        """Under `conditional` the verdict, which names the rest, is the more precise."""
        if result.conditional:
            items = result.items[result.items["stimulus" if kind == "passage" else "id"] == unit]
            worst = items.nlargest(1, "exposure_rate")["worst_theta"].item()
        else:
            exposures = np.array([of.highest_among(theta[None]) for theta in inside])
            at = int(np.nan_to_num(exposures, nan=np.inf).argmax())
            worst, highest = scale.score(float(inside[at])), float(exposures[at])
        shifted = {scale.distance(by): of.highest_among(population + by) for by in SHIFTS}
        return Sensitivity(shifted, worst, highest, (scale.score(low), scale.score(high)))

    plain = sensitivity(found, verdict.worst_kind, verdict.worst_item, verdict.highest)
    if (own := verdict.own_caps) is None or (shares := found.of_caps) is None:
        return plain
    return replace(plain, of_caps=sensitivity(shares, own.nearest_kind, own.nearest, own.share))


def by_ability(
    result: Result, examinees: int = 100_000, *, simulator: Simulator | None = None
) -> pd.DataFrame:
    """theta, max_exposure, overlap_rate, bias, rmse and mean_length, over the ability range.

    The step is 0.25 of θ, or a multiple of it if the range is wider than 12. theta, bias and rmse
    are on the reporting scale. With caps of their own there is also max_share_of_cap.
    """
    simulator = simulator or Simulator(result.bank, result.design)
    low, high = ability_range(result.design)
    step = 0.25 * ceil((high - low) / 12)
    thetas = step * np.arange(ceil(low / step), floor(high / step) + 1, dtype=float)
    if len(thetas) < 5:
        thetas = np.linspace(low, high, 5)
    return profile(simulator, result.k, thetas, examinees, _BY_ABILITY).table(
        result.design.reporting
    )


def content_shares(result: Result) -> pd.DataFrame:
    """area, items, target, share and max_exposure; no rows without content balancing."""
    content = content_sequence(result.bank, result.design)
    exposure = pd.Series(result.tally.exposure_rate).groupby(content.of_item)
    table = pd.DataFrame(index=range(len(content.targets))).assign(
        area=pd.Series(content.names),
        items=content.sizes,
        target=content.targets,
        share=exposure.sum() / result.tally.mean_length,
        max_exposure=exposure.max(),
    )
    return table.head(len(content.names)).fillna(0)
