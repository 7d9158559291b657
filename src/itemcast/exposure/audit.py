"""Further questions about a result: other examinees, each ability, content, and other caps."""

from dataclasses import dataclass, replace
from functools import cache
from math import ceil, floor, nan

import numpy as np
import pandas as pd

from itemcast.arrays import FloatArray
from itemcast.cat.ability_grid import ability_range, evenly_spaced
from itemcast.cat.cohort import Purpose
from itemcast.cat.content import content_sequence
from itemcast.cat.simulator import Simulator
from itemcast.cat.tally import Tally
from itemcast.control.fit import Fit
from itemcast.control.protocol import control_for
from itemcast.control.targets import ExposureTargets
from itemcast.exposure.ability_profile import (
    AbilityProfile,
    Question,
    ability_profile,
    audit_sample_factor,
)
from itemcast.exposure.cap_bound import cap_lower_bound
from itemcast.exposure.feasibility import tightest_cap
from itemcast.exposure.results import Calibration, Result

SHIFTS = (-0.5, -0.25, 0.25, 0.5)
"""How far the population's mean is moved, in θ."""
LOWEST_CAP_SEARCHED = 0.02
"""The cost of the cap is not followed below this, where every fit is slow."""

_SENSITIVITY_EXAMINEES = 60_000
_QUANTILES = (np.arange(2000) + 0.5) / 2000
_ROUND_CAPS = (0.5, 0.3, 0.2, 0.15, 0.1, 0.05)
_COST_EXAMINEES = 20_000
_FEWEST_FOR_COST = 4_000


@dataclass(frozen=True)
class Sensitivity:
    """The highest exposure, as k · P(S), among examinees other than the design's.

    It is NaN where k leaves such an examinee without items. Abilities and distances are on the
    reporting scale.

    Attributes:
        shifted: The highest exposure, by how far the population's mean moves.
        worst_ability: The ability at which some item is most exposed.
        at_worst_ability: That item's exposure among examinees of that ability.
        ability_range: The range in which the worst ability was looked for.
        of_caps: With item-specific caps, the same for exposure as a share of each item's cap.
    """

    shifted: dict[float, float]
    worst_ability: float
    at_worst_ability: float
    ability_range: tuple[float, float]
    of_caps: "Sensitivity | None" = None

    @property
    def distances(self) -> list[float]:
        """The distances that `if_mean_moves` takes, the shortest first."""
        return sorted(shift for shift in self.shifted if shift > 0)

    def if_mean_moves(self, distance: float) -> float:
        """The highest exposure if the mean moves this far in the worse of the two directions."""
        return float(np.max([self.shifted[-distance], self.shifted[distance]]))


def stress(result: Result, *, simulator: Simulator | None = None) -> Sensitivity:
    """Find how high exposure gets under the same k if the examinees are not the design's.

    Args:
        result: What `calibrate` or `simulate` returned.
        simulator: One that was already built for the result's test, to save building it again.

    Returns:
        The highest exposure if the population's mean moves by 0.25 or 0.5 in θ, and among
        examinees of any one ability.

    Examples:
        >>> from itemcast.exposure import audit
        >>> result = itemcast.calibrate("examples/bank.csv", scale=1.7, margin=0.1)
        >>> audit.stress(result).if_mean_moves(0.5) > result.verdict.cap
        True
    """
    simulator = simulator or Simulator(result.bank, result.design)
    population = result.design.population.quantiles(_QUANTILES)
    low, high = ability_range(result.design)
    lowest, highest = min(low, population[0] + SHIFTS[0]), max(high, population[-1] + SHIFTS[-1])
    step = max(0.1, (highest - lowest) / 100)
    abilities = evenly_spaced(floor(10 * lowest) / 10, ceil(10 * highest) / 10, step)
    found = ability_profile(simulator, result.k, abilities, _SENSITIVITY_EXAMINEES, Question.STRESS)
    scale, verdict = result.design.reporting, result.sittings[0].verdict
    inside = np.unique([low, *abilities[(low < abilities) & (abilities < high)], high])

    def sensitivity(of: AbilityProfile, kind: str, name: str, highest: float) -> Sensitivity:
        if result.conditional:
            # The verdict has already found the worst item and ability, from a larger sample.
            items = result.items[result.items["stimulus" if kind == "passage" else "id"] == name]
            worst = items.nlargest(1, "exposure_rate")["worst_theta"].item()
        else:
            exposures = np.array([of.highest_among(theta[None]) for theta in inside])
            at = int(np.nan_to_num(exposures, nan=np.inf).argmax())
            worst, highest = scale.score(float(inside[at])), float(exposures[at])
        shifted = {scale.distance(by): of.highest_among(population + by) for by in SHIFTS}
        return Sensitivity(shifted, worst, highest, (scale.score(low), scale.score(high)))

    plain = sensitivity(found, verdict.worst_kind, verdict.worst_item, verdict.highest)
    if (caps := verdict.own_caps) is None or (shares := found.of_caps) is None:
        return plain
    return replace(plain, of_caps=sensitivity(shares, caps.nearest_kind, caps.nearest, caps.share))


