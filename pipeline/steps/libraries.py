"""Starts the libraries that stages share, so that the first stage to need one is not charged for its start."""

from functools import cache
from typing import Any

from dyetrace.pipeline.store import Stage


def start_for(stage: Stage) -> bool:
    """Whether the stage will have to compile its loops, as on the first run after installing."""
    _start_arrow()
    return stage in ("build", "summarize", "schedule", "solve") and _start_numba()


@cache
def _start_arrow() -> None:
    import pyarrow.compute

    pyarrow.array([0])  # the first array has it import pandas, where that is installed


@cache
def _start_numba() -> bool:
    from dyetrace.kernels.common import compiled

    function: Any = compiled(_nothing)
    function()  # the first call sets up the compiler, even for code that is cached
    return bool(function.stats.cache_misses)


def _nothing() -> None:
    pass
