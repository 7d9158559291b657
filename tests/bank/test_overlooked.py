import pytest
from bank_text import bank_from

from itemcast.errors import ItemcastError


@pytest.mark.parametrize(
    "text, message",
    [
        ("a,b,c (guessing) / 1,0,0.2 / 1,1,0.15", "looks like the guessing"),
        ("a,b,gamma / 1,0,0.2 / 1,1,0", "gamma looks like the guessing"),
        ("a1,d,chance / 1,0,0.2 / 1,1,0.1", "chance looks like the guessing"),
        ("a,b,c,upper / 1,0,0.2,0.95 / 1,1,0.1,1", "upper looks like the upper"),
        ("a1,d,top / 1,0,0.95 / 1,1,1", "top looks like the upper"),
        ("a,b,cb1,cb2 / 1,0,-0.5,0.5", "category parameters"),
        ("a,b,scale / 1,0,1.7", "says 1.7, but the scale given is 1"),
    ],
)
def test_a_parameter_under_an_unknown_name_is_not_dropped(text, message):
    with pytest.raises(ItemcastError, match=message):
        bank_from(text, 1)


@pytest.mark.parametrize(
    "text",
    [
        "a,b,SE(a),b_se,p_value,pt_biserial,exposure / 1,0,0.1,0.2,0.3,0.3,0.1",
        "a,b,c,gamma / 1,0,0,0.2",
        "a,b,d,upper / 1,0,1,0.95",
        "a,b,model,gamma / 1,0,2PL,0.2",
        "a,b,share / 1,0,0.2 / 1,1,0.8",
        "a,b,scale / 1,0,2",
    ],
)
def test_other_columns_are_ignored(text):
    bank = bank_from(text, 1)
    assert (set(bank.c), set(bank.d)) == ({0}, {1})
