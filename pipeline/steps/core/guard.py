"""Holds a run to its memory limit, around whatever its stages do about it themselves."""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from dyetrace.kernels.common import Limit, MemoryRefusal, size_text, within_limit
from dyetrace.pipeline.libraries import limit_beside_libraries
from dyetrace.stages.model import InputError

from .resources import Resources

WATCH_SECONDS = 0.005
TOLERANCE = 0.1  # of the limit: estimates are rough, and what passes it by less than this goes on
LEAST_TOLERANCE_BYTES = 30_000_000


class TooLarge(InputError):
    """A stage was refused for want of memory."""


@contextmanager
def limited(title: str, resources: Resources) -> Iterator[Limit]:
    """A refusal within the block first drops what is kept in memory only to save reading it again."""
    limits, allowed = resources.shared.limits, resources.memory
    if allowed not in limits:
        limits[allowed] = limit_beside_libraries(allowed)
    limit = limits[allowed]
    try:
        with within_limit(limit, resources.make_room), ExitStack() as stack:
            if allowed is not None:
                stack.enter_context(_watched(limit, lambda message: resources.observer.overrun(f"{title}: {message}")))
            yield limit
    except MemoryRefusal as refusal:
        raise TooLarge(f"{title}: {refusal}") from None


@contextmanager
def _watched(limit: Limit, overrun: Callable[[str], None]) -> Iterator[None]:
    """The backstop, for work whose needs were not foreseen."""
    ended, most = threading.Event(), limit.allowed + max(TOLERANCE * limit.allowed, LEAST_TOLERANCE_BYTES)

    def watch() -> None:
        while not ended.wait(WATCH_SECONDS):
            if limit.used() > most and (used := limit.used(exactly=True)) > most:
                return overrun(f"it took {size_text(used)}, and {limit.source} {size_text(limit.allowed)}")

    threading.Thread(target=watch, name="dyetrace-memory", daemon=True).start()
    try:
        yield
    finally:
        ended.set()
