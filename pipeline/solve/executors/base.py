"""The interface of executors, and the one that needs no cluster. This module is quick to import."""

from __future__ import annotations

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import copy_context
from typing import TYPE_CHECKING, ClassVar, TypeVar, cast

from dyetrace.kernels.common import DeviceError, progress_part

from .worker import EngineOptions, Worker

if TYPE_CHECKING:
    from dyetrace.kernels.auto import AutoEngine
    from dyetrace.kernels.engine import Engine
    from dyetrace.kernels.gpu import GpuEngine
    from dyetrace.kernels.plan import Outlook
    from dyetrace.pipeline.store import Store

T = TypeVar("T")
R = TypeVar("R")


class RunFailure(Exception):
    """The cluster cannot do the work. What tasks have finished is in the store."""


def _ahead(work: Callable[[], object]) -> None:
    """In the background. If the device fails, its first use says why."""

    def attempt() -> None:
        with suppress(DeviceError):
            work()

    threading.Thread(target=copy_context().run, args=[attempt], name="dyetrace-device").start()


class Executor(ABC):
    """Runs tasks of any kind. Several threads may call `map` at once."""

    is_remote: ClassVar[bool]  # whether tasks and their results are pickled

    def __init__(self, store: Store, options: EngineOptions, own: Worker | None = None) -> None:
        self.store, self.options = store, options
        self.own = own or Worker(options)
        self._has_started = False

    def engine(self) -> Engine:
        """This process's own engine."""
        return self.own.engine()

    def threads(self) -> int:
        """The caller's share of this process's cores."""
        return self.own.threads()

    def start_device(self) -> None:
        """A GPU that is sure to be used starts while the input is read."""
        if self.options.choice == "gpu" and not self._has_started:
            self._has_started = True
            _ahead(self.engine)

    def expect(self, outlook: Outlook) -> None:
        """Gets a GPU ready for a query. Under --memory, its driver takes no room until it is sure to be used."""
        if self.options.choice != "cpu" and not self.is_remote and self.options.memory is None:
            _ahead(lambda: cast("AutoEngine | GpuEngine", self.engine()).expect(outlook))

    def make_room(self) -> None:
        self.own.make_room()

    @contextmanager
    def one_of_several(self) -> Iterator[None]:
        """Surrounds a query that runs beside others, and so has only a share of the cores and the workers."""
        self.own.busy.append(entry := object())
        try:
            yield
        finally:
            self.own.busy.remove(entry)

    def share_of_workers(self) -> int:
        return -(-self.workers() // max(len(self.own.busy), 1))

    def queries_at_once(self) -> int:
        return self.threads()

    @abstractmethod
    def workers(self) -> int:
        """How many tasks are likely to run at once."""

    @abstractmethod
    def map(
        self, function: Callable[[Worker, Store, T], R], tasks: Iterable[T], reads: tuple[str, str], at_once: int = 1
    ) -> Iterator[tuple[int, R]]:
        """Calls a module-level function on each task, and yields the task's index and result as each finishes.

        A task may run twice, if its worker is lost. `reads` is the kind and key of an artifact that the tasks read:
        a worker that does not find it has no way to this run's store. `at_once` tasks may share this process.
        """

    def close(self) -> None:
        self.own = Worker(self.options)  # frees the engine and the resident artifacts


class InProcess(Executor):
    is_remote = False

    def workers(self) -> int:
        return 1

    def map(
        self, function: Callable[[Worker, Store, T], R], tasks: Iterable[T], reads: tuple[str, str], at_once: int = 1
    ) -> Iterator[tuple[int, R]]:
        listed = list(tasks)

        def run(task: T) -> R:
            with progress_part(1 / len(listed)):
                return function(self.own, self.store, task)

        if at_once == 1:
            yield from enumerate(map(run, listed))
            return
        pool = ThreadPoolExecutor(at_once)
        try:
            yield from enumerate(each.result() for each in [pool.submit(copy_context().run, run, it) for it in listed])
        finally:
            pool.shutdown(cancel_futures=True)
