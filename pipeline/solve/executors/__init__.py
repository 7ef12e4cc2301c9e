"""Where batches run: in this process, on a local Dask cluster, or on an existing one. All run the same task."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Literal

from .base import EngineOptions, Executor, InProcess, RunFailure

if TYPE_CHECKING:
    from ...kernels.engine import EngineChoice
    from ..store import Store

__all__ = ["STALL_SECONDS", "Executor", "RunFailure", "open_executor"]

STALL_SECONDS = 60.0


@contextmanager
def open_executor(
    engine: EngineChoice,
    workers: int | Literal["auto"] | None,
    scheduler: str | None,
    store: Store,
    memory: int | None = None,
    stall_seconds: float = STALL_SECONDS,
) -> Iterator[Executor]:
    """Opens no device and starts no cluster until a batch needs one. "auto" is one worker a GPU."""
    options = EngineOptions(engine, memory)
    if workers == "auto":
        from ...kernels.adapters import hardware_adapters

        workers = 1 if engine == "cpu" or scheduler else len(hardware_adapters())
    executor: Executor = InProcess(store, options)
    if scheduler or (workers or 1) > 1:
        from .cluster import OnCluster

        executor = OnCluster(store, options, scheduler or int(workers or 1), stall_seconds)
    try:
        yield executor
    finally:
        executor.close()
