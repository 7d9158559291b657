import pandas as pd
import pytest
from refusals import refused

from itemcast.design.load import load_design
from itemcast.design.model import Design

GROUPS = (("01", "02"), ("02", "03", "04"))
PAIRS = (("02", "01"), ("02", "03"))


def read(tmp_path, text):
    (tmp_path / "enemies.csv").write_text(text)
    return load_design(enemies=tmp_path / "enemies.csv").enemies


@pytest.mark.parametrize(
    ("text", "groups"),
    [
        ("item1,item2,item3\n01,02,\n02,03,04\n", GROUPS),
        ("Pair;Item A;Item B;Item C;Reason\n1;01;02;NA;clue\n2;02;03;04;\n", GROUPS),
        ('"","V1","V2","V3"\n"1","01","02",NA\n"2","02","03","04"\n', GROUPS),
        ("enemy1,enemy2,enemy3\n01,02,\n02,03,04\n", GROUPS),
        ("01,02\n02,03,04\n", GROUPS),
        ("01\t02\n02\t03\t04\n", GROUPS),
        ("group,id\nx,01\nx,02\ny,02\ny,03\ny,04\n", GROUPS),
        ("id,enemy group\n01,x\n02,x;y\n03,y\n04,y\n05,\n", GROUPS),
        ('group,items\nx,"01, 02"\ny,"02, 03, 04"\n', GROUPS),
        ('id,enemies\n01,02\n02,"01, 03"\n04,\n', PAIRS),
        ("Item ID,Enemy 1,Enemy 2\n02,01,03\n", PAIRS),
    ],
)
def test_each_layout(tmp_path, text, groups):
    assert read(tmp_path, text) == groups


def test_python_gives_groups_or_a_table():
    assert Design(enemies=[["01", "02"], {"02", "03", "04"}]).enemies == GROUPS
    assert Design(enemies=pd.DataFrame([[1, 2], [2, 3]])).enemies == (("1", "2"), ("2", "3"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("item1,item2,weight\n01,02,3\n", "weight"),
        ("item1,item2,\n01,02,03\n", "with no name"),
        ("item1,item2\n01,\n", "'01'"),
        ("item1,item2\n01,01\n", "has no second item"),
        ("id,item1,item2\n1,01,02\n", "id may hold items"),
    ],
)
def test_an_unclear_table_is_refused(tmp_path, text, cause):
    with refused("enemies", naming=cause):
        read(tmp_path, text)
