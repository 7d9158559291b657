"""The way from compiled code back to Python, for a solve that HiGHS must take over."""

import ctypes
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import local
from typing import Any

from llvmlite.binding import add_symbol
from numba import types

_thread = local()


@contextmanager
def handing_over_to(solve: Callable[[], None]) -> Iterator[None]:
    """In this thread, `hand_over` calls `solve`. What that raises is raised on the way out."""
    _thread.solve, _thread.error = solve, None
    try:
        yield
    finally:
        error, _thread.solve, _thread.error = _thread.error, None, None
    if error:
        raise error


@ctypes.CFUNCTYPE(None)
def _callback() -> None:
    try:
        if _thread.error is None:
            _thread.solve()
    except BaseException as error:
        _thread.error = error


# Cached code finds the callback by name, since its address differs from run to run.
add_symbol("itemcast_hand_over", ctypes.cast(_callback, ctypes.c_void_p).value)
hand_over: Any = types.ExternalFunction("itemcast_hand_over", types.void())
