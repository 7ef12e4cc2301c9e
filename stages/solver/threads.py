"""Shares a pass among threads. Results come in the order of the work, so the number of threads changes no byte."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np

from dyetrace.kernels.common import progress, progress_part, require_memory, usable_cores

T = TypeVar("T")
R = TypeVar("R")

FEWEST_ITEMS_TO_SHARE = 1 << 17  # a thread takes about as long to start as to pass these
SMALLEST_CHECKED_BYTES = 1 << 20


def reserve(size: int, what: str) -> None:
    """Refuses what would pass the memory limit. To measure costs more than a small pass does."""
    if size >= SMALLEST_CHECKED_BYTES:
        require_memory(size, what)


def side_by_side(function: Callable[[T], R], items: Iterable[T], threads: int | None, share: float = 0) -> list[R]:
    """`share` is how much of the enclosing work's progress this is."""
    listed = list(items)
    threads = min(threads or usable_cores(), len(listed))
    with progress_part(share):
        advance = progress(len(listed))

        def counted(item: T) -> R:
            result = function(item)
            advance(1)
            return result

        if threads < 2:
            return list(map(counted, listed))
        pool = ThreadPoolExecutor(threads)
        try:
            return list(pool.map(counted, listed))
        finally:
            pool.shutdown(cancel_futures=True)


def threads_for(items: int, threads: int | None) -> int:
    return max(1, min(threads or usable_cores(), items // FEWEST_ITEMS_TO_SHARE))


def even_slices(length: int, count: int) -> list[slice]:
    return [slice(*ends) for ends in pairwise(length * index // count for index in range(count + 1))]


def piecewise(function: Callable[[slice], Sequence[np.ndarray]], length: int, threads: int | None) -> list[Any]:
    """The columns that `function` gives for all of range(length), made from pieces whose temporaries stay in cache."""
    pieces = even_slices(length, max(1, length // FEWEST_ITEMS_TO_SHARE))
    return joined(side_by_side(function, pieces, threads), threads)


def joined(pieces: Sequence[Sequence[np.ndarray]], threads: int | None) -> list[Any]:
    """Each piece has the same columns. Concatenates every column."""
    if len(pieces) == 1:
        return [np.ascontiguousarray(column) for column in pieces[0]]
    ptr = np.cumsum([[0] * len(pieces[0]), *([len(column) for column in piece] for piece in pieces)], axis=0)
    columns = [np.empty(length, column.dtype) for length, column in zip(ptr[-1], pieces[0], strict=True)]
    reserve(sum(column.nbytes for column in columns), f"a list of {ptr[-1].max():,} edges")

    def copy(some: slice) -> None:
        for at, column in enumerate(columns):
            if own := [piece[at] for piece in pieces[some]]:
                np.concatenate(own, out=column[ptr[some.start, at] : ptr[some.stop, at]])

    side_by_side(copy, even_slices(len(pieces), threads_for(int(ptr[-1].sum()), threads)), threads)
    return columns
