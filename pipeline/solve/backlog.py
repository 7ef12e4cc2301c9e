"""Cuts the sources that are still to solve into batches.

Neighbours in node order reach much the same rows, and a batch pays for one pass over those, so a batch is a run of
neighbours, and as long as may be. But what a source costs is not known beforehand. So for several workers, batches
shrink as the work runs out, and whoever is free takes the next: all then finish at about the same time. This is
guided self-scheduling with a factor of two.
"""

from dyetrace.kernels.common import I64

# Below these sizes, the pass that every batch pays for outweighs the better balance.
SMALLEST_BATCH = 16_384
SMALLEST_COSTLY_BATCH = 2048
FINEST_SHARE = 16  # of one worker's part of the sources


class Backlog:
    def __init__(self, sources: I64, largest: int, costly: bool) -> None:
        """`costly` is for measures and pairs, where each source has work of its own at every sink that it reaches."""
        self._smallest = SMALLEST_COSTLY_BATCH if costly else SMALLEST_BATCH
        self._rest = sources
        self._total = len(sources)
        self._largest = largest
        # Even a query with no sources has one batch, which gives its hits and measures their shapes.
        self._returned: list[I64] = [] if len(sources) else [sources]

    def __bool__(self) -> bool:
        return bool(self._returned or len(self._rest))

    def take(self, workers: int) -> I64:
        if self._returned:
            return self._returned.pop()
        size = min(self._next_size(workers), self._largest)
        batch, self._rest = self._rest[:size], self._rest[size:]
        return batch

    def put_back(self, batch: I64) -> None:
        self._returned.append(batch)

    def _next_size(self, workers: int) -> int:
        left = len(self._rest)
        if workers == 1:
            return _share(left, _share(left, self._largest))
        part = _share(self._total, workers)
        return max(_share(left, 2 * workers), _share(part, FINEST_SHARE), min(self._smallest, part))


def _share(items: int, takers: int) -> int:
    return -(-items // takers)
