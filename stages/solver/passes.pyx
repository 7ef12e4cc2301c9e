"""Single passes over the edges of a directed graph. Row r of a graph leads to heads[ptr[r]:ptr[r + 1]]."""

from dyetrace.kernels.common.containers cimport Vector
from dyetrace.kernels.common.numbers cimport NONE, i64, u8, u32
from dyetrace.kernels.common.vectorised cimport vectorised

import numpy as np


cdef enum:
    BLOCK = 64  # edges, which a thread skips at once if none is its own
    RECENT_HEADS = 1 << 16  # half a megabyte for each thread, which stays in its cache


cdef struct Edge:
    u32 tail
    u32 head


def count_into(u32[::1] counts, const u32[:] values):
    cdef i64 index
    with nogil:
        for index in range(len(values)):
            counts[values[index]] += 1


def to_starts(u32[::1] counts):
    """Replaces each count by the sum of those before it, and returns the sum of all."""
    cdef i64 row, total = 0
    with nogil:
        for row in range(len(counts)):
            counts[row], total = total, total + counts[row]
    return total


def place_heads(
    const u32[::1] tails, const u32[::1] heads, i64 first_tail, u32 first_head, u32[::1] cursor, u32[::1] placed
):
    """Advances the cursor of each tail from `first_tail` on, and places its head there unless `placed` is empty."""
    with nogil:
        _place_heads(tails, heads, first_tail, first_head, cursor, placed)


cdef vectorised _place_heads(
    const u32[::1] tails, const u32[::1] heads, u32 first_tail, u32 first_head, u32[::1] cursor, u32[::1] placed
) noexcept nogil:
    cdef i64 start, edge, stop = 0
    cdef u32 row, has_any, rows = len(cursor)
    while stop < len(tails):
        start, stop, has_any = stop, min(stop + BLOCK, len(tails)), 0
        for edge in range(start, stop):
            has_any |= tails[edge] - first_tail < rows  # an earlier tail wraps round
        for edge in range(start, stop if has_any else start):
            row = tails[edge] - first_tail
            if row < rows:
                if len(placed):
                    placed[cursor[row]] = heads[edge] + first_head
                cursor[row] += 1


def edges_between(graph, const u32[::1] component, const u32[::1] members, u32[::1] ends):
    """Lists the heads of the edges that leave the components of these members. Those of c end at ends[c + 1].

    A direct-mapped cache of recent edges drops nearly all repeats, in memory that each thread can afford.
    """
    cdef const u32[::1] ptr = graph.ptr, heads = graph.heads
    cdef Vector[Edge] recent
    cdef Edge *cached
    cdef i64 index
    cdef u32 row, edge, tail, head
    cdef size_t most = 0, count = 0
    with nogil:
        for index in range(len(members)):
            most += ptr[members[index] + 1] - ptr[members[index]]
    cdef u32[::1] listed = np.empty(most, np.uint32)
    with nogil:
        recent.resize(min(RECENT_HEADS, len(ends)))
        for index in range(len(members)):
            row = members[index]
            tail = component[row]
            for edge in range(ptr[row], ptr[row + 1]):
                head = component[heads[edge]]
                cached = &recent[head % RECENT_HEADS]
                if head != tail and (cached.tail != tail or cached.head != head):
                    cached.tail, cached.head, listed[count] = tail, head, head
                    count += 1
            ends[tail + 1] = count
    return np.asarray(listed)[:count]


def add_highest_successor(graph, const u32[::1] component, const u32[::1] members, u32[::1] height):
    """From the last component to the first, adds to its height that of the highest other one that it leads to."""
    cdef const u32[::1] ptr = graph.ptr, heads = graph.heads
    cdef u32 row, edge, current = NONE, own = 0
    cdef i64 index
    with nogil:
        for index in range(len(members) - 1, -1, -1):
            row = members[index]
            if component[row] != current:
                current, own = component[row], height[component[row]]
            for edge in range(ptr[row], ptr[row + 1]):
                if component[heads[edge]] != current:
                    height[current] = max(height[current], own + height[component[heads[edge]]])


def add_along(i64[::1] counts, const u32[:] tails, const u32[:] heads):
    """For each edge in turn, adds the count of its tail to that of its head."""
    cdef i64 edge
    with nogil:
        for edge in range(len(tails)):
            counts[heads[edge]] += counts[tails[edge]]


def reached_from(graph, seeds):
    """Marks the rows that some seed reaches, by breadth-first search."""
    cdef const u32[::1] ptr = graph.ptr, heads = graph.heads
    marks = np.zeros(graph.rows, bool)
    marks[seeds] = True
    cdef u8[::1] seen = marks
    cdef Vector[u32] queue
    cdef size_t front = 0
    cdef u32 row, edge
    with nogil:
        for row in range(<u32>len(seen)):
            if seen[row]:
                queue.push(row)
        while front < queue.size():
            row = queue[front]
            front += 1
            for edge in range(ptr[row], ptr[row + 1]):
                if not seen[heads[edge]]:
                    seen[heads[edge]] = True
                    queue.push(heads[edge])
    return marks
