"""Chooses the executor that the settings ask for."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Literal

from .base import Executor, InProcess
from .cluster import OnCluster
from .worker import EngineOptions

if TYPE_CHECKING:
    from dyetrace.kernels.engine import EngineChoice
    from dyetrace.pipeline.store import Store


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
    """Opens no device and starts no cluster until a task needs one. "auto" means one worker for each GPU."""
    options = EngineOptions(engine, memory)
    if workers == "auto":
        from dyetrace.kernels.gpu.runtime import hardware_adapters

        workers = 1 if engine == "cpu" or scheduler else len(hardware_adapters())
    executor: Executor = InProcess(store, options)
    if scheduler or (workers or 1) > 1:
        executor = OnCluster(store, options, scheduler or int(workers or 1), stall_seconds)
    try:
        yield executor
    finally:
        executor.close()
