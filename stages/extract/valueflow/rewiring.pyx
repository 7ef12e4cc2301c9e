"""The passes over edges with which `reduction` shrinks the graph. Each works in place, and keeps the edges' order."""

from dyetrace.kernels.common.containers cimport HashTable
from dyetrace.kernels.common.numbers cimport JUMP, NONE, PLAIN, i32, i64, u8, u32

import numpy as np

cdef enum:  # in place of the one edge out of a node that is bypassed
    WAITS = -1  # it could be bypassed, but in a later pass
    STAYS = -2  # it is a step of paths, has several edges out, or cannot hand its edge on
    NO_EDGE_OUT = -3


# What tells apart the edges out of one node
cdef struct Way:
    u32 dst
    u32 kind
    u32 site


def only(arcs, const u8[::1] is_kept):
    """Moves the kept edges to the front, and returns those."""
    cdef i64[::1] src = arcs.src, dst = arcs.dst
    cdef u8[::1] kind = arcs.kind
    cdef i32[::1] site = arcs.site
    cdef Py_ssize_t edge, count = 0
    with nogil:
        for edge in range(is_kept.shape[0]):
            src[count], dst[count], kind[count], site[count] = src[edge], dst[edge], kind[edge], site[edge]
            count += is_kept[edge]
    return type(arcs)(*[column[:count] for column in arcs])


def without_repeats(arcs, size_t nodes):
    """Keeps the first of equal edges, and no plain loop. Comparing one node's edges at a time keeps the table small."""
    cdef const i64[::1] src = arcs.src, dst = arcs.dst
    cdef const u8[::1] kind = arcs.kind
    cdef const i32[::1] site = arcs.site
    cdef u32[::1] first = np.full(nodes, NONE, np.uint32)  # by node: its first edge out
    cdef u32[::1] later = np.empty(src.shape[0], np.uint32)  # by edge: the next out of the same node
    cdef u8[::1] is_kept = np.zeros(src.shape[0], bool)
    cdef HashTable[Way] seen
    cdef Py_ssize_t index
    cdef size_t node
    cdef u32 edge
    with nogil:
        for index in reversed(range(src.shape[0])):
            if src[index] != dst[index] or kind[index] != PLAIN:
                later[index] = first[src[index]]
                first[src[index]] = index
        for node in range(nodes):
            edge = first[node]
            if edge != NONE and later[edge] == NONE:
                is_kept[edge] = True
            elif edge != NONE:
                seen.clear()
                while edge != NONE:
                    is_kept[edge] = seen.insert(Way(dst[edge], kind[edge], site[edge]))
                    edge = later[edge]
    return only(arcs, is_kept)


def bypassed(arcs, is_step):
    """Bypasses each node that is no step and has one edge out, unless an edge would have to be two calls or returns.

    Such nodes must have no cycle of plain edges.
    """
    cdef i64[::1] src = arcs.src, dst = arcs.dst
    cdef u8[::1] kind = arcs.kind
    cdef i32[::1] site = arcs.site
    cdef i32[::1] out = np.where(is_step, np.int32(STAYS), np.int32(NO_EDGE_OUT))  # by node: its one edge out
    cdef u8[::1] is_kept = np.empty(src.shape[0], bool)
    cdef i32 edge, after, edges = src.shape[0]
    with nogil:
        for edge in range(edges):
            out[src[edge]] = edge if out[src[edge]] == NO_EDGE_OUT else STAYS
        skip_plain_chains(dst, kind, out)
        # One call, return or jump out moves to the edges that come in, if they are plain. Two jumps in a row are one.
        for edge in range(edges):
            is_kept[edge] = out[src[edge]] < 0 or kind[edge] != PLAIN
        for edge in range(edges):
            after = out[dst[edge]]
            if after >= 0 and kind[edge] != PLAIN and (kind[edge] != JUMP or kind[after] != JUMP):
                out[dst[edge]] = STAYS
        for edge in range(edges):
            if is_kept[edge] and out[src[edge]] >= 0 and (out[dst[edge]] >= 0 or out[dst[edge]] == WAITS):
                out[src[edge]] = WAITS  # of two in a row, only the second is bypassed now
        for edge in range(edges):
            is_kept[edge], after = out[src[edge]] < 0, out[dst[edge]]
            if is_kept[edge] and after >= 0:
                dst[edge], kind[edge], site[edge] = dst[after], kind[after], site[after]
    return only(arcs, is_kept)


cdef void skip_plain_chains(i64[::1] dst, const u8[::1] kind, const i32[::1] out) noexcept nogil:
    """Leads each edge past the nodes whose one edge out is plain. Path compression walks each chain once."""
    cdef i32 edge, link
    cdef i64 end, passed
    for edge in range(dst.shape[0]):
        end = dst[edge]
        while out[end] >= 0 and kind[out[end]] == PLAIN:
            end = dst[out[end]]
        link = edge
        while dst[link] != end:
            passed = dst[link]
            dst[link] = end
            link = out[passed]
