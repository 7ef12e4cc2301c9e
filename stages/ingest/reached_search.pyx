"""The breadth-first search of reached.py, which has its rules."""

cimport cython
from libcpp.algorithm cimport lower_bound

from dyetrace.kernels.common.containers cimport HashTable
from dyetrace.kernels.common.numbers cimport i64, u32

import numpy as np

ctypedef i64 Node  # block << 32 | fact


@cython.final
cdef class ReachedSearch:
    cdef const i64[::1] carried_ptr, carried_dst, kill_ptr, listed_ptr  # these seven are those of `_Steps`
    cdef const Node[::1] kills, listed_src, listed_dst
    cdef HashTable[Node] seen  # in order of arrival, so it is the queue too
    cdef readonly size_t done  # nodes whose edges have been followed
    cdef readonly size_t edges

    def __init__(self, steps, const Node[::1] seeds):
        self.carried_ptr, self.carried_dst = steps.carried_ptr, steps.carried_dst
        self.kill_ptr, self.kills = steps.kill_ptr, steps.kills
        self.listed_ptr, self.listed_src, self.listed_dst = steps.listed_ptr, steps.listed_src, steps.listed_dst
        cdef i64 at
        with nogil:
            for at in range(len(seeds)):
                self.seen.add(seeds[at])

    @property
    def found(self):
        return self.seen.size()

    def advance(self, size_t most):
        """Goes on until all is done, or more than `most` nodes are found."""
        with nogil:
            while self.done < self.seen.size() <= most:
                self.visit(self.seen.key(self.done))
                self.done += 1

    def nodes(self):
        cdef Node[::1] nodes = np.empty(self.seen.size(), np.int64)
        cdef size_t at
        for at in range(self.seen.size()):
            nodes[at] = self.seen.key(at)
        return np.asarray(nodes)

    cdef inline int visit(self, Node node) except -1 nogil:
        cdef i64 block = node >> 32, end = self.kill_ptr[block + 1]
        cdef i64 at = _place(self.kills, self.kill_ptr[block], end, node)
        cdef i64 which = 2 * block + (at < end and self.kills[at] == node)
        for at in range(self.carried_ptr[which], self.carried_ptr[which + 1]):
            self.seen.add(self.carried_dst[at] << 32 | <u32>node)
            self.edges += 1
        end = self.listed_ptr[block + 1]
        at = _place(self.listed_src, self.listed_ptr[block], end, node)
        while at < end and self.listed_src[at] == node:
            self.seen.add(self.listed_dst[at])
            at, self.edges = at + 1, self.edges + 1
        return 0


cdef inline i64 _place(const Node[::1] nodes, i64 low, i64 high, Node node) except -1 nogil:
    if low == high:
        return low
    cdef const Node *first = &nodes[low]
    return low + (lower_bound(first, first + (high - low), node) - first)
