import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_up import logistic_bank

from itemcast import Design
from itemcast.blueprint.attributes import item_attributes
from itemcast.blueprint.columns_used import columns_used
from itemcast.blueprint.conditions import evaluate
from itemcast.errors import ItemcastError


def matching(condition, bank):
    return "".join(map(str, np.flatnonzero(evaluate(condition, item_attributes(bank, None)) == 1)))


@pytest.mark.parametrize(
    ("expected", "spellings"),
    [
        ("036", ["DOK == 1", "dok=1", 'Dok == "1"', "1 == DOK", "DOK == 1L", "DOK == 1.0"]),
        ("12457", ["DOK >= 2", "DOK ≥ 2", "DOK <> 1", "!DOK == 1", "NOT (dok == 1)", "~(DOK<2)"]),
        ("12457", ["DOK %in% c(2, 3)", "dok IN [2, 3,]", "DOK %IN% 2:3", "DOK.isin([2, 3])"]),
        ("036", ["DOK not in (2, 3)", "!(DOK %in% C(2:3))", "! DOK %in% c('2', '3')"]),
        ("024", ['CONTENT.AREA == "Alg"', "content_area == 'ALG'", "`Content Area` == “alg”"]),
        ("6", ['CONTENT.AREA %in% c("Data, chance", "absent")', 'ID == "i6"', "INDEX == 7"]),
        ("0235", ["DOK == 3 | DOK == 1 & WORDS < 50", "DOK == 3 or DOK == 1 and WORDS < 50"]),
        ("023", ["(DOK == 3 || DOK == 1) && WORDS < 50"]),
        ("24", ["is.na(PVAL)", "PVAL is None", "pval.isna()", "PVAL %in% c(NA)"]),
        ("013567", ["!is.na(PVAL)", "PVAL is not None", "PVAL.notna()"]),
        ("1357", ["PVAL >= .5", "!(PVAL < 0.5)", "anchor == False", "!ANCHOR"]),
        ("0367", ["PVAL != 0.5"]),
        ("235", ["PVAL > 0.8 | DOK == 3"]),
        ("7", ["is.na(CONTENT.AREA)", 'CONTENT.AREA == ""', 'STID == "NA"']),
        ("3456", ['STID != "p"']),
        ("2345", ["-0.5 <= b <= 0.5", "abs(B) < 1", "b>-1 & b<1"]),
        ("0", ["b<-1", "B < −1", "WORDS / DOK + 2 * -b == 14"]),
    ],
)
def test_spellings_of_one_condition(small_bank, expected, spellings):
    assert {each: matching(each, small_bank) for each in spellings} == dict.fromkeys(
        spellings, expected
    )


@pytest.mark.parametrize(
    ("condition", "cause"),
    [
        ("DEPTH == 1", "no column DEPTH"),
        ("CONTENT.AREA == Alg", "Text needs quotes"),
        ('CONTENT.AREA == "Alg', "Check its quotes"),
        ("CONTENT.AREA > 2", "'Alg' for i0"),
        ('DOK == "high"', "a number in place of 'high'"),
        ("DOK == 1 | 2", "true or false"),
        ("DOK == c(1, 2)", "after %in%"),
        ("PVAL < 0,5", "decimal point"),
        ("(DOK == 1", "ends where it needs )"),
        ("DOK == 1 WORDS", "has 'WORDS'"),
        ('ID %in% c("i1", "i9")', "nothing has the ID i9"),
        ("system('ls')", "can't use system()"),
        ("__import__('os')", "can't use __import__()"),
        ("(" * 3000 + "DOK == 1" + ")" * 3000, "20 deep"),
        ("abs(" * 3000, "20 deep"),
        ("DOK == 1 | " * 3000, "20,000 characters"),
        ("DOK %in% 1:1e12", "20,000 values"),
    ],
    ids=lambda text: text[:30],
)
def test_a_bad_condition_names_its_cause(small_bank, condition, cause):
    with pytest.raises(ItemcastError, match=re.escape(cause)):
        matching(condition, small_bank)


def test_long_chains_need_no_recursion(small_bank):
    assert matching("DOK == 3 | " * 1500 + "!" * 1500 + "DOK == 3", small_bank) == "25"


@pytest.mark.parametrize("other", ["mc", "MC.", "ＭＣ"])
def test_values_that_barely_differ_are_not_guessed_at(other):
    bank = logistic_bank(1, [0, 0, 0], kind=["MC", other, "CR"])
    assert matching(f'KIND %in% c("MC", "{other}")', bank) == "01"
    assert matching('KIND == "cr"', bank) == "2"
    with pytest.raises(ItemcastError, match=f"both MC and {other}"):
        matching('KIND == "MC"', bank)


comparisons = st.builds(
    "{} {} {}".format,
    st.sampled_from(["dok", "words / 20", "dok * 2 - 1"]),
    st.sampled_from(["==", "!=", "<", "<=", ">", ">="]),
    st.integers(0, 4),
)
conditions = st.recursive(
    comparisons,
    lambda inner: (
        st.builds("{} {} {}".format, inner, st.sampled_from(["and", "or"]), inner)
        | st.builds("not {}".format, inner)
        | st.builds("({})".format, inner)
    ),
    max_leaves=8,
)


@given(conditions)
def test_both_spellings_agree_with_python(small_bank, condition):
    cells = zip(small_bank.labels["dok"], small_bank.labels["words"], strict=True)
    holds = [eval(condition, {"dok": int(dok), "words": int(words)}) for dok, words in cells]
    in_r = condition.replace("and", "&").replace(" or ", " | ").replace("not ", "!").upper()
    expected = "".join(map(str, np.flatnonzero(holds)))
    assert matching(condition, small_bank) == matching(in_r, small_bank) == expected


WORDS = "DOK ID PVAL c ( ) [ ] , : %in% not is None == < & | ! - * 1 1e999 'a' abs is.na TRUE"


@given(st.lists(st.lists(st.sampled_from(WORDS.split()), max_size=7), min_size=30, max_size=30))
def test_any_text_is_read_or_refused(small_bank, texts):
    for words in texts:
        try:
            assert set(matching(" ".join(words), small_bank)) <= set("01234567")
        except ItemcastError as error:
            assert str(error)


@pytest.mark.parametrize("column, named", [("thème", "the\u0300me"), ("the\u0300me", "thème")])
def test_a_column_counts_as_used_however_its_accents_are_encoded(column, named):
    rows = [{"type": "Number", "what": "Item", "condition": f'`{named}` == "x"', "lb": 1, "ub": 1}]
    design = Design(length=1, constraints=rows)
    assert columns_used(logistic_bank(1, [0, 1]), design, [column]) == [column]
