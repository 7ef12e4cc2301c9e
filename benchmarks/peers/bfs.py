"""One breadth-first search a source, in Numba. Visited marks are stamps, so nothing is cleared between searches."""

import numba
import numpy as np


class Bfs:
    def __init__(self, schedule):
        self.schedule, self.stamp = schedule, 0
        self.weights = np.bincount(schedule.lower, minlength=schedule.dag.rows).astype(np.uint32)
        self.seen, self.queue = np.zeros((2, numba.get_num_threads(), schedule.dag.rows), np.uint32)

    def __call__(self, sources):
        ready, counts = self.schedule, np.zeros(len(sources), np.uint32)
        starts = np.stack([ready.lower[sources], ready.upper[sources]], axis=1)
        with numba.parallel_chunksize(max(len(sources) // (64 * len(self.seen)), 1)):
            _search_all(ready.dag.ptr, ready.dag.heads, self.weights, starts, self.stamp, self.seen, self.queue, counts)
        self.stamp += len(sources)
        return counts


@numba.njit(parallel=True)
def _search_all(ptr, heads, weights, starts, stamp, seen, queue, counts):
    for source in numba.prange(len(counts)):
        thread = numba.get_thread_id()
        mark = np.uint32(stamp + 1 + source)
        counts[source] = _search(ptr, heads, weights, starts[source], mark, seen[thread], queue[thread])


@numba.njit
def _search(ptr, heads, weights, starts, mark, seen, queue):
    one = np.uint64(1)
    front = back = total = np.uint64(0)
    for row in starts:
        if seen[row] != mark:
            seen[row], queue[back] = mark, row
            back += one
    while front < back:
        row = queue[front]
        front += one
        total += weights[row]
        for edge in range(ptr[row], ptr[row + one]):
            head = heads[edge]
            if seen[head] != mark:
                seen[head], queue[back] = mark, head
                back += one
    return total
