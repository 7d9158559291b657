import pytest
from bank_text import assert_refused, bank_from


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (",0,0,1", "a is blank"),
        ("1,NA,0,1", "b is blank"),
        ("1,0,,1", "c is blank"),
        ("1,0,0,", "d is blank"),
        ("1,inf,0,1", "b is 'inf'"),
        ("0,0,0,1", "a is 0"),
        ("-0.5,0,0,1", "a is -0.5"),
        ("101,0,0,1", "limit of 100"),
        ("1,-999,0,1", "b is -999"),
        ("1,0,-1.4,1", "-1.4.*logit"),
        ("1,0,1,1", "lower asymptote"),
        ("1,0,0.5,0.5", "lower asymptote"),
        ("1,0,0,1.7", "upper asymptote"),
        ("1,0,0,-2.2", "upper asymptote"),
    ],
)
def test_a_bad_parameter_is_refused_by_file_and_item(row, message):
    text = f"id,a,b,c,d / good,1,0,0,1 / bad,{row}"
    error = assert_refused(text, f"item bad: .*{message}")
    assert (error.items, error.suggestions[-1]) == (("bad",), {"skip_unusable": True})
    bank = bank_from(text, skip_unusable=True)
    assert (bank.ids, bank.retired) == (("good",), {"bad"})
    assert bank.notes[-1].endswith(": bad.")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b,c / 1,0,-1.4 / 1,1,-2 / 1,2,0.1", "logit"),
        ("model,a,b1,b2 / GR,1,1,0 / GR,1,2,1 / GR,1,0,1", "out of order"),
        ("model,a,b / 2PL,1,0 / nominal,1,0", "nominal"),
        ("a,b / 1,0 / 1,1 / 1,(0.63)", "Put a finite number"),
        ("a,b / 0,0 / -1,0", "a is 0"),
    ],
)
def test_skipping_hides_no_fault_of_the_whole_bank(text, message):
    assert_refused(text, message, skip_unusable=True)


def test_the_error_lists_every_item_with_the_fault():
    assert assert_refused("id,a,b / x,0,0 / y,0,0 / z,0,0", "2 more").items == ("x", "y", "z")


def test_extreme_but_real_items_open():
    bank = bank_from("a,b / 50,0 / 0.01,29.27")
    assert (bank.a.tolist(), bank.b.tolist()) == ([50, 0.01], [0, 29.27])


@pytest.mark.parametrize("thresholds", ["1,0", "1,1"])
def test_only_graded_thresholds_must_rise(thresholds):
    assert_refused(f"model,a,b1,b2 / graded,1,{thresholds}", "out of order")
    assert bank_from(f"model,a,b1,b2 / GPC,1,{thresholds}").top_score == [2]


def test_a_gap_among_thresholds_is_refused():
    assert_refused("model,a,b1,b2,b3 / GPC,1,0,,1", "without gaps")
    assert_refused("model,a,b1,b3 / GPC,1,0,1", "without gaps")


def test_the_limit_is_twenty_thresholds():
    def item(count):
        numbers = range(1, count + 1)
        return "model,a" + "".join(f",b{j}" for j in numbers) + " / GPC,1" + ",0" * count

    assert bank_from(item(20)).top_score == [20]
    assert_refused(item(21), "more than 20 thresholds")
