import ast
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

import pytest

import itemcast
from itemcast.cat.compiled import jit

SOURCE = """
from itemcast.cat.compiled.jit import entry_point

@entry_point
def double(x):
    return 2 * x
"""


def flip_a_bit(data):
    middle = len(data) // 2
    return data[:middle] + bytes([data[middle] ^ 1]) + data[middle + 1 :]


def cache_hits_of_a_new_process(folder):
    spec = spec_from_file_location("__main__", folder / "doubling.py")
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    assert module.double(21) == 42
    return sum(module.double.stats.cache_hits.values())


@pytest.mark.parametrize(
    "damage",
    [flip_a_bit, lambda data: data[:100], lambda data: b"", lambda data: b"\0" * len(data)],
)
def test_a_damaged_cache_is_rebuilt(tmp_path, monkeypatch, damage):
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / "doubling.py").write_text(SOURCE)
    assert [cache_hits_of_a_new_process(tmp_path) for _ in range(2)] == [0, 1]
    for path in (tmp_path / "cache").rglob("*.nb?"):
        path.write_bytes(damage(path.read_bytes()))
    assert [cache_hits_of_a_new_process(tmp_path) for _ in range(2)] == [0, 1]


def test_with_nowhere_to_write_each_process_compiles(tmp_path, monkeypatch):
    # Not even root can make a folder where a file is.
    in_the_way = tmp_path / "__pycache__"
    in_the_way.touch()
    monkeypatch.setattr("numba.config.CACHE_DIR", "")
    for name in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(in_the_way))
    (tmp_path / "doubling.py").write_text(SOURCE)
    assert [cache_hits_of_a_new_process(tmp_path) for _ in range(2)] == [0, 0]


def libraries_imported(file):
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield node.module.partition(".")[0]


def test_only_one_folder_imports_numba_or_llvmlite():
    files = Path(itemcast.__file__).parent.rglob("*.py")
    users = [file for file in files if {"numba", "llvmlite"} & set(libraries_imported(file))]
    assert {file.parent for file in users} == {Path(jit.__file__).parent}
