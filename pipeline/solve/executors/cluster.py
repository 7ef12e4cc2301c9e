"""Runs batches on Dask workers: a cluster of our own on this machine, or one that is already there."""

from __future__ import annotations

import asyncio
import logging
import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing import resource_tracker
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from dyetrace.stages.model import InputError

from .base import EngineOptions, Executor, RunFailure, Task
from .remote import Order

if TYPE_CHECKING:
    from distributed import Client, LocalCluster

    from dyetrace.kernels.common import I64
    from dyetrace.pipeline.solve import Backlog, Problem
    from dyetrace.pipeline.store import Store
    from dyetrace.stages.model import Seeds

CONNECT_SECONDS = 15
STOP_SECONDS = 0.3
LOOPBACK = "127.0.0.1"


class OnCluster(Executor):
    def __init__(self, store: Store, options: EngineOptions, cluster: str | int, stall_seconds: float) -> None:
        """`cluster` is a scheduler's address, or a number of local workers."""
        super().__init__(store, options)
        self._cluster, self._stall_seconds = cluster, stall_seconds
        self._client: Client | None = None
        self._cleanup = ExitStack()

    def solve(self, problem: Problem, seeds: Seeds, backlog: Backlog) -> Iterator[tuple[str, I64]]:
        from .dispatch import Dispatch

        def order_for(sources: I64, rank: int) -> Order:
            return Order(Task.of(problem, seeds.take(sources)), self.store.location, self.options, rank)

        self.store.put("targets", problem.key, problem.targets)
        self.store.flush()  # workers read the schedule and the targets from the store
        self._client = self._client or self._connect()
        return Dispatch(self._client, backlog, order_for, self._stall_seconds, self.store.warn).run()

    def close(self) -> None:
        self._client = None
        self._cleanup.close()
        super().close()

    def _connect(self) -> Client:
        from distributed import Client

        where = self._cluster if isinstance(self._cluster, str) else self._start_workers(self._cluster)
        try:
            client = Client(where, timeout=min(CONNECT_SECONDS, self._stall_seconds), set_as_default=False)
        except (ValueError, TypeError) as error:
            raise InputError(f"cannot use the scheduler address {where!r}: {error}") from error
        except (OSError, RuntimeError) as error:
            raise RunFailure(f"cannot reach a Dask scheduler at {where}: {error.__cause__ or error}") from error
        self._cleanup.callback(_disconnect, client)
        return client

    def _start_workers(self, workers: int) -> LocalCluster:
        from dask.system import CPU_COUNT
        from distributed import LocalCluster

        scratch = self._cleanup.enter_context(TemporaryDirectory(prefix="dyetrace-", ignore_cleanup_errors=True))
        with _children_deaf_to_ctrl_c():
            cluster = LocalCluster(
                n_workers=workers,
                threads_per_worker=max(1, CPU_COUNT // workers),
                host=LOOPBACK,
                dashboard_address=None,
                scheduler_kwargs={"dashboard_address": f"{LOOPBACK}:0"},  # or its HTTP port opens on every interface
                memory_limit=0,  # Dask would pause or kill a worker for holding a graph; batches are sized by --memory
                local_directory=scratch,
                silence_logs=logging.CRITICAL,
            )
            self._cleanup.callback(_stop_workers, cluster)
        return cluster


@contextmanager
def _children_deaf_to_ctrl_c() -> Iterator[None]:
    """A terminal interrupts the whole process group, and each worker would print a traceback. We stop them ourselves.

    Threads and processes inherit the mask, so it also holds for a worker that is restarted later.
    """
    sys.warnoptions.append("ignore:resource_tracker")  # it tidies up after a run that was cut off, and need not say so
    resource_tracker.ensure_running()  # now, since starting it unblocks the signal
    sys.warnoptions.pop()
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _stop_workers(cluster: LocalCluster) -> None:
    """Dask would wait for seconds on a worker that is in a batch. What workers have finished is in the store."""

    async def hurry() -> None:
        await asyncio.gather(*(nanny.close(STOP_SECONDS) for nanny in cluster.workers.values()), return_exceptions=True)

    cluster.sync(hurry)
    cluster.close()


def _disconnect(client: Client) -> None:
    with suppress(OSError):  # a scheduler that does not answer must not hold up the message that says so
        client.close(timeout=2)
