"""What runs inside a Dask worker. Its engine and its resident schedules last as long as its process."""

import os
import pickle
import threading
from dataclasses import dataclass
from typing import cast, get_args

from dyetrace.kernels.common import DeviceError
from dyetrace.pipeline.store import Store, StoreError

from .base import EngineOptions, Kept, RunFailure, Task


@dataclass(frozen=True)
class Order:
    task: Task
    store: str
    options: EngineOptions
    gpu_index: int  # the worker's rank on its machine


class _Host:
    """Takes one batch at a time, however many threads the worker has: those are for the CPU engine."""

    def __init__(self, options: EngineOptions, gpu_index: int) -> None:
        from distributed import get_worker

        from dyetrace.kernels.engine import EngineChoice, open_engine

        from .worker import Worker

        choice = os.environ.get("DYETRACE_WORKER_ENGINE", options.choice)
        gpu = os.environ.get("DYETRACE_WORKER_GPU", str(gpu_index))
        if choice not in get_args(EngineChoice):
            raise RunFailure(f"its DYETRACE_WORKER_ENGINE must be auto, gpu or cpu, not {choice!r}")
        if not gpu.isdecimal():
            raise RunFailure(f"its DYETRACE_WORKER_GPU must be a number from 0 up, not {gpu!r}")
        threads = get_worker().state.nthreads
        engine = open_engine(cast(EngineChoice, choice), threads=threads, gpu_index=int(gpu), memory=options.memory)
        self.options, self.worker = options, Worker(engine, options.memory)


_lock = threading.Lock()
_host: _Host | None = None


def serve(pickled_order: bytes) -> bytes:
    """Failures that the run can explain are returned, since Dask would log a raised one with its traceback."""
    try:
        with _lock:
            return pickle.dumps(_run(pickle.loads(pickled_order)))
    except (StoreError, DeviceError, RunFailure) as error:
        return pickle.dumps(error)


def _run(order: Order) -> Kept:
    global _host
    store = _reach_store(order)
    if _host is None or _host.options != order.options:
        _host = None  # frees the old engine's memory first
        _host = _Host(order.options, order.gpu_index)
    return _host.worker.run(order.task, store)


def _reach_store(order: Order) -> Store:
    advice = "Workers need the store at the same path on a shared disk, or an s3:// store and their own credentials"
    try:
        store = Store(order.store)
        if store.manifest("targets", order.task.problem_key):  # the run has just put it there
            return store
    except StoreError as error:
        raise RunFailure(f"it has no way to the store: {error}. {advice}") from error
    raise RunFailure(f"it has no way to the store: it does not see this run's files in {order.store}. {advice}")
