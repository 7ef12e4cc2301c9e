"""Plain directed graphs, and the counting sort that makes them from lists of edges."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dyetrace.kernels.common import NONE, SEED, U8, U32, Graph, in_parallel
from dyetrace.stages.model import Cut

from .passes import place_heads, to_starts
from .sharing import even_slices, reserve, threads_for

DROPPED = 255  # in place of an edge's kind

Bundle = tuple[U32, U32]  # the tails and the heads of some edges


class Shifted(NamedTuple):
    """A bundle whose ends are counted from other rows than 0."""

    tails: U32
    heads: U32
    first_tail: int = 0
    first_head: int = 0


@dataclass(frozen=True)
class Digraph:
    """Row r leads to heads[ptr[r]:ptr[r + 1]], which may repeat."""

    ptr: U32
    heads: U32

    @property
    def rows(self) -> int:
        return len(self.ptr) - 1


def kinds_after(graph: Graph, cut: Cut) -> U8:
    """The kind of each edge, or DROPPED."""
    kind = graph.kind.copy()
    if cut.ignored_labels:
        kind[graph.labels & cut.ignored_labels != 0] = DROPPED
    if len(cut.barriers):
        barrier = np.zeros(graph.nodes, bool)
        barrier[cut.barriers] = True
        kind[barrier[graph.col_idx] | np.repeat(barrier, np.diff(graph.row_ptr))] = DROPPED
    return kind


def tails_of(graph: Graph) -> U32:
    """The node that each edge leaves."""
    return np.repeat(np.arange(graph.nodes, dtype=np.uint32), np.diff(graph.row_ptr))


def tails_in(graph: Digraph) -> U32:
    return np.repeat(np.arange(graph.rows, dtype=np.uint32), np.diff(graph.ptr))


def group(keys: U32, count: int, threads: int | None = 1) -> tuple[U32, U32]:
    """A counting sort of keys below `count`: order[ptr[k]:ptr[k + 1]] are the places of key k, ascending."""
    places = link(count, [(keys, np.arange(len(keys), dtype=np.uint32))], threads)
    return places.ptr, places.heads


def link(rows: int, bundles: Sequence[Bundle | Shifted], threads: int | None = None) -> Digraph:
    """The graph of these edges. Those of each row keep their order.

    Each thread owns a range of the rows, and looks through all the tails for them. So it needs no memory of its own.
    """
    listed = [Shifted(_column(each[0]), _column(each[1]), *each[2:]) for each in bundles]
    edges = sum(len(each.tails) for each in listed)
    if rows >= SEED or edges > NONE:
        raise MemoryError(f"a graph of {rows:,} rows and {edges:,} edges is more than 32 bits can number")
    reserve(4 * (rows + edges), f"a graph of {rows:,} rows and {edges:,} edges")
    ptr, heads = np.zeros(rows + 1, np.uint32), np.empty(edges, np.uint32)
    owned = even_slices(rows, threads_for(edges, threads))

    def scan(own: slice, into: U32) -> None:
        for each in listed:
            place_heads(each.tails, each.heads, own.start - each.first_tail, each.first_head, ptr[1:][own], into)

    def count(own: slice) -> int:
        scan(own, heads[:0])
        return to_starts(ptr[1:][own])

    def place(index: int) -> None:
        scan(owned[index], heads[before[index] : before[index + 1]])
        ptr[1:][owned[index]] += before[index]

    before = np.cumsum([0, *in_parallel(count, owned, threads)], dtype=np.uint32)
    in_parallel(place, range(len(owned)), threads)
    return Digraph(ptr, heads)


def _column(ends: np.ndarray) -> U32:
    return np.ascontiguousarray(ends, np.uint32)
