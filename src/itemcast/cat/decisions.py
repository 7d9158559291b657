"""What cut scores decide about each examinee. Cuts are in θ, from lowest to highest.

The mean of each array is the figure that its function names.
"""

from collections.abc import Sequence

import numpy as np

from itemcast.arrays import BoolArray, FloatArray, IndexArray
from itemcast.cat.outcomes import Outcomes


def levels(scores: FloatArray, cuts: Sequence[float]) -> IndexArray:
    """How many cuts each score reaches. One that is on a cut reaches it."""
    return np.searchsorted(cuts, scores, side="right")


def passed(outcomes: Outcomes, cuts: Sequence[float]) -> BoolArray:
    """The pass rate: the estimate reaches the lowest cut."""
    return levels(outcomes.estimates, cuts) > 0


def accurate(outcomes: Outcomes, cuts: Sequence[float]) -> BoolArray:
    """Decision accuracy: the estimate is on the same side of every cut as the true ability."""
    return np.equal(levels(outcomes.estimates, cuts), levels(outcomes.abilities, cuts))


def falsely_passed(outcomes: Outcomes, cuts: Sequence[float]) -> BoolArray:
    """The false pass rate: the estimate reaches a cut that the true ability doesn't."""
    return levels(outcomes.estimates, cuts) > levels(outcomes.abilities, cuts)


def falsely_failed(outcomes: Outcomes, cuts: Sequence[float]) -> BoolArray:
    """The false fail rate: the estimate misses a cut that the true ability reaches."""
    return levels(outcomes.estimates, cuts) < levels(outcomes.abilities, cuts)


def consistent(first: Outcomes, second: Outcomes, cuts: Sequence[float]) -> BoolArray:
    """Decision consistency: two sittings put the examinee on the same side of every cut."""
    return np.equal(levels(first.estimates, cuts), levels(second.estimates, cuts))
