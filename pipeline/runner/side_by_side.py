"""Runs pieces of work on threads, with the outcome that they would have had in turn."""

import threading
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


@contextmanager
def side_by_side(
    work: Callable[[T], R], items: Sequence[T], threads: int, abandon: Callable[[T], None]
) -> Iterator[list[Future[R]]]:
    """Starts the items in order, so one may wait for any before it. Those unfinished at the end are abandoned.

    Ctrl-C does not wait for them to notice, and so their threads are daemons.
    """
    futures: list[Future[R]] = [Future() for _ in items]
    waiting = deque(zip(items, futures, strict=True))

    def serve() -> None:
        with suppress(IndexError):
            while True:
                item, future = waiting.popleft()
                try:
                    if future.set_running_or_notify_cancel():
                        future.set_result(work(item))
                except BaseException as error:
                    future.set_exception(error)

    def stop() -> None:
        for item, future in reversed(list(zip(items, futures, strict=True))):
            if not future.cancel() and not future.done():
                abandon(item)

    started: list[threading.Thread] = []
    try:
        for _ in range(threads):
            started.append(threading.Thread(target=serve, name="dyetrace-query", daemon=True))
            started[-1].start()
        yield futures
    except BaseException as error:
        started = started if isinstance(error, Exception) else []
        raise
    finally:
        stop()
        for thread in started:
            thread.join()


class Turns:
    """One piece's place in the queues for what it has in common with others. The first makes it; the rest find it."""

    def __init__(self, common: Mapping[str, Hashable], last: dict[Hashable, threading.Event]) -> None:
        """`common` has a value for each step. `last` is shared by all pieces, which must be made in their order."""
        self._before = {step: last.get((step, value)) for step, value in common.items()}
        self._done = {step: threading.Event() for step in common}
        last.update({(step, value): self._done[step] for step, value in common.items()})

    def wait(self, step: str) -> None:
        if before := self._before.get(step):
            before.wait()

    def end(self, steps: Iterable[str] | None = None) -> None:
        for step in self._done.keys() & (steps or self._done):
            self._done[step].set()
