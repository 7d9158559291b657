import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_up import three_parameter_bank

from itemcast import Design, ItemcastError
from itemcast.cat.content import content_sequence

BANK = three_parameter_bank(90, area="xyz" * 30)


def sequence(content, length=20, column="area"):
    return content_sequence(BANK, Design(length=length, content_column=column, content=content))


@pytest.mark.parametrize("shares", [(90, 5, 5), (0.9, 0.05, 0.05)])
def test_rare_areas_get_their_one_item(shares):
    assert list(sequence(dict(zip("xyz", shares, strict=True))).quotas) == [18, 1, 1]


def test_ties_go_to_the_area_named_first_in_any_letter_case():
    order = sequence({"Z": 0.333, "x": 0.333, "Y": 0.333}, 6, "AREA")
    assert [order.names[area] for area in order.at_position] == ["Z", "x", "Y"] * 2


@given(st.integers(0, 50), st.integers(0, 50), st.integers(1, 30))
def test_quotas_stay_near_their_targets(x, y, length):
    shares = {"x": x, "y": y, "z": 100 - x - y}
    for quota, share in zip(sequence(shares, length).quotas, shares.values(), strict=True):
        assert abs(quota - length * share / 100) < 2
        assert share or not quota


@pytest.mark.parametrize(
    "arguments, fact, settings",
    [
        (({"x": 50, "y": 50},), "i2.*'z'", ("content",)),
        (({"x": 30, "y": 30, "z": 30, "w": 10},), "'w' has 0", ("length",)),
        (({"x": 90, "y": 5, "z": 5}, 40), "'x' has 30.*36", ("length",)),
        (({"x": 100}, 20, "topic"), "'topic'.*area", ("content_column", "attributes")),
        (({"x": 50, "X": 50},), "twice", ("content",)),
    ],
)
def test_impossible_content_is_refused(arguments, fact, settings):
    with pytest.raises(ItemcastError, match=fact) as caught:
        sequence(*arguments)
    assert caught.value.settings == settings


def test_every_item_outside_the_areas_is_named():
    with pytest.raises(ItemcastError) as caught:
        sequence({"x": 50, "y": 50})
    assert caught.value.items == BANK.ids[2::3]
