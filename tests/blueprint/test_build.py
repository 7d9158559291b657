import re
import tracemalloc
from argparse import ArgumentParser
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from made_up import logistic_bank
from made_up_blueprints import row

from itemcast.bank.read import amend
from itemcast.blueprint.build import build_blueprint
from itemcast.blueprint.forced import find_forced, least_cap
from itemcast.cli.design_flags import add_design_flags, build_design
from itemcast.design.load import load_design
from itemcast.design.model import Design
from itemcast.design.open_bank import load_test
from itemcast.errors import ItemcastError

EXAMPLE = Path(__file__).parents[2] / "examples" / "blueprint"
PER_PASSAGE = row("Number", "Per Stimulus", 2, 5)


def test_a_design_without_constraints_or_enemies_has_no_blueprint(small_bank):
    assert build_blueprint(small_bank, Design()) is None


def test_enemies_alone_are_only_groups(small_bank):
    blueprint = build_blueprint(small_bank, Design(length=3, enemies=[["i1", "i7", "i2"]]))
    assert blueprint.only_enemies
    assert blueprint.enemies.matrix.toarray().tolist() == [[0, 1, 1, 0, 0, 0, 0, 1]]
    assert (len(blueprint.rows), len(blueprint.passages)) == (0, 0)


def test_length_stands_in_for_a_length_row(small_bank):
    design = Design(length=4, constraints=[row("Exclude", "DOK == 3")])
    blueprint = build_blueprint(small_bank, design)
    assert (blueprint.min_length, blueprint.max_length, blueprint.only_enemies) == (4, 4, False)


def test_passages_count_once_a_row_speaks_of_them(small):
    assert len(small().passages) == 0
    blueprint = small({**PER_PASSAGE, "onoff": "off"})
    assert blueprint.passages.ids == ("p", "q")
    assert blueprint.passages.of_item.tolist() == [0, 0, 0, 1, 1, 1, -1, -1]
    assert (blueprint.passage_min.tolist(), blueprint.passage_max.tolist()) == ([1, 1], [3, 3])


def test_a_per_passage_row_overrides_the_stimuli_s_bounds(small):
    stimuli = [{"STID": "q", "LB": 3, "UB": ""}, {"STID": "p", "LB": 1, "UB": 2}]
    own, stated = small(stimuli=stimuli), small(PER_PASSAGE, stimuli=stimuli)
    assert (own.passage_min.tolist(), own.passage_max.tolist()) == ([1, 3], [2, 3])
    assert (stated.passage_min.tolist(), stated.passage_max.tolist()) == ([2, 2], [3, 3])


def test_include_and_exclude_bound_only_what_they_name(small):
    blueprint = small(row("Include", "ID == 'i4'"), row("Exclude", "STID == 'p'", what="Set"))
    assert np.flatnonzero(blueprint.lower).tolist() == [4]
    assert np.flatnonzero(blueprint.upper == 0).tolist() == [0, 1, 2, 8]


def test_a_count_for_each_value_has_blank_text_but_no_blank_number(small):
    rows = row("Number", "Content Area", 0, 2), row("Count", "pval", 0, 2)
    _, text, number = small(*rows).constraints
    assert text.group_names == ("", "Alg", "Data, chance", "Geo")
    assert [group.tolist() for group in number.groups] == [[0], [6], [1, 5], [7], [3]]


@pytest.mark.parametrize("condition", ["WORDS, DOK %in% c(2, 3)", "words[DOK in [2, 3]]"])
def test_a_sum_over_a_condition(small, condition):
    rows = small(row("Sum", condition, 40, 160)).rows
    assert (rows.matrix.toarray() * 80).tolist() == [[0, 20, 30, 0, 50, 60, 0, 80]]
    assert (rows.lower * 80, rows.upper * 80) == (40, 160)


@pytest.mark.parametrize(
    ("stated", "cause"),
    [
        (row("Number", "DEPTH == 1", 1, 2), "no column DEPTH"),
        (row("Number", "DOK == 4", 0, 2), "no item matches"),
        (row("Number", "DOK == 1", 0, 2, "Passage"), "passages have no column DOK"),
        (row("Enemy", "ID == 'i1'"), "only i1 matches"),
        (row("Enemy", "DOK"), "not a column"),
        (row("Include"), "needs a CONDITION"),
        (row("Sum", "PVAL", 0, 2), "PVAL is blank for i2"),
        (row("Sum", "WORDS, PVAL > 0.2", 0, 200), "open whether i2 counts"),
        (row("Mean", "CONTENT.AREA", 0, 2), "needs numbers in CONTENT AREA"),
        (row("Order", "PVAL"), "PVAL is blank for i2"),
    ],
)
def test_an_error_names_the_row(small, stated, cause):
    with pytest.raises(ItemcastError, match=f"^constraint C1 .*{re.escape(cause)}"):
        small(stated)


