"""Reachability in one sweep over a list of edges, with no sorting.

Each edge that the sweep has passed either leads to a marked node, or waits in the list of its unmarked source.
"""

from dyetrace.kernels.common.containers cimport Vector
from dyetrace.kernels.common.numbers cimport NONE, i64, u8, u32

import numpy as np


def reachable(size_t count, src, dst, roots):
    """Marks the nodes that some root reaches."""
    marks = np.zeros(count, bool)
    marks[roots] = True
    cdef u8[::1] is_marked = marks
    cdef const i64[:] tails = np.asarray(src, np.int64), heads = np.asarray(dst, np.int64)
    cdef u32[::1] last = np.full(count, NONE, np.uint32)  # by node: the newest edge that waits for it
    cdef u32[::1] earlier = np.empty(len(src), np.uint32)  # by edge: the next that waits for the same node
    cdef Vector[i64] stack
    cdef u32 edge, waiting
    cdef i64 node
    with nogil:
        for edge in range(tails.shape[0]):
            if not is_marked[tails[edge]]:
                earlier[edge] = last[tails[edge]]
                last[tails[edge]] = edge
                continue
            stack.push(heads[edge])
            while not stack.empty():
                node = stack.pop()
                waiting = NONE if is_marked[node] else last[node]
                is_marked[node] = True
                while waiting != NONE:
                    stack.push(heads[waiting])
                    waiting = earlier[waiting]
    return marks
