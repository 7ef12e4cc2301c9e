"""Starts the libraries that stages share, so that the first stage to need one is not charged for its start."""

import threading
from functools import cache
from importlib import import_module
from typing import Any


def start_libraries(with_numba: bool) -> bool:
    """Returns whether Numba will have to compile, as on the first run after installing."""
    _start_arrow()
    _start_zarr()
    return with_numba and _start_numba()


@cache
def _start_arrow() -> None:
    import pyarrow.compute

    pyarrow.array([0])  # Arrow imports pandas for its first array, where that is installed


@cache
def _start_zarr() -> None:
    """In the background: a stage needs it only once it has something to read or to store."""
    threading.Thread(target=import_module, args=["zarr"], name="dyetrace-import").start()


@cache
def _start_numba() -> bool:
    from dyetrace.kernels.common import compiled

    function: Any = compiled(_nothing)
    function()  # the first call sets up the compiler, even for code that is cached
    return bool(function.stats.cache_misses)


def _nothing() -> None:
    pass
