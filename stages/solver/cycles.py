"""Collapses the strongly connected components of a graph.

The depth-first search is sequential. The graph of the components is then written by all threads.
"""

from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dyetrace.kernels.common import U32, find_components, in_parallel, joined

from .digraph import Bundle, Digraph, link
from .passes import edges_between
from .sharing import even_slices, reserve, threads_for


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
        return edges_between(graph, component, members[start:stop], ptr), slice(first + 1, last + 1)

    pieces, before = in_parallel(write, shares, threads), 0
    for heads, own in pieces:
        ptr[own] += np.uint32(before)
        before += len(heads)
    reserve(4 * before * (len(pieces) > 1), f"a graph of {before:,} edges")
    return Digraph(ptr, joined([heads for heads, _ in pieces])), component
