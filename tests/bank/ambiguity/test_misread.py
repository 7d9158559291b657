from functools import partial

import numpy as np
import pytest
from bank_text import assert_refused, bank_from, bank_of, follow

from itemcast.errors import ItemcastError

A, B = np.linspace(0.5, 2, 10), np.linspace(-2, 2, 10)
P_VALUES, CORRELATIONS = np.linspace(0.9, 0.1, 10), np.linspace(0.2, 0.5, 10)


@pytest.mark.parametrize(
    ("columns", "questions"),
    [
        ({"difficulty": P_VALUES, "discrimination": CORRELATIONS, "alpha": A, "beta": B}, 1),
        ({"difficulty": P_VALUES, "discrimination": CORRELATIONS, "a": A, "b": B}, 0),
        ({"a": A, "b": B, "difficulty": B.round(2)}, 0),
        ({"a": A, "b": B, "b_2019": B[::-1]}, 1),
        ({"a": A, "difficulty": P_VALUES, "logits": B}, 1),
        ({**dict.fromkeys("ABCD", P_VALUES / 4), "slope": A, "location": B}, 2),
    ],
)
def test_the_irt_parameters_are_found_among_other_candidates(columns, questions):
    bank = follow(partial(bank_of, columns), *[0] * questions)
    np.testing.assert_allclose([bank.a, bank.b, bank.c, bank.d - 1], [A, B, 0 * A, 0 * A])


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"b": P_VALUES}, "p-values"),
        ({"difficulty": P_VALUES[:3]}, "p-values"),
        ({"difficulty": [1, 2, 3, 2]}, "levels"),
        ({"b": B, "discrimination": CORRELATIONS}, "correlations"),
    ],
)
def test_other_statistics_do_not_pose_as_parameters(columns, message):
    with pytest.raises(ItemcastError, match=message):
        bank_of(columns)
    role, name = list(zip("ba", columns, strict=False))[-1]
    np.testing.assert_allclose(getattr(follow(partial(bank_of, columns), -1), role), columns[name])


def test_a_scale_column_is_used_or_contradicts():
    assert bank_from("a,b,scale / 1,0,1.7", None).scale == 1.7
    assert bank_from("a,b,scale / 1,0,1 / 1,1,2", 1.7).scale == 1.7
    assert bank_from("a,b,D / 1,0,1.7 / 2,0,1", None).slope.tolist() == [1.7, 2]
    assert_refused("a,b,scale / 1,0,1", {"scale": 1}, scale=None)
    assert_refused("a,b,D / 1,0,1", {"scale": 1}, scale=1.7)
    read = partial(bank_from, "a,b,D / 1,0,1.7", scale=1)
    assert (follow(read, 0).scale, follow(read, 1).scale) == (1.7, 1)
