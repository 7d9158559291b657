"""Random numbers as pure functions of an examinee's key, a purpose and a subject.

No draw depends on how many came before it. So an examinee answers an item alike under every
design, whatever the bank's order, the lanes or the threads.
"""

from math import cos, log, sqrt, tau

import numpy as np

from itemcast.arrays import FloatArray
from itemcast.cat.compiled.jit import entry_point, inlined

ABILITY, ANSWER, ACCEPTANCE, TIE, TWIN, GROUP, PROGRESS, PROPORTION, PRICE = range(9)
"""Purposes."""

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


@inlined
def _scramble(bits: np.uint64) -> np.uint64:
    """The output function of SplitMix64 (Steele, Lea & Flood, 2014)."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inlined
def subkey(key: np.uint64, number: int) -> np.uint64:
    """The key of a cohort's examinee, or of one occasion in an examinee's test."""
    return _scramble(key + _GOLDEN * np.uint64(number + 1))


@inlined
def uniform(key: np.uint64, purpose: int, subject: np.uint64) -> float:
    """A draw from (0, 1]. The subject is an item's key, or a subkey."""
    bits = _scramble((key ^ subject) + _GOLDEN * np.uint64(purpose))
    return float(np.int64(bits >> np.uint64(11)) + 1) * 2.0**-53


@inlined
def one_of(count: int, key: np.uint64, purpose: int, number: int) -> np.uintp:
    """A draw from 0 to count − 1."""
    return np.uintp(int((1.0 - uniform(key, purpose, subkey(key, number))) * count))


@entry_point
def draw_abilities(cohort_key: np.uint64, first: int, normal: bool, out: FloatArray) -> None:
    """For each examinee from `first` on, a standard normal draw, or else one from [0, 1)."""
    for index in range(len(out)):
        key = subkey(cohort_key, first + index)
        share = uniform(key, ABILITY, subkey(key, 0))
        out[index] = 1.0 - share
        if normal:
            out[index] = sqrt(-2.0 * log(share)) * cos(tau * uniform(key, ABILITY, subkey(key, 1)))
