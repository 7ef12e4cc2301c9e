"""Strongly connected components (Tarjan, 1972), without recursion and in one word a row (Pearce, 2016).

The depth-first search is sequential. The graph of the components is then written by all threads.
"""

from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dyetrace.kernels.common import NONE, U32, compiled, find_components, in_parallel, joined, wide

from .digraph import Bundle, Digraph, link
from .sharing import even_slices, reserve, threads_for

RECENT_HEADS = 1 << 16


class Components(NamedTuple):
    """They are numbered so that no edge descends."""

    total: int
    of_row: U32
    members: U32  # the rows, by component


def components(ptr: U32, heads: U32) -> Components:
    return Components(*find_components(ptr, heads))


def connected(rows: int, bundles: Sequence[Bundle], threads: int | None = None) -> Components:
    """The components that these edges make in either direction."""
    graph = link(rows, [*bundles, *((heads, tails) for tails, heads in bundles)], threads)
    reserve(20 * rows, f"finding the connected parts of {rows:,} rows")
    return components(graph.ptr, graph.heads)


def collapse(graph: Digraph, threads: int | None = None) -> tuple[Digraph, U32]:
    """The graph of the components, in which every edge ascends and few repeat; and each row's component."""
    edges = len(graph.heads)
    reserve(12 * graph.rows + 4 * edges, f"collapsing the cycles of {graph.rows:,} rows")
    total, component, members = components(graph.ptr, graph.heads)
    ptr = np.zeros(total + 1, np.uint32)
    shares = even_slices(graph.rows, threads_for(edges, threads))

    def write(own: slice) -> tuple[U32, slice]:
        """Takes the components that begin among these members."""
        first, last = (int(component[members[at - 1]]) + 1 if at else 0 for at in (own.start, own.stop))
        start, stop = (bisect_left(members, each, key=component.item) for each in (first, last))
        recent = np.zeros((min(RECENT_HEADS, 1 << total.bit_length()), 2), np.uint32)
        heads = np.empty(_edges_from(graph.ptr, members[start:stop]), np.uint32)
        count = _edges_between(graph.ptr, graph.heads, component, members[start:stop], ptr, recent, heads)
        return heads[:count], slice(first + 1, last + 1)

    pieces, before = in_parallel(write, shares, threads), 0
    for heads, own in pieces:
        ptr[own] += np.uint32(before)
        before += len(heads)
    reserve(4 * before * (len(pieces) > 1), f"a graph of {before:,} edges")
    return Digraph(ptr, joined([heads for heads, _ in pieces])), component


@compiled
def search(ptr: U32, heads: U32, low: U32, stack: U32, path: U32) -> int:
    """low[r] is 0 before r is seen, then the lowest place on the stack that it reaches, and at last its component.

    Components are counted down from NONE, which is above every place. Their members move to the far end of the stack.
    """
    one, total = np.uint64(1), wide(0)
    waiting, depth, finished = np.uint64(0), np.uint64(0), np.uint64(len(low))
    for root in range(len(low)):
        if low[root]:
            continue
        row, waiting = np.uint32(root), one
        edge, place, lowest = ptr[row], np.uint32(1), np.uint32(1)
        stack[0], low[row] = row, place
        while True:
            end = ptr[row + one]
            while edge < end and low[heads[edge]]:
                edge, lowest = np.uint32(edge + one), min(lowest, low[heads[edge]])
            if edge < end:
                low[row], path[depth, 0], path[depth, 1], path[depth, 2] = lowest, row, edge, place
                row = stack[waiting] = heads[edge]
                depth, waiting, edge = depth + one, waiting + one, ptr[row]
                low[row] = place = lowest = np.uint32(waiting)
                continue
            low[row] = lowest
            if lowest == place:
                while waiting >= place:
                    waiting, finished = waiting - one, finished - one
                    stack[finished] = stack[waiting]
                    low[stack[finished]] = NONE - total
                total += 1
            if not depth:
                break
            depth -= one
            row, edge, place = path[depth, 0], path[depth, 1], path[depth, 2]
            lowest = low[row]
    return total


@compiled
def _edges_from(ptr: U32, rows: U32) -> int:
    edges = wide(0)
    for row in rows:
        edges += wide(ptr[row + 1]) - wide(ptr[row])
    return edges


@compiled
def _edges_between(ptr: U32, heads: U32, component: U32, members: U32, ends: U32, recent: U32, listed: U32) -> int:
    """Lists the edges that leave the components of these members, and returns their number.

    `recent` is a direct-mapped cache of edges. It drops nearly all repeats, in memory that each thread can afford.
    """
    count, mask = np.uint64(0), np.uint32(len(recent) - 1)
    for row in members:
        tail = component[row]
        for edge in range(ptr[row], ptr[row + 1]):
            head = component[heads[edge]]
            place = head & mask
            if head != tail and (recent[place, 0] != tail or recent[place, 1] != head):
                recent[place, 0], recent[place, 1], listed[count] = tail, head, head
                count += np.uint64(1)
        ends[tail + 1] = count
    return wide(count)
