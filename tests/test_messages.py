import pickle
import re
import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from itemcast import ItemcastError
from itemcast.messages import shorten, suggest, with_flags
from itemcast.study.fingerprint import PACKAGE


@pytest.mark.parametrize(
    ("value", "flag"),
    [
        (0.3, "--some-setting 0.3"),
        (True, "--some-setting"),
        (False, "--no-some-setting"),
        (None, "--some-setting none"),
        ((50, 10), "--some-setting 50 10"),
        ({"c": "Guess rate", "d": "none"}, "--some-setting 'c=Guess rate,d=none'"),
        ({"length": [20, 30]}, "--some-setting length=20,30"),
    ],
)
def test_a_suggestion_is_a_keyword_in_python_and_a_flag_on_the_command_line(value, flag):
    error = ItemcastError(f"Give {suggest('some_setting', value)}, or change `other`.", items=["x"])
    for each in (error, pickle.loads(pickle.dumps(error))):
        assert each.settings == ("some_setting", "other")
        assert (each.suggestions, each.items) == ([{"some_setting": value}], ("x",))
    assert with_flags(str(error)) == f"Give {flag}, or change --other."


@given(st.text(st.sampled_from("ab`'\"$;\\= \né"), min_size=1))
def test_any_name_in_a_suggestion_stays_one_word_of_text(name):
    message = suggest("cap_column", name)
    assert ItemcastError(message).suggestions == [{"cap_column": name}]
    assert shlex.split(with_flags(message)) == ["--cap-column", name]


@given(st.lists(st.sampled_from(["`", "length", "=", "3", " "])).map("".join))
def test_a_user_s_text_never_names_a_setting(text):
    assert ItemcastError(f"There is no column {shorten(text)}.").settings == ()


def test_the_library_spells_no_flags():
    """The command line does, and so do the commands that are written out for it."""
    writing_commands = {"messages.py", "recalibration.py", "provenance.py", "variants.py"}
    spelling = [
        f"{file.relative_to(PACKAGE)}: {flag}"
        for file in PACKAGE.rglob("*.py")
        if file.relative_to(PACKAGE).parts[0] not in ("cli", "study")
        and file.name not in writing_commands
        for flag in re.findall(r"(?<![`\w-])(?<!`itemcast )--[a-z][a-z-]+", file.read_text())
    ]
    assert spelling == []
