"""Splits sources into batches: by plan before they are solved, and in halves when a batch does not fit in memory.

Neighbours in node order reach much the same rows, and each batch pays for one pass over the rows that it reaches.
So a batch is a run of neighbours, and a single worker gets the longest runs that are allowed. Several workers get
several batches each, because the cost of a source is not known beforehand, and they should finish together.
"""

from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np

from dyetrace.kernels.common import I64, DeviceMemoryError, MemoryRefusal, memory_left, usable_cores
from dyetrace.stages.model import Seeds
from dyetrace.stages.solver import BATCH_SOURCES

R = TypeVar("R")

BATCHES_PER_WORKER = 8
# Below these sizes, the pass that every batch pays for outweighs the better balance.
SMALLEST_BATCH = 16_384
SMALLEST_COSTLY_BATCH = 2048
SMALLEST_SCHEDULE_TO_OVERLAP = 1 << 22  # in bytes
PLANNING_BYTES_PER_SCHEDULE_BYTE = 8


def plan_batches(sources: I64, workers: int = 1, largest: int | None = None, costly: bool = False) -> list[I64]:
    """`costly` is for float sums and pairs, where each source has work of its own at every sink that it reaches.

    Even a query with no sources has one batch, which gives its hits and measures their shapes.
    """
    smallest = SMALLEST_COSTLY_BATCH if costly else SMALLEST_BATCH
    each = 1 if workers == 1 else min(max(len(sources) // (workers * smallest), 1), BATCHES_PER_WORKER)
    fewest = -(-len(sources) // (largest or BATCH_SOURCES))
    return np.array_split(sources, max(min(workers * each, len(sources)), fewest, 1))


def batches_at_once(batches: int, schedule_bytes: int) -> int:
    """A batch is planned by one thread. So while the engine runs one, other threads plan those that follow."""
    if schedule_bytes < SMALLEST_SCHEDULE_TO_OVERLAP:
        return 1
    return max(1, min(batches, usable_cores(), memory_left() // (PLANNING_BYTES_PER_SCHEDULE_BYTE * schedule_bytes)))


def solve_or_halve(solve: Callable[[Seeds], R], seeds: Seeds) -> Iterator[R]:
    """Yields the result of the whole batch or, if memory runs out, the results of its parts in order."""
    try:
        result = solve(seeds)
    except (DeviceMemoryError, MemoryError) as error:
        if len(seeds) < 2 and isinstance(error, MemoryRefusal):
            raise
        if len(seeds) < 2:
            raise DeviceMemoryError(f"not even one source fits in memory: {error}") from error
    else:
        yield result
        return
    # This is outside `except`, whose traceback would hold on to the memory.
    for half in np.array_split(np.arange(len(seeds)), 2):
        yield from solve_or_halve(solve, seeds.take(half))
