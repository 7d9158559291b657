"""Planning the later sittings of a test, each of which has its own k unless few people reach it."""

from collections.abc import Sequence
from math import ceil, sqrt

import numpy as np

from itemcast.arrays import FloatArray
from itemcast.cat.adaptive_test import AdaptiveTest
from itemcast.cat.cohort import Cohort, Purpose
from itemcast.cat.retakes import Reach, Sittings, failed
from itemcast.cat.simulator import Simulator
from itemcast.errors import ItemcastError
from itemcast.messages import list_some

RARE = 0.05
"""Sittings that a smaller share of people reach have one k between them."""

_PILOT, _SHADOW_PILOT = 20_000, 2_000
_MOST_PILOTS = 10
_ENOUGH_RETAKERS, _FEWEST_RETAKERS = 1_000, 30
_LEAST_YIELD = 0.005
"""Of those who are drawn as possible retakers. Below it, sampling them would take too long."""


def next_sittings(simulator: Simulator, k_so_far: Sequence[FloatArray], share_k: bool) -> Simulator:
    """The simulator for the sitting after this one's or, with `share_k`, for all the rare ones.

    `k_so_far` has the k of every sitting up to this simulator's last.
    """
    first, reach = len(k_so_far) + 1, [*simulator.test.sittings.reach]
    while True:
        before = range(len(reach), len(reach) + 1)
        # The k of a rare sitting is not set yet, and hardly changes who fails it.
        earlier_k = (*k_so_far, *[k_so_far[-1]] * (before.start - first))[: before.start - 1]
        previous = simulator.in_sittings(Sittings(before, earlier_k, tuple(reach)))
        reach.append(_reach_after(previous, k_so_far[-1]))
        if not share_k or reach[-1].share >= RARE or len(reach) == simulator.design.sittings:
            numbers = range(first, len(reach) + 1)
            return simulator.in_sittings(Sittings(numbers, tuple(k_so_far), tuple(reach)))


def _reach_after(simulator: Simulator, k: FloatArray) -> Reach:
    design, sittings = simulator.design, simulator.test.sittings
    if design.retake == "all":
        return Reach()
    sitting, size = sittings.numbers.start, _SHADOW_PILOT if simulator.test.shadow else _PILOT
    tested, abilities = 0, np.empty(0)
    while tested < _MOST_PILOTS * size and len(abilities) < _ENOUGH_RETAKERS * size / _PILOT:
        cohort = Cohort(design.population, size, (Purpose.RETAKES, sitting, tested))
        found = simulator.outcomes(k, cohort)
        abilities = np.append(abilities, found.abilities[failed(design, found.estimates)])
        tested += size
    share = sittings.reach[-1].share * len(abilities) / tested
    if len(abilities) >= _FEWEST_RETAKERS:
        ablest = design.population.share_up_to(abilities.max() - design.growth * (sitting - 1))
        # The ablest retaker in a sample is less able than the ablest there can be.
        least_able = min(1.0, ablest * (1.1 + 5 / sqrt(len(abilities))))
        if share / least_able >= _LEAST_YIELD:
            return Reach(share, least_able)
    raise ItemcastError(
        f"only about {ceil(1e6 * share):,} people in a million reach sitting {sitting + 1}, which "
        f"is too few to simulate. Give `sittings={sitting}`, or check `cut` and `growth`."
    )


def refuse_too_few_items(test: AdaptiveTest) -> None:
    """Nobody gets an item twice, so the bank must hold a whole test for every sitting."""
    count, bank, content = test.design.sittings, test.bank, test.content
    if count == 1:
        return
    if test.shadow:
        from itemcast.blueprint.forced import least_cap

        blueprint = test.shadow.blueprint
        least = least_cap(blueprint, np.arange(blueprint.variable_count) >= len(bank))
        if least.cap * count <= 1 + 1e-6:
            return
        most = int(1 / least.cap + 1e-6)
        cause = f"the constraints {list_some(list(map(str, least.because)))} allow at most {most}"
    else:
        most = next(n for n in range(count, 0, -1) if n == 1 or _short_area(test, n) is None)
        if most == count:
            return
        area = _short_area(test, count) or 0
        enemies = ", besides those that its enemies remove" if test.enemies else ""
        cause = (
            f"each may take {content.quotas[area]} of the {content.sizes[area]:,} items in "
            f"{content.describe(area)}{enemies}"
        )
    raise ItemcastError(
        f"{bank.source} is too small for {count} tests with no item in common: {cause}. Add "
        f"items, shorten the test, or give `sittings={most}`."
    )


def _short_area(test: AdaptiveTest, sitting: int) -> int | None:
    last = test.in_sittings(Sittings(range(sitting, sitting + 1)))
    return last.short_area(np.ones(len(test.bank), bool))
