"""Cuts a graph into parts that fit in a core's cache, and collapses the cycles within each.

A part is a range of nodes. Its *inner* edges are the plain ones that stay in that range. Every other edge *crosses*,
and its ends are *ports*. Any ranges are sound. Rule tables number their nodes by procedure and block, so ranges of one
size leave few plain edges to cross. Each part is read straight from the CSR, without what the query cuts out.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dyetrace.kernels.common import NONE, PLAIN, U8, U16, U32, Graph, compiled, subroutine, wide
from dyetrace.stages.model import Cut

from .cycles import Components, components
from .digraph import Bundle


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

    def __getitem__(self, index: int) -> "Part":
        nodes, edges = slice(index * self.size, (index + 1) * self.size), slice(*self.edge_ptr[index : index + 2])
        return Part(nodes.start, self.row_of[nodes], self.degree[nodes], self.predecessors[edges])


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


def condense(graph: CutGraph, part: Part, forward: bool) -> tuple[U32, U32]:
    """Fill in a blank part, with its edges turned unless `forward`. Returns the edges that cross, and their tails."""
    nodes = len(part.row_of)
    own = slice(part.first, part.first + nodes)
    inner, crossing = split_edges(graph, own, own)
    (earlier, later), ptr = inner if forward else inner[::-1], np.zeros(nodes + 2, np.uint32)
    _list_predecessors(earlier, later, ptr, before := np.empty_like(earlier))
    _write_rows(ptr, before, components(ptr[:-1], before), part, np.full(nodes, NONE, np.uint32))
    return crossing


def split_edges(graph: CutGraph, nodes: slice, within: slice) -> tuple[Bundle, tuple[U32, U32]]:
    """The nodes' plain edges that stay `within` a range, counted from its start; the others, and their tails."""
    tails, heads = np.empty((2, graph.row_ptr[nodes.stop] - graph.row_ptr[nodes.start]), np.uint32)
    inner, crossing = _split_edges(graph, nodes.start, nodes.stop, within.start, within.stop, tails, heads)
    return (tails[:inner], heads[:inner]), (heads[crossing:][::-1].copy(), tails[crossing:][::-1].copy())


@subroutine
def is_cut(graph: CutGraph, tail: int, edge: int) -> bool:
    if graph.ignored_labels and graph.labels[edge] & graph.ignored_labels:
        return True
    return len(graph.is_barrier) > 0 and graph.is_barrier[tail] | graph.is_barrier[graph.col_idx[edge]] > 0


@compiled
def _split_edges(
    graph: CutGraph, start: int, stop: int, first: int, last: int, tails: U32, heads: U32
) -> tuple[int, int]:
    """Inner edges fill the columns from the front. Those that cross fill them from the back, with numbers as heads."""
    inner, crossing = 0, len(tails)
    for tail in range(start, stop):
        for edge in range(graph.row_ptr[tail], graph.row_ptr[tail + 1]):
            if is_cut(graph, tail, edge):
                continue
            head = wide(graph.col_idx[edge]) - first
            if graph.kind[edge] == PLAIN and 0 <= head < last - first:
                tails[inner], heads[inner] = tail - first, head
                inner += 1
            else:
                crossing -= 1
                tails[crossing], heads[crossing] = tail, edge
    return inner, crossing


@compiled
def _list_predecessors(earlier: U32, later: U32, ptr: U32, before: U32) -> None:
    for node in later:
        ptr[node + 2] += 1
    for node in range(2, len(ptr)):
        ptr[node] += ptr[node - 1]
    for edge in range(len(later)):
        before[ptr[later[edge] + 1]] = earlier[edge]
        ptr[later[edge] + 1] += 1


@compiled
def _write_rows(ptr: U32, before: U32, found: Components, part: Part, seen_by: U32) -> None:
    """The components are of the turned graph, so the rows take them last to first."""
    (total, component, members), (_, row_of, degree, predecessors) = found, part
    for node in range(len(row_of)):
        row_of[node] = total - 1 - component[node]
    end = np.uint64(0)
    for node in members[::-1]:
        start, row = end, row_of[node]
        seen_by[row] = row
        for edge in range(ptr[node], ptr[node + 1]):
            other = row_of[before[edge]]
            if seen_by[other] != row:
                seen_by[other], predecessors[end] = row, other
                end += np.uint64(1)
        degree[row] += end - start
