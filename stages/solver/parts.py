"""Cuts a graph into parts that fit in a core's cache, and collapses the cycles within each.

A part is a range of nodes. Its *inner* edges are the plain ones that stay in that range. Every other edge *crosses*,
and its ends are *ports*. Any ranges are sound. Rule tables number their nodes by procedure and block, so ranges of one
size leave few plain edges to cross. Each part is read straight from the CSR, without what the query cuts out.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dyetrace.kernels.common import NONE, PLAIN, U8, U16, U32, Graph, allocating, compiled, subroutine, wide
from dyetrace.stages.model import Cut

from .cycles import search

SCRATCH_ROWS = 10


@dataclass(frozen=True)
class Parts:
    """The inner edges of each part, as an acyclic graph of rows in topological order, numbered within the part.

    A part has as many rows as nodes, and as much room for edges as it had in the CSR. What it does not need is zero.
    """

    size: int  # nodes of a part
    row_of: U16  # by node
    degree: U16  # by row: how many predecessors it has
    predecessors: U16  # of row after row
    edge_ptr: U32  # by part

    @classmethod
    def blank(cls, graph: Graph, size: int) -> "Parts":
        row_of, degree, predecessors = (np.zeros(n, np.uint16) for n in (graph.nodes, graph.nodes, len(graph.col_idx)))
        return cls(size, row_of, degree, predecessors, np.append(graph.row_ptr[:-1:size], graph.row_ptr[-1]))

    def __len__(self) -> int:
        return len(self.edge_ptr) - 1

    @property
    def columns(self) -> "Columns":
        return Columns(self.size, self.row_of, self.degree, self.predecessors, self.edge_ptr)


class Columns(NamedTuple):
    """All parts, as compiled code takes them."""

    size: int
    row_of: U16
    degree: U16
    predecessors: U16
    edge_ptr: U32


class Part(NamedTuple):
    first: int  # node
    row_of: U16
    degree: U16
    predecessors: U16


class CutGraph(NamedTuple):
    """A CSR and a cut, as compiled code takes them."""

    row_ptr: U32
    col_idx: U32
    kind: U8
    labels: U32
    ignored_labels: int
    is_barrier: U8  # by node; empty if none is

    @classmethod
    def of(cls, graph: Graph, cut: Cut) -> "CutGraph":
        is_barrier = np.zeros(graph.nodes if len(cut.barriers) else 0, np.uint8)
        is_barrier[cut.barriers] = 1
        return cls(graph.row_ptr, graph.col_idx, graph.kind, graph.labels, int(cut.ignored_labels), is_barrier)


@allocating
def part_of(columns: Columns, index: int) -> Part:
    size, row_of, degree, predecessors, edge_ptr = columns
    first, last = index * size, (index + 1) * size
    return Part(first, row_of[first:last], degree[first:last], predecessors[edge_ptr[index] : edge_ptr[index + 1]])


@subroutine
def condense(graph: CutGraph, part: Part, forward: bool, scratch: U32, path: U32, crossing: U32, tails: U32) -> int:
    """Fill in a blank part, with its edges turned unless `forward`. Lists the edges that cross, and counts them."""
    first, nodes = part.first, len(part.row_of)
    earlier, later, ptr, before = scratch[0], scratch[1], scratch[2][: nodes + 2], scratch[3]
    low, members, seen_by = scratch[4][:nodes], scratch[5][:nodes], scratch[6][:nodes]
    inner, leaving = split_edges(graph, first, first + nodes, first, first + nodes, earlier, later, crossing, tails)
    if not forward:
        earlier, later = later, earlier
    ptr[:], low[:], seen_by[:] = 0, 0, NONE
    _list_predecessors(earlier[:inner], later[:inner], ptr, before)
    search(ptr[:-1], before, low, members, path)
    _write_rows(ptr, before, low, members, part, seen_by)
    return leaving


@subroutine
def is_cut(graph: CutGraph, tail: int, edge: int) -> bool:
    if graph.ignored_labels and graph.labels[edge] & graph.ignored_labels:
        return True
    return len(graph.is_barrier) > 0 and graph.is_barrier[tail] | graph.is_barrier[graph.col_idx[edge]] > 0


@compiled
def split_edges(
    graph: CutGraph, start: int, stop: int, first: int, last: int, src: U32, dst: U32, others: U32, tails: U32
) -> tuple[int, int]:
    """Sorts the edges of the nodes from `start` to `stop` into two lists, and returns their lengths.

    One has the ends of the plain edges that stay between `first` and `last`, counted from `first`. The other has the
    numbers and the tails of the rest.
    """
    one, inner, crossing = np.uint64(1), np.uint64(0), np.uint64(0)
    for tail in range(np.uint64(start), np.uint64(stop)):
        for edge in range(graph.row_ptr[tail], graph.row_ptr[tail + one]):
            if is_cut(graph, wide(tail), edge):
                continue
            head = wide(graph.col_idx[edge])
            if graph.kind[edge] == PLAIN and first <= head < last:
                src[inner], dst[inner] = wide(tail) - first, head - first
                inner += one
            else:
                others[crossing], tails[crossing] = edge, tail
                crossing += one
    return wide(inner), wide(crossing)


@subroutine
def _list_predecessors(earlier: U32, later: U32, ptr: U32, before: U32) -> None:
    counts, cursor, total = ptr[2:], ptr[1:], 0
    for node in later:
        counts[node] += 1
    for node in range(len(counts)):
        total = counts[node] = total + counts[node]
    for edge in range(len(later)):
        before[cursor[later[edge]]] = earlier[edge]
        cursor[later[edge]] += 1


@subroutine
def _write_rows(ptr: U32, before: U32, finished: U32, members: U32, part: Part, seen_by: U32) -> None:
    """The search was of the turned graph, so the rows are the components in the order in which it finished them."""
    _, row_of, degree, predecessors = part
    one, end = np.uint64(1), np.uint64(0)
    for node in range(len(row_of)):
        row_of[node] = NONE - finished[node]
    for node in members[::-1]:
        start, row = end, row_of[node]
        seen_by[row] = row
        for edge in range(ptr[node], ptr[node + one]):
            other = row_of[before[edge]]
            if seen_by[other] != row:
                seen_by[other], predecessors[end] = row, other
                end += one
        degree[row] += end - start
