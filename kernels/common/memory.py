"""The memory limit: how much is left of it, and the refusal of work that would pass it.

What is in use is measured, not added up, so it includes whatever other stages and threads hold. The limit therefore
belongs to the process, and these functions may be called on any thread.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

from .cgroups import memory_limits

T = TypeVar("T")

# Compiled code, thread stacks and modules that are loaded after a limit begins. Even an empty job takes these.
LIBRARY_BYTES = 40_000_000


class MemoryRefusal(MemoryError):
    """Work was not begun, because it would pass the limit. Less of it at once may fit."""


@dataclass(eq=False)
class Limit:
    allowed: int
    base: int  # resident bytes that do not count: the libraries, and the data of a program that calls dyetrace
    source: str  # completes "..., and {source} 300 MB"

    def used(self, exactly: bool = False) -> int:
        """Unless `exactly`, which takes some milliseconds, this includes freed memory that the allocators keep."""
        if exactly:
            return_freed_memory()
        return max(0, resident_memory() - self.base)


_limits: list[Limit] = []
_room_makers: list[Callable[[], None]] = []
_sharers: list[int] = []


@contextmanager
def within_limit(limit: Limit, make_room: Callable[[], None] = lambda: None) -> Iterator[None]:
    """`make_room` frees what it can, and is called before anything is refused."""
    with _listed(_limits, limit), _listed(_room_makers, make_room):
        yield


@contextmanager
def shared_between(count: int) -> Iterator[None]:
    """Within the block, this many threads may ask at once, so each is offered only its share of memory and cores."""
    with _listed(_sharers, count):
        yield


def sharers() -> int:
    return sum(_sharers) or 1


@contextmanager
def _listed(entries: list[T], entry: T) -> Iterator[None]:
    entries.append(entry)
    try:
        yield
    finally:
        entries.remove(entry)


def limit_from_now(allowed: int | None) -> Limit:
    """The limit that `--memory` sets on top of what the process holds now, or without it the machine's."""
    if allowed is None:
        return _machine_limit()
    return_freed_memory()  # or the job could use that too
    return Limit(allowed, resident_memory() + LIBRARY_BYTES, "--memory allows")


def tightest_limit() -> Limit:
    return min((*_limits, _machine_limit()), key=lambda limit: limit.base + limit.allowed)


def memory_left() -> int:
    """The bytes that may still be taken. Size chunks, and the number of threads, by this."""
    limit = tightest_limit()
    return max(0, limit.allowed - limit.used()) // sharers()


def require_memory(needed: int, what: str) -> None:
    """Call this before taking `needed` more bytes. `what` is the subject of "needs", as in "sorting 9,000 edges"."""
    if needed <= memory_left():
        return
    for make_room in set(_room_makers):
        make_room()
    limit = tightest_limit()
    if needed * sharers() + (used := limit.used(exactly=True)) > limit.allowed:
        beside = f" beside the {size_text(used)} in use" if used else ""
        raise MemoryRefusal(
            f"{what} needs about {size_text(needed)}{beside}, and {limit.source} {size_text(limit.allowed)}"
        )


def require_growth(needed: int) -> None:
    """The vectors of compiled code call this as they grow."""
    require_memory(needed, "a growing table")


def size_text(count: int) -> str:
    return f"{count / 1e6:,.0f} MB" if count >= 10_000_000 else f"{count:,} bytes"


def resident_memory() -> int:
    """Without the pages of mapped files, such as libraries, which the system can take back."""
    info = _process(os.getpid()).memory_info()
    return info.rss - getattr(info, "shared", 0)


@cache
def _process(pid: int) -> Any:
    import psutil

    return psutil.Process(pid)


def return_freed_memory() -> None:
    """The allocators keep freed memory for later, and until they return it, it counts as resident."""
    import ctypes
    import sys

    if arrow := sys.modules.get("pyarrow"):
        arrow.default_memory_pool().release_unused()
    with suppress(AttributeError, TypeError):  # only glibc has it
        ctypes.CDLL(None).malloc_trim(0)


@cache
def _machine_limit() -> Limit:
    import psutil

    total, group = psutil.virtual_memory().total, min(memory_limits(), default=None)
    return Limit(group, 0, "the cgroup has") if group and group < total else Limit(total, 0, "the machine has")
