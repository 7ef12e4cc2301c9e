"""A Dask cluster on this machine, which ends with the run.

Whoever can connect to Dask can run code as its owner, and loopback is open to every user of a machine. So each side
must show a certificate that is made for this one cluster.
"""

import asyncio
import logging
import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing import resource_tracker
from tempfile import TemporaryDirectory

import dask
from distributed import LocalCluster

from dyetrace.kernels.common import usable_cores

STOP_SECONDS = 0.3
CLOSE_SECONDS = 10
LOOPBACK = "127.0.0.1"
# Dask's HTTP ports cannot be closed and ask for no certificate, so they get no pages, such as those with logs.
NO_PAGES: dict[str, list[str]] = {f"distributed.{server}.http.routes": [] for server in ("scheduler", "worker")}


def start_workers(workers: int, cleanup: ExitStack) -> LocalCluster:
    scratch = cleanup.enter_context(TemporaryDirectory(prefix="dyetrace-", ignore_cleanup_errors=True))
    with _children_deaf_to_ctrl_c(), dask.config.set(NO_PAGES):
        cluster = LocalCluster(
            n_workers=workers,
            threads_per_worker=max(1, usable_cores() // workers),
            host=LOOPBACK,
            security=True,
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": f"{LOOPBACK}:0"},  # or its HTTP port opens on every interface
            memory_limit=0,  # Dask would pause or kill a worker for holding a graph; batches are sized by --memory
            local_directory=scratch,
            silence_logs=logging.CRITICAL,
        )
        cleanup.callback(_stop_workers, cluster)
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
    with suppress(TimeoutError):  # the workers are gone, yet Dask has been seen to wait here for ever
        cluster.close(CLOSE_SECONDS)
