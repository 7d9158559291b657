import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from itemcast.errors import ItemcastError
from itemcast.formula.expression import evaluate, parse, size

NAMES = ("a", "b")
finite = st.floats(-1e150, 1e150)
expressions = st.recursive(
    st.sampled_from(NAMES) | finite.map(repr),
    lambda inner: (
        st.builds("({} {} {})".format, inner, st.sampled_from("+-*/"), inner)
        | st.builds("{}({}, {})".format, st.sampled_from(["min", "max"]), inner, inner)
        | st.builds("{}({})".format, st.sampled_from(["exp", "log", "sqrt", "square", "-"]), inner)
    ),
    max_leaves=12,
)


def value(text, a=2.0, b=3.0):
    return evaluate(parse(text, NAMES), {"a": np.array([a]), "b": np.array([b])})[0]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1 + a * b", 7),
        ("a - b - 1", -2),
        ("12 / a / b", 2),
        ("a - -0.5", 2.5),
        ("-(a + b)", -5),
        ("min(a, b) * max(a, 1.5e1)", 30),
        ("exp(a) + log(b) + sqrt(a)", math.exp(2) + math.log(3) + math.sqrt(2)),
        ("square(b) + abs(neg(a))", 11),
        (" 0.25 ", 0.25),
    ],
)
def test_arithmetic(text, expected):
    assert value(text) == pytest.approx(expected)


def test_past_its_domain_an_operation_keeps_the_value_at_the_edge():
    assert value("sqrt(a - b)") == 0
    assert value("log(a - b)") == value("log(a - a)") < -100
    assert value("a / (b - b)") > 1e100


@given(expressions, finite, finite)
def test_every_expression_is_finite(text, a, b):
    assert math.isfinite(value(text, a, b))


def test_size_counts_as_pysr_does():
    assert size(parse("min(a * -1.2, exp(b))", NAMES)) == 6


@pytest.mark.parametrize(
    "text",
    [
        *("", "a +", "a; b", "a\0", "c", "a ** 2", "a.real", "a[0]", "'a'", "True", "1j", "1e999"),
        *("print(a)", "exp(a, b)", "min(a)", "exp(x=a)", "exp(*a)", "lambda: a", "[a for a in b]"),
        *("-" * 4000 + "a", "(" * 1000 + "a" + ")" * 1000, "a+" * 2000 + "a", "a+" * 9000 + "a"),
        "9" * 400,
    ],
    ids=lambda text: repr(text[:20]),
)
def test_anything_but_short_arithmetic_is_refused(text):
    with pytest.raises(ItemcastError, match="the expression"):
        parse(text, NAMES)
