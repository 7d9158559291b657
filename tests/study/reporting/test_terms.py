import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from itemcast.formula.expression import evaluate, parse
from itemcast.formula.methods import TERMINALS
from itemcast.study.reporting.terms import ITEMS_HIGH_IN, explain, simplified, terms_of

NAMES = list(TERMINALS["relative"])
FORMS = (
    *("({} + {})", "({} - {})", "({} * {})", "({} / load)", "({} / 4)"),
    *("min({}, {})", "max({}, {})", "neg({})", "abs({})"),
)
expressions = st.recursive(
    st.sampled_from([*NAMES, "0.5", "-2.0", "1"]),
    lambda inner: st.builds(str.format, st.sampled_from(FORMS), inner, inner),
    max_leaves=10,
)


@given(expressions)
def test_simplifying_keeps_the_value(text):
    values = dict(zip(NAMES, np.random.default_rng(0).uniform(0.5, 2, (5, 8)), strict=True))
    tree = parse(text, NAMES)
    assert evaluate(simplified(tree), values) == pytest.approx(evaluate(tree, values), abs=1e-9)


@pytest.mark.parametrize(
    ("text", "simple"),
    [
        ("ending + ending + load", "load + 2 * ending"),
        ("0.5 + (slope - 2) * ending - slope * ending", "-2 * ending + 0.5"),
        ("(load + 1) * (load - 1)", "square(load) - 1"),
        ("1 / max(1, load + slope - slope)", "1 / max(1, load)"),
        ("load - load", "0"),
    ],
)
def test_like_terms_are_collected(text, simple):
    assert simplified(parse(text, NAMES)) == parse(simple, NAMES)


def test_each_term_has_a_sentence_that_follows_its_sign():
    assert list(ITEMS_HIGH_IN) == NAMES
    terms = terms_of(parse("load + ending * (slope - 1) - 0.1", NAMES))
    own, ending, steep, constant = (explain(*term) for term in terms.items())
    assert own.startswith("The flow’s own answer")
    assert ending.startswith("Takes load off")
    assert steep.startswith("Adds load")
    assert "very end of the test and steep" in steep
    assert constant.endswith("raises k, for every item alike.")
