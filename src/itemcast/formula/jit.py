"""How the loops of the queue and the flow are compiled."""

from typing import cast

from numba import njit

from itemcast.cat.compiled.jit import _BUILD_ID, F


def compiled(function: F) -> F:
    """Compile a function that may allocate, with a cache file for each kind of processor."""
    function.__qualname__ += f"_{_BUILD_ID}"
    return cast(F, njit(cache=True, fastmath=True)(function))
