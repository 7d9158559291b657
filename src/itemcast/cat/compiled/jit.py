"""How functions are compiled."""

from collections.abc import Callable
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar, cast

from llvmlite.binding import get_host_cpu_features, get_host_cpu_name
from numba import njit

F = TypeVar("F", bound=Callable[..., Any])

# Callers allocate everything, so reference counting (an atomic operation an array) can be off.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "_nrt": False,
}


def _build_id() -> str:
    digest = sha256((get_host_cpu_name() + get_host_cpu_features().flatten()).encode())
    for source in sorted(Path(__file__).parent.glob("*.py")):
        digest.update(source.read_bytes())
    return digest.hexdigest()[:12]


_BUILD_ID = _build_id()


def inlined(function: F) -> F:
    """Compile a function that only other compiled functions call."""
    options = {"forceinline": True, "no_cpython_wrapper": True, **_OPTIONS}
    return cast(F, njit(**options)(function))


def entry_point(function: F) -> F:
    """Compile a function that Python calls."""
    return _cached(function, _OPTIONS)


def allocating(function: F) -> F:
    """Compile a self-contained function that makes its own arrays and may reorder its sums."""
    return _cached(function, {"fastmath": True})


def _cached(function: F, options: dict[str, Any]) -> F:
    """Keep the compiled code on disk.

    Numba names its cache files after the function, and notices edits to that function's file
    alone. With the build id in the name, an edit to a callee compiles afresh, and cluster nodes
    with different processors never write to one file.
    """
    function.__qualname__ += f"_{_BUILD_ID}"
    return cast(F, njit(cache=True, **options)(function))
