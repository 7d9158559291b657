import pandas as pd
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

import itemcast
from itemcast import Design, ItemcastError
from itemcast.design.load import with_defaults
from itemcast.design.overrides import merge

BANK = pd.DataFrame({"id": ["x", "y", "z"], "a": [1, 1.5, 2], "b": [-1, 0, 1]})


def simulated_design(design, bank=None, **settings):
    bank = itemcast.read_bank(BANK, 1) if bank is None else bank
    return itemcast.simulate(bank, design, examinees=100, **settings).design


@pytest.mark.parametrize("form", ["Design", "dict", "file", "replace"])
@pytest.mark.parametrize(
    ("stored", "overrides", "expected"),
    [
        ({"population_mean": 1, "population_sd": 2}, {"theta": 0}, {"theta": 0}),
        ({"theta": 1}, {"population_mean": 0}, {"population_mean": 0}),
        ({"theta": 1}, {"abilities": [0, 1]}, {"abilities": [0, 1]}),
        ({"population_sd": 2}, {"population_mean": 1}, {"population_sd": 2, "population_mean": 1}),
        ({"population_sd": 2}, {"theta": None}, {"population_sd": 2, "theta": None}),
        ({"exclude": ["x"]}, {"exclude": ["y"]}, {"exclude": ["x", "y"]}),
        ({"ties": "bank-order"}, {"ties": "random"}, {"ties": "random"}),
        ({"stop_se": 0.3}, {"stop_se": None}, {"stop_se": None}),
    ],
)
def test_every_form_of_design_follows_one_rule(tmp_path, form, stored, overrides, expected):
    stored = {**stored, "length": 1}
    (tmp_path / "d.yaml").write_text(yaml.safe_dump(stored))
    if form == "replace":
        design = simulated_design(Design(**stored).replace(**overrides))
    else:
        forms = {"Design": Design(**stored), "dict": stored, "file": tmp_path / "d.yaml"}
        design = simulated_design(forms[form], **overrides)
    assert design == Design(**expected, length=1, scale=1)


def test_keywords_may_complete_a_file_and_attributes_may_be_a_table(tmp_path):
    (tmp_path / "d.yaml").write_text("length: 1\nattributes: absent.csv\ncontent_column: area")
    areas = pd.DataFrame({"id": ["x", "y", "z"], "area": "all"})
    design = simulated_design(
        tmp_path / "d.yaml", BANK, scale=1, attributes=areas, content={"all": 1}
    )
    assert design.attributes is areas
    assert design.content == {"all": 1}


def test_the_bank_s_scale_is_recorded_and_survives_changes():
    design = simulated_design({"length": 1}).at(2).replace(seed=3)
    assert design == Design(scale=1, length=1, theta=2, seed=3)
    assert simulated_design({"length": 1}, scale=None).scale == 1


def test_inherited_settings_beat_defaults_and_lose_to_the_user_s():
    stored = {"ties": "bank-order", "length": 30, "population_sd": 2}
    assert with_defaults(Design(), **stored) == Design(**stored)
    assert with_defaults(Design(ties="random", theta=1), **stored) == Design(length=30, theta=1)


def test_a_design_of_another_type_is_named():
    with pytest.raises(ItemcastError, match="a int"):
        simulated_design(20)


POPULATION = st.sampled_from(
    [{}, {"theta": 1}, {"abilities": (2,)}, {"population_mean": 3}, {"population_sd": 4}]
)
OTHERS = st.dictionaries(st.sampled_from(["length", "seed", "threads"]), st.integers(1, 30))


@given(st.lists(st.tuples(POPULATION, OTHERS).map(lambda parts: parts[0] | parts[1]), min_size=1))
def test_any_stack_of_valid_layers_is_valid_and_the_top_one_wins(layers):
    design = Design()
    for layer in layers:
        design = design.replace(**layer)
    assert design == Design(**merge(*layers))
    assert layers[-1].items() <= dict(design).items()
    for name in ("length", "seed", "threads"):
        values = [getattr(Design(), name), *(layer[name] for layer in layers if name in layer)]
        assert getattr(design, name) == values[-1]
        assert (name in design.model_fields_set) == (len(values) > 1)
