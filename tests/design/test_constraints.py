import pandas as pd
import pytest
import yaml
from made_up_blueprints import row
from refusals import refused

from itemcast.design.load import load_design
from itemcast.design.model import Design

CLEAN = """CONSTRAINT_ID,TYPE,WHAT,CONDITION,LB,UB,ONOFF
row 1,Number,Item,,30,30,
row 2,Enemy,Stimulus,"STID %in% c(""a"", ""b"")",,,OFF
row 3,Sum,Item,WORDS,0.5,,
"""
TYPED = """Spring blueprint

type;What;condition;Min;Max;On/Off;Note
COUNT;items;;30;30;on;the length
mutually exclusive;passage;"STID %in% c(""a"", ""b"")";NA;NA;off;
sum;item;WORDS;0,5;Inf;;
"""
YAML = """constraints:
  - {type: Number, lb: 30, ub: 30}
  - {TYPE: xor, WHAT: set, CONDITION: 'STID %in% c("a", "b")', ONOFF: off}
  - {type: Sum, condition: WORDS, LB: 0.5}
"""
THIRTY = row("Number", "", 30, 30)


def test_every_form_gives_the_same_rows(tmp_path):
    files = {"clean.csv": CLEAN, "typed.csv": TYPED, "rows.yaml": YAML}
    for name, text in (files | {"file.yaml": "constraints: clean.csv"}).items():
        (tmp_path / name).write_text(text)
    clean = load_design(constraints=tmp_path / "clean.csv")
    assert [(each.type, each.what, each.lb, each.ub, each.onoff) for each in clean.constraints] == [
        ("Number", "Item", 30, 30, "ON"),
        ("Enemy", "Passage", None, None, "OFF"),
        ("Sum", "Item", 0.5, None, "ON"),
    ]
    (tmp_path / "saved.yaml").write_text(
        yaml.safe_dump(clean.model_dump(mode="json", exclude_none=True))
    )
    for design in (
        load_design(constraints=str(tmp_path / "typed.csv")),
        Design(constraints=pd.read_csv(tmp_path / "clean.csv")),
        *(load_design(tmp_path / f"{n}.yaml") for n in ("rows", "file", "saved")),
    ):
        assert (design.constraints, design.length) == (clean.constraints, 30)


def test_the_length_row_sets_the_length_and_leaves_with_it():
    design = Design(constraints=[THIRTY, row("Number", "Per Test", 9, 9, onoff="OFF")])
    assert (design.length, design.min_length, design.at(1).length) == (30, 1, 30)
    varying = design.replace(constraints=[row("Number", "", 25, 40)], stop_se=0.3)
    assert (varying.min_length, varying.length) == (25, 40)
    assert design.replace(constraints=None).length == 20


@pytest.mark.parametrize(
    ("rows", "settings", "named"),
    [
        ([THIRTY], {"length": 20}, ["length", "constraints"]),
        ([THIRTY], {"stop_se": 0.3}, ["stop_se", "constraints"]),
        ([THIRTY], {"selection": "randomesque"}, ["selection", "constraints"]),
        ([THIRTY], {"selection": "proportional"}, ["selection", "constraints"]),
        ([THIRTY], {"content_column": "x", "content": {"a": 1}}, ["content", "constraints"]),
        (None, {"stimuli": [{"STID": "p"}]}, ["stimuli", "constraints"]),
        ([row("Number", "", 10, 30)], {}, ["stop_se", "stop_confidence"]),
        ([row("Order", "DOK")], {}, ["length"]),
    ],
)
def test_settings_that_contradict_the_rows_are_named(rows, settings, named):
    with refused(*named):
        Design(constraints=rows, **settings)


@pytest.mark.parametrize(
    ("rows", "fact"),
    [
        ([row("Number", "", 501, 501)], "500"),
        ([THIRTY, row("Number", "", 2, 3)], "row 1, row 2"),
        ([{**THIRTY, "WEIGHT": 2}], "WEIGHT"),
        ([{**THIRTY, "onoff": False}], "ONOFF is 'False'"),
        ([{**THIRTY, "id": "A"}] * 2, "id A"),
        ([{"condition": "DOK"}], "TYPE"),
        ([THIRTY, row("Numbr", "DOK", 1, 2)], "row 2: TYPE is 'Numbr'"),
        ([THIRTY, row("Number", "DOK", 1, 2, "Form")], "row 2: WHAT is 'Form'"),
        ([THIRTY, row("Number", "DOK")], "needs an LB"),
        ([THIRTY, row("Number", "DOK", 3, 2)], "LB 3 is above UB 2"),
        ([THIRTY, row("Number", "DOK", 0, 0.4)], "not shares"),
        ([THIRTY, row("Number", "DOK", "20%", "40%")], "LB is '20%'"),
        ([THIRTY, row("Sum", "WORDS", "1,200", "1,400")], "thousands or decimals"),
        ([THIRTY, row("Enemy", "DOK == 1", 0, 2)], "takes no LB or UB"),
        ([THIRTY] * 10_001, "more than 10,000 rows"),
        ([], "a list of rows"),
        (7, "a list of rows"),
    ],
)
def test_a_bad_row_is_quoted(rows, fact):
    with refused(naming=fact):
        Design(constraints=rows)
