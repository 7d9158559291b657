"""What users import has a docstring with an example, and every example runs."""

import doctest
from importlib import import_module

import pytest
from bank_text import EXAMPLES

import itemcast
from itemcast.study.fingerprint import PACKAGE

WITH_EXAMPLES = sorted(
    ".".join(file.relative_to(PACKAGE.parent).with_suffix("").parts)
    for file in PACKAGE.rglob("*.py")
    if ">>> " in file.read_text() and "text" not in file.relative_to(PACKAGE).parts
)


def test_every_public_function_has_an_example():
    public = {name: getattr(itemcast, name) for name in itemcast.__all__}
    functions = {name: each for name, each in public.items() if not isinstance(each, type)}
    assert [name for name, each in functions.items() if ">>> " not in each.__doc__] == []


@pytest.mark.slow
@pytest.mark.parametrize("module", WITH_EXAMPLES)
def test_the_examples_print_what_they_show(module, tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(EXAMPLES)
    monkeypatch.chdir(tmp_path)
    failed, tried = doctest.testmod(import_module(module), extraglobs={"itemcast": itemcast})
    assert (failed, tried > 0) == (0, True)