def test_other_errors(small):
    with pytest.raises(ItemcastError, match="C1, C2"):
        small(row("Order", "DOK"), row("Order", "WORDS"))
    with pytest.raises(ItemcastError, match="passage q") as caught:
        small(stimuli=[{"STID": "p"}])
    assert caught.value.settings == ("stimuli",)
    with pytest.raises(ItemcastError, match="group 1") as caught:
        small(enemies=[["i1", "i9"]])
    assert (caught.value.settings, caught.value.items) == (("enemies",), ("i9",))
    with pytest.raises(ItemcastError, match=r"C1.*STID"):
        small(PER_PASSAGE, bank=logistic_bank(1, [0, 0, 0]))


@pytest.mark.parametrize(
    "stated",
    [
        row("Number", "`depth` == 1", 1, 2),
        row("Number", "`dok` == 1 `words`", 1, 2),
        row("Number", "`dok` == 1", 4, 5),
        row("Number", "`dok`", 2, 3),
        row("Sum", "`words`, `dok` == 1", 900, 999),
        row("Number", "DOK == 1", 4, 5, id="`length`"),
        row("Number", "DOK == '`seed=1`'", 1, 2, id="`length`"),
    ],
)
def test_backticks_in_a_row_are_never_taken_for_a_setting(small, stated):
    with pytest.raises(ItemcastError) as caught:
        small(stated)
    assert caught.value.settings == ()


def test_limits(small):
    with pytest.raises(ItemcastError, match=r"10,001 items.*10,000"):
        small(bank=logistic_bank(1, np.zeros(10_001)))
    with pytest.raises(ItemcastError, match=r"501 counts.*500"):
        small(row("Number", "INDEX", 0, 2), bank=logistic_bank(1, np.zeros(501)))


@pytest.mark.parametrize("wide", [row("Number", "INDEX", 0, 2), row("AllOrNone", "INDEX > 0")])
def test_too_many_counts_are_refused_before_they_are_built(small, wide):
    bank = logistic_bank(1, np.zeros(1000))
    tracemalloc.start()
    try:
        with pytest.raises(ItemcastError, match="500"):
            small(*[wide] * 200, bank=bank)
        assert tracemalloc.get_traced_memory()[1] < 5e6
    finally:
        tracemalloc.stop()


def test_exactly_500_counts_are_within_the_limit(small):
    bank = logistic_bank(1, np.zeros(500))
    assert len(small(row("Number", "INDEX", 0, 2), bank=bank, feasible=False).rows) == 500


@pytest.mark.parametrize("columns_in", ["bank", "attributes", "a bank already read"])
def test_retiring_items_breaks_no_row(small, small_bank, columns_in):
    labels = pd.DataFrame({"id": small_bank.ids, **small_bank.labels})
    items = pd.DataFrame({"id": small_bank.ids, "a": 1.0, "b": small_bank.b})
    retired = {"scale": 1.7, "exclude": ["i0", "i1", "i2", "i6"]}
    bank = {
        "bank": lambda: load_test(items.merge(labels), None, retired)[0],
        "attributes": lambda: load_test(items, None, {**retired, "attributes": labels})[0],
        "a bank already read": lambda: amend(
            amend(small_bank, exclude=["i6"]), exclude=retired["exclude"]
        ),
    }[columns_in]()
    blueprint = small(
        row("Number", "CONTENT.AREA == 'Data, chance'", 0, 2),
        row("Enemy", "ID in ['i0', 'i3']"),
        row("Include", "ID in ['i1', 'i4']"),
        row("Exclude", "STID == 'p'", what="Passage"),
        row("Exclude", "INDEX == 6"),
        row("AllOrNone", "WORDS <= 20"),
        bank=bank,
        enemies=[["i2", "i7"]],
    )
    assert (blueprint.item_ids, blueprint.passages.ids) == (("i3", "i4", "i5", "i7"), ("q",))
    assert blueprint.lower.tolist() == [0, 1, 0, 0, 0]
    assert blueprint.upper.tolist() == [1, 1, 0, 1, 1]
    with pytest.raises(ItemcastError, match="no item matches"):
        small(row("Exclude", "CONTENT.AREA == 'Datta'"), bank=bank)


def test_flags_give_the_files():
    parser = ArgumentParser()
    add_design_flags(parser)
    files = {name: EXAMPLE / f"{name}.csv" for name in ("constraints", "stimuli", "enemies")}
    flags = [f"--{name}={path}" for name, path in files.items()]
    design, inputs = build_design(parser.parse_args(["bank.csv", *flags]))
    assert design == load_design(**files)
    assert set(inputs) == {Path("bank.csv"), *files.values()}


def test_the_example_has_room_for_its_cap():
    bank, design = load_test(EXAMPLE / "bank.csv", EXAMPLE / "design.yaml", {})
    blueprint = build_blueprint(bank, design)
    assert (design.length, len(blueprint.passages), len(blueprint.enemies)) == (20, 30, 31)
    assert find_forced(blueprint) == ()
    assert least_cap(blueprint, blueprint.included).cap < design.max_exposure / 2
