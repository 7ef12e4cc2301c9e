"""Lets long work say how much of it is done, without knowing whether anyone is watching.

    with progress_part(0.3):                      # this block is about 30% of the enclosing work
        advance = progress(len(chunks), "rows")   # call this on the thread that the stage runs on
        pool.map(lambda chunk: (read(chunk), advance(1)), chunks)   # and `advance` on any

Parts nest, so a function reports on its own work alone, whatever share of a stage its caller makes of that.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar


class Abandoned(Exception):
    """Nobody waits for this work any more."""


class Progress:
    """One piece of work. It is counted in units, or divided into parts. A count takes in the parts that ended."""

    def __init__(self, abandoned: threading.Event | None = None) -> None:
        """Once `abandoned` is set, the work ends the next time that it says how far it is."""
        self._lock, self._abandoned = threading.Lock(), abandoned
        self._done, self._total, self._unit = 0, 0, ""
        self._finished = 0.0  # the shares of the parts that have ended since the last count
        self._parts: dict[Progress, float] = {}  # those under way, with their shares

    @property
    def fraction(self) -> float | None:
        """None until the work has said anything."""
        with self._lock:
            if not (self._total or self._finished or self._parts):
                return None
            in_parts = self._finished + sum(share * (part.fraction or 0) for part, share in self._parts.items())
            return min(1.0, self._done / (self._total or 1) + in_parts)

    @property
    def count(self) -> str:
        """Such as "1,000 of 4,000 sources", if the work or a part of it names its unit."""
        with self._lock:
            if self._unit:
                return f"{self._done:,} of {self._total:,} {self._unit}"
            return next(filter(None, (part.count for part in self._parts)), "")

    def start(self, total: int, unit: str) -> None:
        with self._lock:
            self._done, self._total, self._unit = 0, int(total), unit

    def raise_if_abandoned(self) -> None:
        if self._abandoned and self._abandoned.is_set():
            raise Abandoned

    def advance(self, count: int) -> None:
        self.raise_if_abandoned()
        with self._lock:
            self._done, self._finished = self._done + int(count), 0.0

    @contextmanager
    def part(self, share: float) -> Iterator["Progress"]:
        self.raise_if_abandoned()
        with self._lock:
            self._parts[part := Progress(self._abandoned)] = share
        try:
            yield part
        finally:
            with self._lock:
                self._finished += self._parts.pop(part)


_current: ContextVar[Progress | None] = ContextVar("progress", default=None)


def progress(total: int, unit: str = "") -> Callable[[int], None]:
    """The enclosing work has `total` units. Returns a function that any thread calls with how many more it has done."""
    work = _current.get() or Progress()
    work.start(total, unit)
    return work.advance


@contextmanager
def progress_part(share: float) -> Iterator[None]:
    """The block is this share of the enclosing work, and is the enclosing work of what it calls."""
    with (_current.get() or Progress()).part(share) as part, reporting_to(part):
        yield


def raise_if_abandoned() -> None:
    """For work that waits, and so has no progress to tell of."""
    if work := _current.get():
        work.raise_if_abandoned()


@contextmanager
def reporting_to(work: Progress) -> Iterator[None]:
    token = _current.set(work)
    try:
        yield
    finally:
        _current.reset(token)
