"""Writes an artifact in the background while the next stage runs."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import NamedTuple

from .manifest import Manifest


class Pending(NamedTuple):
    folder: str
    manifest: Manifest
    done: Future[None]


class WriteBehind:
    """One write at a time, so that artifacts appear in order and at most one is kept in memory for the store's sake."""

    def __init__(self) -> None:
        self.pending: Pending | None = None
        self._lock = threading.RLock()

    def start(self, folder: str, manifest: Manifest, write: Callable[[], None]) -> None:
        with self._lock:
            self.wait()
            done: Future[None] = Future()
            # A daemon, so that a stalled store cannot keep an interrupted process alive.
            threading.Thread(target=_run, args=(write, done), name="dyetrace-write", daemon=True).start()
            self.pending = Pending(folder, manifest, done)

    def wait(self, seconds: float | None = None) -> None:
        """Raises, once, what the write raised."""
        with self._lock:
            if self.pending:
                error = self.pending.done.exception(seconds)
                self.pending = None
                if error:
                    raise error


def _run(write: Callable[[], None], done: Future[None]) -> None:
    try:
        write()
        done.set_result(None)
    except BaseException as error:
        done.set_exception(error)
