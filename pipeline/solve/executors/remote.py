"""What runs inside a Dask worker. Its Worker, with the engine and the resident artifacts, lasts as long as it does."""

import os
import pickle
import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, cast, get_args

from distributed import Reschedule, get_worker, versions
from distributed.utils import sync

from dyetrace.kernels.common import DeviceError, Limit, MemoryRefusal, within_limit
from dyetrace.pipeline import version
from dyetrace.pipeline.libraries import limit_beside_libraries
from dyetrace.pipeline.store import Damaged, Store, StoreError

from .base import RunFailure
from .worker import EngineOptions, Worker

BUSY_SECONDS = 0.25  # how long a task waits for a busy worker before Dask may give it to another

_lock = threading.Lock()
_current: tuple[EngineOptions, Worker, Limit] | None = None  # with the run's options, for which it was made


@dataclass(frozen=True)
class Call:
    name: str  # which Dask shows, and by which it learns how long such tasks take
    function: Callable[[Worker, Store, Any], Any]
    task: Any
    store: str
    reads: tuple[str, str]
    options: EngineOptions


class _Deferred:
    def __init__(self, call: Call) -> None:
        self._call = call

    def __reduce__(self) -> tuple[Any, ...]:
        return serve, (_installed(), pickle.dumps(self._call))


def packed(call: Call) -> bytes:
    """Bytes that `pickle.loads` turns into the call's reply, by running `serve`.

    Dask then handles only bytes and a standard function. So the scheduler needs no dyetrace, and no bytecode reaches
    a worker that has another Python and would crash on it.
    """
    return pickle.dumps(_Deferred(call))


def _installed() -> list[str]:
    python = ".".join(versions.get_system_info()["python"].split(".")[:2])
    return [f"Python {python}", f"dyetrace {version.VERSION}"]


def mismatch(address: str, theirs: str, ours: str) -> RunFailure:
    return RunFailure(f"worker {address} has {theirs}, and this run has {ours}. Install the same on both")


def serve(installed: list[str], call: bytes) -> bytes:
    """Returns the pickled result. A failure that the run can explain is returned too, or Dask would log its traceback.

    Dask sends a worker as many tasks as it has threads, but those threads are for the engine. So one task runs, and
    the others go back to the scheduler, where a free worker can take them.
    """
    address = get_worker().address
    for theirs, ours in zip(_installed(), installed, strict=True):
        if theirs != ours:
            return pickle.dumps(mismatch(address, theirs, ours))
    if not _lock.acquire(timeout=BUSY_SECONDS):
        raise Reschedule
    try:
        return pickle.dumps(_run(pickle.loads(call)))
    except Damaged as damage:
        return pickle.dumps(damage)
    except (StoreError, DeviceError, MemoryRefusal, RunFailure) as error:
        return pickle.dumps(type(error)(f"worker {address}: {error}"))
    finally:
        _lock.release()


def _run(call: Call) -> Any:
    global _current
    store = _reach_store(call)
    if _current is None or _current[0] != call.options:
        _current = None  # what it holds must not pass for part of the libraries
        _current = call.options, Worker(_own_options(call.options)), limit_beside_libraries(call.options.memory)
    _, worker, limit = _current
    with within_limit(limit, worker.make_room):
        return call.function(worker, store, call.task)


def _reach_store(call: Call) -> Store:
    advice = "Workers need the store at the same path on a shared disk, or an s3:// store and their own credentials"
    try:
        store = Store(call.store)
        if store.manifest(*call.reads):
            return store
    except StoreError as error:
        raise RunFailure(f"it has no way to the store: {error}. {advice}") from error
    raise RunFailure(f"it has no way to the store: it does not see this run's files in {call.store}. {advice}")


def _own_options(options: EngineOptions) -> EngineOptions:
    """The worker's environment comes before the run's choice."""
    from dyetrace.kernels.engine import EngineChoice

    choice = os.environ.get("DYETRACE_WORKER_ENGINE", options.choice)
    gpu = os.environ.get("DYETRACE_WORKER_GPU", str(_rank_on_machine()))
    if choice not in get_args(EngineChoice):
        raise RunFailure(f"its DYETRACE_WORKER_ENGINE must be auto, gpu or cpu, not {choice!r}")
    if not gpu.isdecimal():
        raise RunFailure(f"its DYETRACE_WORKER_GPU must be a number from 0 up, not {gpu!r}")
    return replace(options, choice=cast(EngineChoice, choice), threads=get_worker().state.nthreads, gpu_index=int(gpu))


def _rank_on_machine() -> int:
    me = get_worker()
    workers = sync(me.loop, me.scheduler.identity, n_workers=-1)["workers"]
    host = workers[me.address]["host"]
    return sum(other["host"] == host and str(other["name"]) < str(me.name) for other in workers.values())
