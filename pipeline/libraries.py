"""Starts the libraries that stages share, so that the first stage to need one is not charged for its start."""

import threading
from functools import cache
from importlib import import_module

from dyetrace.kernels.common import Limit, limit_from_now


def start_libraries() -> None:
    _start_arrow()
    _start_zarr()


def limit_beside_libraries(allowed: int | None) -> Limit:
    """`--memory` is for a job's data, so it begins once the libraries are in memory."""
    if allowed is not None:
        start_libraries()
        _start_zarr().join()
    return limit_from_now(allowed)


@cache
def _start_arrow() -> None:
    import pyarrow.compute

    from dyetrace.kernels.common import usable_cores

    pyarrow.set_cpu_count(min(pyarrow.cpu_count(), usable_cores()))
    pyarrow.array([0])  # Arrow imports pandas for its first array, where that is installed


@cache
def _start_zarr() -> threading.Thread:
    """In the background: a stage needs it only once it has something to read or to store."""
    thread = threading.Thread(target=import_module, args=["zarr"], name="dyetrace-import")
    thread.start()
    return thread
