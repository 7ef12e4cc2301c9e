"""The executor for Dask workers: a cluster of our own on this machine, or one that is already there."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from typing import TYPE_CHECKING

from .base import Executor, R, T
from .worker import EngineOptions, Worker

if TYPE_CHECKING:
    from dyetrace.pipeline.store import Store

    from .connection import Connection

ASSUMED_WORKERS = 4  # for a cluster that has none yet, because it is adaptive or waits in a batch queue
QUERIES_PER_WORKER = 3  # so that a worker has a task waiting while this process writes a report


class OnCluster(Executor):
    """Dask is imported, and the cluster started or joined, only when a task needs it."""

    is_remote = True

    def __init__(self, store: Store, options: EngineOptions, cluster: str | int, stall_seconds: float) -> None:
        """`cluster` is a scheduler's address, or a number of local workers."""
        super().__init__(store, options)
        self._cluster, self._stall_seconds = cluster, stall_seconds
        self._connection: Connection | None = None
        self._connecting = threading.Lock()
        self._cleanup = ExitStack()

    def workers(self) -> int:
        return self._cluster if isinstance(self._cluster, int) else self._connected().workers() or ASSUMED_WORKERS

    def queries_at_once(self) -> int:
        return QUERIES_PER_WORKER * self.workers()

    def map(
        self, function: Callable[[Worker, Store, T], R], tasks: Iterable[T], reads: tuple[str, str], at_once: int = 1
    ) -> Iterator[tuple[int, R]]:
        from .remote import Call

        calls = (
            Call(getattr(task, "stage", function.__name__), function, task, self.store.location, reads, self.options)
            for task in tasks
        )
        connection = self._connected()
        self.store.flush()  # workers read their inputs from the store
        return connection.run(calls, self.store.warn)

    def close(self) -> None:
        self._connection = None
        self._cleanup.close()
        super().close()

    def _connected(self) -> Connection:
        from .connection import Connection
        from .local_cluster import start_workers

        with self._connecting:
            if self._connection is None:
                where = self._cluster if isinstance(self._cluster, str) else start_workers(self._cluster, self._cleanup)
                self._connection = Connection(where, self._stall_seconds)
                self._cleanup.callback(self._connection.close)
            return self._connection
