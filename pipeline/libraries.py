"""Starts the libraries that stages share, so that the first stage to need one is not charged for its start."""

from functools import cache

from .keys import Stage


def start_for(stage: Stage) -> None:
    _start_arrow()
    if stage in ("build", "summarize", "schedule", "solve"):
        _start_numba()


@cache
def _start_arrow() -> None:
    import pyarrow.compute

    pyarrow.array([0])  # the first array has it import pandas, where that is installed


@cache
def _start_numba() -> None:
    from ..kernels.arrays import compiled

    compiled(_nothing)()  # the first call sets up the compiler, even for code that is cached


def _nothing() -> None:
    pass
