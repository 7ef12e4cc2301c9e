"""Runs NumPy and Arrow on every core, a slice of rows at a time. Both release the GIL, and a slice fits in cache.

Slices do not depend on the number of threads, and so no result does.
"""

import os
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from functools import cache
from itertools import accumulate
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from .cgroups import core_limits
from .fractions import progress, progress_part
from .memory import sharers, tightest_limit

T = TypeVar("T")
R = TypeVar("R")

SLICE_ROWS = 1 << 17
_LIMIT_BYTES_PER_THREAD = 150_000_000  # so that the threads' scratch space is a small part of the memory limit


def usable_cores() -> int:
    """Past a cgroup's quota, more threads would only be throttled, and more compilers would take more memory."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, _quota() or cores)


@cache
def _quota() -> int | None:
    return min(core_limits(), default=None)


def own_threads(threads: int | None = None) -> int:
    """The caller's share of these, or of the cores. More threads than cores only queue for the GIL."""
    return -(-(threads or usable_cores()) // sharers())


@cache
def _helpers(process: int) -> ThreadPoolExecutor:
    """By process id, because a forked child has none of its parent's threads."""
    return ThreadPoolExecutor(usable_cores(), "dyetrace-slices")


def in_parallel(function: Callable[[T], R], items: Iterable[T], threads: int | None = None) -> list[R]:
    """Like `map`, also in which error it raises. The caller works too, so calls may nest without a deadlock."""
    todo = deque(enumerate(items))
    results: list[Any] = [None] * len(todo)
    errors: dict[int, Exception] = {}

    def work() -> None:
        with suppress(IndexError):
            while not errors:
                index, item = todo.popleft()
                try:
                    results[index] = function(item)
                except Exception as error:
                    errors[index] = error

    threads = min(len(todo), own_threads(threads))
    threads = threads > 1 and min(threads, tightest_limit().allowed // _LIMIT_BYTES_PER_THREAD)
    helpers = [_helpers(os.getpid()).submit(work) for _ in range(threads - 1)]
    try:
        work()
    finally:
        todo.clear()
    wait([helper for helper in helpers if not helper.cancel()])
    if errors:
        raise errors[min(errors)]
    return results


def in_parallel_part(share: float, function: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """`in_parallel`, as this share of the enclosing work's progress."""
    listed = list(items)
    with progress_part(share):
        advance = progress(len(listed))

        def counted(item: T) -> R:
            result = function(item)
            advance(1)
            return result

        return in_parallel(counted, listed)


def slices(rows: int) -> list[slice]:
    return [slice(start, min(start + SLICE_ROWS, rows)) for start in range(0, rows, SLICE_ROWS)]


def by_slices(function: Callable[..., Any], dtype: DTypeLike, *columns: Any) -> np.ndarray:
    """`function(*columns)`, for a function that treats each row by itself. Columns are of NumPy or Arrow."""
    result = np.empty(len(columns[0]), dtype)

    def compute(rows: slice) -> None:
        result[rows] = function(*(column[rows] for column in columns))

    in_parallel(compute, slices(len(result)))
    return result


def gather(values: np.ndarray, positions: np.ndarray) -> np.ndarray:
    return by_slices(values.take, values.dtype, positions)


def joined(parts: Sequence[np.ndarray]) -> np.ndarray:
    """Like np.concatenate, for parts of one type. A sole part is not copied."""
    filled = [part for part in parts if len(part)]
    if len(filled) == 1:
        return filled[0]
    starts = [0, *accumulate(map(len, filled))]
    result = np.empty(starts[-1], parts[0].dtype)
    copies = [
        (result[start:][rows], part[rows])
        for start, part in zip(starts, filled, strict=False)
        for rows in slices(len(part))
    ]
    in_parallel(lambda copy: np.copyto(*copy), copies)
    return result


def chosen(values: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """`values[mask]`, which is not copied if it is all of them."""
    if mask.all():
        return values
    return joined(in_parallel(lambda rows: values[rows][mask[rows]], slices(len(mask))))


def where_true(mask: np.ndarray, first: int = 0) -> np.ndarray:
    """Like np.flatnonzero, counting from `first`."""
    pieces = slices(len(mask)) or [slice(0, 0)]
    return joined(in_parallel(lambda rows: np.flatnonzero(mask[rows]) + (first + rows.start), pieces))


def marked(count: int, positions: Iterable[np.ndarray]) -> np.ndarray:
    """A mask of this length that is true at the positions."""
    mask = np.zeros(count, bool)
    in_parallel(lambda some: mark(mask, some), [part[rows] for part in positions for rows in slices(len(part))])
    return mask


def mark(mask: np.ndarray, positions: np.ndarray) -> None:
    """Threads may share the mask. Only new marks are written, so that they do not fight over its cache lines."""
    positions = positions.astype(np.intp, copy=False)
    mask[positions[~mask.take(positions)]] = True
