import pickle
import random
import re
import shlex
import subprocess
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from itemcast import ItemcastError
from itemcast.messages import as_command, shorten, suggest, with_flags
from itemcast.study.fingerprint import PACKAGE


@pytest.mark.parametrize(
    ("value", "flag"),
    [
        (0.3, "--some-setting 0.3"),
        (True, "--some-setting"),
        (False, "--no-some-setting"),
        (None, "--some-setting none"),
        ((50, 10), "--some-setting 50 10"),
        ({"c": "Guess rate", "d": "none"}, '--some-setting "c=Guess rate,d=none"'),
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


def awkward_words(seed, signs):
    draw = random.Random(seed)
    return ["".join(draw.choices(signs, k=draw.randrange(6))) for _ in range(2000)]


SIGNS = [*"a é$`%^&!|<>()'\"\\*~#;,={}", "%OS%", "$HOME"]


def test_sh_takes_every_word_for_text(tmp_path):
    words = awkward_words(1, [*SIGNS, "\n"])
    command = ["sh", "-c", as_command(["printf", r"%s\0", *words])]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, check=True)
    assert done.stdout.decode().split("\0")[:-1] == words


def through_cmd(line):
    """What cmd.exe's prompt passes on: ss64.com/nt/syntax-esc.html."""
    assert "%OS%" not in line
    passed, quoted, letters = "", False, iter(line)
    for letter in letters:
        assert letter != "\n" and (quoted or letter not in "&|<>()")
        quoted ^= letter == '"'
        passed += next(letters) if letter == "^" and not quoted else letter
    return passed


def as_windows_splits(line):
    """The C runtime's rules for a program's arguments."""
    words, quoted = [""], False
    for token in re.finditer(r'(\\*)"|.', line):
        if token[1] is not None:
            pairs, escaped = divmod(len(token[1]), 2)
            assert escaped or not (quoted and line.startswith('"', token.end()))
            words[-1] += "\\" * pairs + '"' * escaped
            quoted ^= not escaped
        elif token[0] == " " and not quoted:
            words.append("")
        else:
            words[-1] += token[0]
    return words


def test_cmd_takes_every_word_for_text():
    words = awkward_words(2, SIGNS)
    with patch("sys.platform", "win32"):
        line = as_command([*words, "two\r\nlines"])
    assert as_windows_splits(through_cmd(line)) == [*words, "two lines"]


@pytest.mark.parametrize("platform", ["linux", "win32"])
def test_ordinary_names_are_quoted_alike_for_both_shells(platform):
    with patch("sys.platform", platform):
        line = as_command(["R&D (Ann's)", r"C:\new bank\b.csv", ".[text]", "k.csv"])
    assert line == r""""R&D (Ann's)" "C:\new bank\b.csv" ".[text]" k.csv"""


@given(st.lists(st.sampled_from(["`", "length", "=", "3", " "])).map("".join))
def test_a_user_s_text_never_names_a_setting(text):
    assert ItemcastError(f"There is no column {shorten(text)}.").settings == ()


def test_the_library_spells_no_flags():
    """The command line does, and so do the commands that are written out for it."""
    writing_commands = {"messages.py", "recalibration.py", "provenance.py", "variants.py"}
    writing_commands.add("verified.py")
    spelling = [
        f"{file.relative_to(PACKAGE)}: {flag}"
        for file in PACKAGE.rglob("*.py")
        if file.relative_to(PACKAGE).parts[0] not in ("cli", "study")
        and file.name not in writing_commands
        for flag in re.findall(r"(?<![`\w-])(?<!`itemcast )--[a-z][a-z-]+", file.read_text())
    ]
    assert spelling == []