def by_ability(
    result: Result, examinees: int = 100_000, *, simulator: Simulator | None = None
) -> pd.DataFrame:
    """Measure exposure and precision among examinees of each ability in the design's range.

    Args:
        result: What `calibrate` or `simulate` returned.
        examinees: The size of the sample, which all abilities share. A wider `margin` lowers it.
        simulator: One that was already built for the result's test, to save building it again.

    Returns:
        theta, max_exposure, overlap_rate, bias, rmse, mean_length and, with item-specific caps,
        max_share_of_cap. The step is 0.25 in θ, or a multiple of it if the range is wider than 12.
        theta, bias and rmse are on the reporting scale.

    Examples:
        >>> from itemcast.exposure import audit
        >>> result = itemcast.calibrate("examples/bank.csv", scale=1.7, margin=0.1)
        >>> audit.by_ability(result)["theta"].head(3).tolist()
        [-3.0, -2.75, -2.5]
    """
    simulator = simulator or Simulator(result.bank, result.design)
    low, high = ability_range(result.design)
    step = 0.25 * ceil((high - low) / 12)
    thetas = step * np.arange(ceil(low / step), floor(high / step) + 1, dtype=float)
    if len(thetas) < 5:
        thetas = np.linspace(low, high, 5)
    found = ability_profile(simulator, result.k, thetas, examinees, Question.BY_ABILITY)
    return found.table(result.design.reporting)


def content_shares(result: Result) -> pd.DataFrame:
    """Compare each content area's share of the items given with its target.

    Args:
        result: What `calibrate` or `simulate` returned.

    Returns:
        area, items, target, share and max_exposure. There are no rows without content balancing.

    Examples:
        >>> from itemcast.exposure import audit
        >>> result = itemcast.simulate("examples/bank.csv", "examples/design.yaml", examinees=100)
        >>> audit.content_shares(result)["share"].sum().round(6).item()
        1.0
    """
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


def cost_of_cap(result: Result, *, simulator: Simulator | None = None) -> pd.DataFrame:
    """Compare the test under other caps and none, each from a short exposure calibration.

    Args:
        result: What `calibrate` or `simulate` returned.
        simulator: One that was already built for the result's test, to save building it again.

    Returns:
        cap, rmse (on the reporting scale), mean_length, overlap_rate, unused_items and, with cuts,
        wrong_decisions. The caps run from 1, which is no control, down to the tightest within
        reach, and include the design's if it is in that range. `attrs["reaches_tightest"]` is False
        if they stop at 0.02 instead or, under constraints, at the design's cap. With item-specific
        caps, only those follow the first row, with NaN for their cap.

    Examples:
        >>> from itemcast.exposure import audit
        >>> result = itemcast.calibrate("examples/bank.csv", scale=1.7, margin=0.1)
        >>> audit.cost_of_cap(result)["cap"].head(4).tolist()
        [1.0, 0.5, 0.3, 0.2]
    """
    simulator = simulator or Simulator(result.bank, result.design)
    control, cap = control_for(result.design), result.design.max_exposure
    targets = ExposureTargets.of(simulator.test, result.conditional)
    bound = cap_lower_bound(simulator, targets).cap

    @cache
    def fit_at(each: float) -> Fit:
        # Only a cap near the lower bound needs a fit good enough to tell whether it holds.
        return control.rough_fit(simulator, targets, each, 0.4 if each < 3 * bound else 0.15)

    def row_for(each: float) -> dict[str, float]:
        if each == cap and isinstance(result, Calibration):
            test, k = simulator, result.k
        else:
            test, k = fit_at(each).simulator, fit_at(each).k
        return _cost_row(test, nan if targets.pool.has_item_caps else each, k)

    # `tightest` is the lowest cap to show. At 1, only the row without control is left.
    tightest = cap if result.verdict.holds and result.is_controlled else 1
    caps, reaches_tightest = [], False
    if targets.pool.has_item_caps:
        if result.verdict.holds or (bound < cap and fit_at(cap).is_within_reach):
            caps = [cap]
    else:
        if not targets.pool.uses_shadow_test:
            lowest = LOWEST_CAP_SEARCHED
            if bound < lowest and fit_at(lowest).is_within_reach:
                tightest = lowest
            else:
                tightest = tightest_cap(fit_at, targets, max(bound, lowest), tightest)
            reaches_tightest = tightest > lowest
        caps = [each for each in {tightest, cap, *_ROUND_CAPS} if tightest <= each < 1]
    rows = [_cost_row(simulator.unpriced(), 1.0, None), *map(row_for, sorted(caps, reverse=True))]
    table = pd.DataFrame(rows)
    table.attrs["reaches_tightest"] = reaches_tightest
    return table


def cost_tally(simulator: Simulator, k: FloatArray | None, effort: float) -> Tally:
    """Simulate the examinees whom every comparison of costs shares."""
    examinees = max(ceil(_COST_EXAMINEES * effort), _FEWEST_FOR_COST)
    return simulator.run(k, examinees, stream=(Purpose.AUDIT, Question.COST))


def _cost_row(simulator: Simulator, cap: float, k: FloatArray | None) -> dict[str, float]:
    # Tests under a tight cap are slow, with their many rejections.
    tally = cost_tally(
        simulator, k, (10 * cap if cap < 0.1 else 1) * audit_sample_factor(simulator)
    )
    return {
        "cap": cap,
        "rmse": simulator.design.reporting.distance(tally.rmse),
        **({"wrong_decisions": 1 - tally.decisions.agreement} if tally.decisions else {}),
        "mean_length": tally.mean_length,
        "overlap_rate": tally.overlap_rate,
        "unused_items": tally.unused_items,
    }
