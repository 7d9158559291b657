"""Groups of simulated examinees, and the keys that keep them apart."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from itemcast.arrays import FloatArray
from itemcast.cat.ability_grid import AbilityGrid
from itemcast.cat.compiled.draws import draw_abilities
from itemcast.population.model import Population

Stream = int | tuple[int, ...]


class Purpose(IntEnum):
    """Leads each stream, so that no examinee serves two purposes."""

    SIMULATE = 0
    FIT = 1
    CHECK = 2
    AUDIT = 3
    TIES = 4
    COMPARE = 9


class Cohort(NamedTuple):
    """Examinees to simulate. Cohorts of one seed and stream are the same people in any design."""

    population: Population | AbilityGrid
    examinees: int
    stream: Stream
    retake: bool = False
    """The same people in a second sitting, with other answers and other draws."""

    def draw(self, seed: int, examinees: range) -> tuple[FloatArray, FloatArray | None]:
        """These examinees' abilities and, if they have their own, their priors."""
        draws, population = np.empty(len(examinees)), self.population
        draw_abilities(cohort_key(seed, self.stream), examinees.start, population.is_normal, draws)
        return population.abilities_for(draws), population.priors_for(draws)


def cohort_key(seed: int, stream: Stream) -> np.uint64:
    spawn_key = stream if isinstance(stream, tuple) else (stream,)
    return np.uint64(np.random.SeedSequence(seed, spawn_key=spawn_key).generate_state(1, "u8")[0])
