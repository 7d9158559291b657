import pytest

from itemcast.bank.abilities import read_abilities
from itemcast.errors import ItemcastError


def read(tmp_path, text):
    (tmp_path / "abilities.csv").write_text(text)
    return read_abilities(tmp_path / "abilities.csv")


@pytest.mark.parametrize(
    "text",
    [
        "0.5\n-1.25\n",
        "0,5\n\n-1,25\n",
        "theta\n0,5\n-1,25\n",
        "Last year\nperson;Ability\nA;0,5\nB;-1,25\n",
        '"","x"\n"1",0.5\n"2",-1.25\n',
        "x\n0.5\n-1.25\n",
        '"F1","SE_F1"\n0.5,0.3\n-1.25,0.3\n',
    ],
)
def test_abilities_with_or_without_a_header(tmp_path, text):
    assert read(tmp_path, text) == (0.5, -1.25)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("person,score\n1,0.5\n", "no column called theta"),
        ("X,score\n1,0.5\n", "no column called theta"),
        ("1,0.5\n2,0.7\n", "no column called theta"),
        ("theta\n0.5\n-999\n", "row 2: -999 is beyond"),
        ("theta\n0.5\nNA\n", "row 2: theta is NA"),
    ],
)
def test_unclear_abilities_are_refused(tmp_path, text, message):
    with pytest.raises(ItemcastError, match=f"abilities.csv.*{message}"):
        read(tmp_path, text)
