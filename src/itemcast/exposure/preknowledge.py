"""What candidates gain when earlier examinees of their own ability pass items on to them."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from math import ceil, sqrt
from numbers import Real

import numpy as np

from itemcast.arrays import FloatArray
from itemcast.cat.block_runner import RanOutError
from itemcast.cat.cohort import Cohort, Purpose, cohort_key
from itemcast.cat.compiled.state import NO_ITEM, ItemLists
from itemcast.cat.outcomes import Outcomes
from itemcast.cat.simulator import Simulator
from itemcast.cat.tally import INTERVAL_Z
from itemcast.errors import ItemcastError
from itemcast.exposure.ability_profile import audit_sample_factor
from itemcast.limits import MAX_FRIENDS
from itemcast.messages import shorten, suggest
from itemcast.population.model import Population

USUAL_FRIENDS = (1, 5, 20)
ITEMS_PASSED_ON = 20
BELOW_THE_CUT = 0.3
"""In θ."""

_CANDIDATES, _FEWEST_CANDIDATES = 10_500, 1_500
_FEWEST_CIRCLES = 50
_CELLS_AT_ONCE = 1_000_000


@dataclass(frozen=True)
class Preknowledge:
    """The figures for one number of friends, in first sittings.

    Attributes:
        known_share: The mean share of their own test that candidates knew.
        gain: The mean rise in score, on the reporting scale, over the same test without friends.
        gain_margin: Half the width of its 95% interval.
        pass_rate, pass_rate_without: With cuts, the share who reach the lowest one among candidates
            0.3 in θ below it, with these friends and with none.
    """

    friends: int
    known_share: float
    gain: float
    gain_margin: float
    pass_rate: float | None = None
    pass_rate_without: float | None = None

    @property
    def summary(self) -> dict[str, float]:
        return {name: value for name, value in asdict(self).items() if value is not None}


def checked_friends(friends: int | Iterable[int] | None) -> list[int]:
    """From fewest to most."""
    if friends is None:
        return []
    is_list = isinstance(friends, Iterable) and not isinstance(friends, str)
    counts = list(friends) if is_list else [friends]  # type: ignore[arg-type]
    for count in counts:
        is_number = isinstance(count, Real) and not isinstance(count, bool)
        if not is_number or count not in range(1, MAX_FRIENDS + 1):
            raise ItemcastError(
                f"`friends` has {shorten(repr(count))}: give whole numbers from 1 to "
                f"{MAX_FRIENDS}, such as {suggest('friends', list(USUAL_FRIENDS))}"
            )
    return sorted(set(map(int, counts)))  # type: ignore[arg-type]


def preknowledge(simulator: Simulator, k: FloatArray, friends: Sequence[int]) -> list[Preknowledge]:
    """The figures for each of these numbers of friends."""
    if not friends:
        return []
    design, size = simulator.design, max(*friends, *USUAL_FRIENDS) + 1
    candidates = max(_CANDIDATES * audit_sample_factor(simulator), _FEWEST_CANDIDATES)
    count = max(ceil(candidates / size), _FEWEST_CIRCLES)
    everyone = _Circles(simulator, k, design.population, count, size, stream=0)
    if design.cut:
        weak = design.population.at(design.cut[0] - BELOW_THE_CUT)
        failing = _Circles(simulator, k, weak, count, size, stream=1)
    found = []
    for number in friends:
        known, briefed = everyone.briefed_by(number)
        gains = design.reporting.distance(briefed.estimates - everyone.honest.estimates)
        # Each circle is a stratum of ability, so neighbours' differences show the sampling error.
        variance = np.square(np.diff(gains.reshape(count, size).mean(axis=1))).mean() / 2 / count
        share = _count_known(briefed.items, known, len(simulator.bank)) / briefed.lengths
        figures = [share.mean(), gains.mean(), INTERVAL_Z * sqrt(variance)]
        if design.cut:
            both = failing.briefed_by(number)[1], failing.honest
            figures += [np.mean(each.estimates >= design.cut[0]) for each in both]
        found.append(Preknowledge(number, *map(float, figures)))
    return found


def one_friends_gain(simulator: Simulator, k: FloatArray, theta: float) -> float:
    """Among examinees of one ability, or NaN if k leaves some of them without items."""
    design = simulator.design
    pairs = ceil(max(_CANDIDATES * audit_sample_factor(simulator), _FEWEST_CANDIDATES) / 4)
    try:
        circles = _Circles(simulator, k, design.population.at(theta), pairs, 2, stream=2)
        gains = circles.briefed_by(1)[1].estimates - circles.honest.estimates
    except RanOutError:
        return np.nan
    return design.reporting.distance(float(gains.mean()))


def passed_on(tests: ItemLists, seed: int, cohort: Cohort) -> ItemLists:
    """A random ITEMS_PASSED_ON of each of the cohort's tests, or all of a shorter one."""
    if tests.shape[1] <= ITEMS_PASSED_ON:
        return tests
    draws = np.random.default_rng(int(cohort_key(seed, cohort.stream))).random(tests.shape)
    places = np.where(tests == NO_ITEM, 1, draws).argsort(axis=1)[:, :ITEMS_PASSED_ON]
    return np.take_along_axis(tests, places, axis=1)


class _Circles:
    """Circles of friends, each of one ability and prior, which together span the population.

    Everyone takes the test unaided. That test is both their own baseline and what they pass on to
    the others of their circle, so a candidate with 20 friends costs two tests and not 22.
    """

    def __init__(
        self,
        simulator: Simulator,
        k: FloatArray,
        population: Population,
        count: int,
        size: int,
        stream: int,
    ) -> None:
        seed, streams = simulator.design.seed, (Purpose.FRIENDS, stream)
        random = np.random.default_rng([seed, *streams])
        shares = (np.arange(count) + random.uniform(1e-9, 1 - 1e-9, count)) / count
        chosen = (
            population.quantiles(shares).repeat(size),
            population.priors_for(shares.repeat(size)),
        )
        self._simulator, self._k = simulator, k
        self._cohort = Cohort(population, count * size, streams, chosen=chosen)
        self.honest = simulator.outcomes(k, self._cohort, with_items=True)
        self._told = passed_on(self.honest.items, seed, self._cohort).reshape(count, size, -1)

    def briefed_by(self, friends: int) -> tuple[ItemLists, Outcomes]:
        """What each knows from the next so many of their circle, and their test with that."""
        size = self._told.shape[1]
        others = (np.arange(size)[:, None] + np.arange(1, friends + 1)) % size
        known = self._told.take(others, axis=1).reshape(self._cohort.examinees, -1)
        cohort = self._cohort._replace(known=known)
        return known, self._simulator.outcomes(self._k, cohort, with_items=True)


def _count_known(tests: ItemLists, known: ItemLists, bank_size: int) -> FloatArray:
    counts, step = np.empty(len(tests)), ceil(_CELLS_AT_ONCE / bank_size)
    for first in range(0, len(tests), step):
        rows = slice(first, first + step)
        is_known = np.zeros((len(counts[rows]), bank_size + 1), bool)
        np.put_along_axis(is_known, known[rows], True, axis=1)
        is_known[:, NO_ITEM] = False
        counts[rows] = np.take_along_axis(is_known, tests[rows], axis=1).sum(axis=1)
    return counts
