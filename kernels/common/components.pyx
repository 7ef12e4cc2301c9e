"""Strongly connected components (Tarjan, 1972), without recursion and in one word a row (Pearce, 2016).

That word is 0 before the row is seen, then the lowest place on the stack that the row reaches, and at last its
component. Components are counted down from NONE, which is above every place, so a finished row lowers nothing.
"""

from dyetrace.kernels.common.containers cimport Vector
from dyetrace.kernels.common.numbers cimport NONE, i64, u32

import numpy as np


cdef struct Visit:
    u32 row
    u32 edge  # the next to follow
    u32 place  # on the stack, from 1


def find_components(const u32[::1] ptr, const u32[::1] heads):
    """Row r leads to heads[ptr[r]:ptr[r + 1]].

    Returns the number of components, that of each row, and the rows by component. No edge descends in that numbering.
    """
    of_row, members = np.zeros(len(ptr) - 1, np.uint32), np.empty(len(ptr) - 1, np.uint32)
    cdef u32[::1] low = of_row, stack = members
    with nogil:
        total = search_components(ptr, heads, low, stack)
    return total, of_row, members


cdef i64 search_components(const u32[::1] ptr, const u32[::1] heads, u32[::1] low, u32[::1] stack) except -1 nogil:
    """`low` starts as zeros. The stack grows from the front of its array, and finished rows fill that from the back."""
    cdef size_t root, rows = len(low), waiting = 0, finished = rows
    cdef u32 end, lowest, total = 0
    cdef Vector[Visit] path
    cdef Visit at
    for root in range(rows):
        if low[root]:
            continue
        at = Visit(root, ptr[root], 1)
        stack[0] = root
        low[root] = lowest = waiting = 1
        while True:
            end = ptr[at.row + 1]
            while at.edge < end and low[heads[at.edge]]:
                lowest = min(lowest, low[heads[at.edge]])
                at.edge += 1
            low[at.row] = lowest
            if at.edge < end:
                path.push(at)
                stack[waiting] = at.row = heads[at.edge]
                waiting += 1
                at.edge = ptr[at.row]
                low[at.row] = at.place = lowest = waiting
                continue
            if lowest == at.place:
                while waiting >= at.place:
                    waiting -= 1
                    finished -= 1
                    stack[finished] = stack[waiting]
                    low[stack[finished]] = NONE - total
                total += 1
            if path.empty():
                break
            at = path.pop()
            lowest = low[at.row]
    for root in range(rows):
        low[root] += total  # wraps the countdown round to 0
    return total
