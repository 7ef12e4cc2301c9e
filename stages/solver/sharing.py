"""How the solver's passes share the cores and the memory.

Threads hand the GIL over at every NumPy call, and among 16 of them that can cost more than the call. So a thread's task
is one compiled call, or a few, over a large share. No result depends on where the shares are cut.
"""

from itertools import pairwise

from dyetrace.kernels.common import own_threads, require_memory

FEWEST_ITEMS_TO_SHARE = 1 << 18  # for each thread
RUNS_PER_THREAD = 4
LONGEST_RUN = 32
SMALLEST_CHECKED_BYTES = 1 << 20


def reserve(size: int, what: str) -> None:
    """Refuses what would pass the memory limit. To measure that costs more than a small pass does."""
    if size >= SMALLEST_CHECKED_BYTES:
        require_memory(size, what)


def threads_for(items: int, threads: int | None) -> int:
    return max(1, min(own_threads(threads), items // FEWEST_ITEMS_TO_SHARE))


def even_slices(length: int, count: int) -> list[slice]:
    return [slice(*ends) for ends in pairwise(length * index // count for index in range(count + 1))]


def runs(parts: int, threads: int | None) -> list[slice]:
    """Runs of consecutive parts, each of which is one task."""
    count = max(RUNS_PER_THREAD * own_threads(threads), -(-parts // LONGEST_RUN))
    return even_slices(parts, min(parts, count)) if parts else []
