"""Shrinks a graph to its *skeleton*: a small graph between its ports, with the same paths from port to port.

Each part does so on its own thread. It collapses its cycles, numbers the values that flow from its ports, and keeps the
rows of those that lead to a port. Pairs of ports are never listed, so a skeleton is no larger than its graph. Every
port has a row of its own, even where it shares a cycle with another, because a summary edge names its ends.

A graph that is small, or in which many nodes are ports, is its own skeleton.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dyetrace.kernels.common import NONE, PLAIN, U8, U16, U32, Graph, compiled, wide
from dyetrace.stages.model import Cut, Direction

from .contract import keep_useful
from .digraph import Bundle
from .parts import CutGraph, Part, Parts, condense, is_cut, split_edges
from .threads import joined, piecewise, reserve, side_by_side
from .values import Marks, number_values

PART_NODES = 1 << 16  # the most that 16 bits can number
FEWEST_NODES_TO_SHRINK = 1 << 19
MOST_PORTS_PER_NODE = 0.25
BYTES_PER_CROSSING = 64  # in the parts' pieces and again in the skeleton, with the rows between their ends


@dataclass(frozen=True)
class Interior:
    """What the skeleton leaves out, for sources and sinks that lie between its rows."""

    parts: Parts
    kept: U16  # the rows of each part that are in the skeleton, ascending
    kept_ptr: U32  # by part


class Crossing(NamedTuple):
    """The calls, returns and jumps."""

    tails: U32
    heads: U32
    kind: U8
    site: U32

    def of_kind(self, kind: int, threads: int | None) -> "Crossing":
        def chosen(own: slice) -> list[np.ndarray]:
            places = np.flatnonzero(self.kind[own] == kind)
            return [column[own].take(places) for column in self]

        return Crossing(*piecewise(chosen, len(self.kind), threads))


class Ports(NamedTuple):
    """Translates between ports and their rows."""

    part_nodes: int
    first_row: U32  # by part
    place: U16  # by node: its row, counted from the first of its part
    node: U32  # by row

    def rows(self, nodes: U32) -> U32:
        return self.first_row[nodes // np.uint32(self.part_nodes)] + self.place[nodes]


@dataclass(frozen=True)
class Skeleton:
    """Its edges point as the graph's do. Its interior serves paths in `direction`."""

    nodes: int
    direction: Direction
    rows: int
    plain: Bundle
    crossing: Crossing
    threads: int | None  # for the passes over it; None is one for each core
    ports: Ports | None = None  # these three are None if the rows are the nodes
    interior: Interior | None = None
    kept_rows: U32 | None = None  # the row of each entry of `interior.kept`

    def to_rows(self, ends: U32) -> U32:
        """Translates ports. Higher numbers, which follow the nodes, come to follow the rows."""
        if (ports := self.ports) is None:
            return ends

        def translate(own: slice) -> list[U32]:
            rows = ports.rows(np.minimum(ends[own], np.uint32(self.nodes - 1)))
            return [np.where(ends[own] < self.nodes, rows, ends[own] - np.uint32(self.nodes) + np.uint32(self.rows))]

        return piecewise(translate, len(ends), self.threads)[0]

    def to_nodes(self, ends: U32) -> U32:
        """The inverse of `to_rows`. NONE stays as it is."""
        if (ports := self.ports) is None:
            return ends

        def translate(own: slice) -> list[U32]:
            rows = ends[own]
            beyond = np.where(rows == NONE, rows, rows - np.uint32(self.rows) + np.uint32(self.nodes))
            return [np.where(rows < self.rows, ports.node.take(rows, mode="clip"), beyond)]

        return piecewise(translate, len(ends), self.threads)[0]


class _Shrunk(NamedTuple):
    """One part's share. Its rows are the kept ones, and then one for each port whose cycle has another."""

    kept: U16
    node: U32  # by row
    plain: Bundle
    crossing: Crossing  # between nodes, and with the plain edges that leave the part


def shrink(graph: Graph, cut: Cut, direction: Direction = "forward", threads: int | None = None) -> Skeleton:
    if graph.nodes < FEWEST_NODES_TO_SHRINK:
        return unshrunk(graph, cut, direction, threads)
    reserve(3 * graph.nodes, what := f"shrinking a graph of {graph.nodes:,} nodes")
    size, uncut, place = PART_NODES, CutGraph.of(graph, cut), np.zeros(graph.nodes, np.uint16)

    def mark(first: int) -> int:
        return _mark_ports(uncut, first, min(size, graph.nodes - first), place)

    crossings = sum(side_by_side(mark, range(0, graph.nodes, size), threads, 0.08))
    if np.count_nonzero(place) > MOST_PORTS_PER_NODE * graph.nodes:
        return unshrunk(graph, cut, direction, threads)

    reserve(4 * graph.nodes + 2 * len(graph.col_idx) + BYTES_PER_CROSSING * crossings, what)
    parts = Parts.blank(graph, size)

    def shrink_part(index: int) -> _Shrunk:
        part = parts[index]
        crossing = _crossing(graph, *condense(uncut, part, direction == "forward"))
        return _Shrunk(*_between_ports(part, place[part.first : part.first + size]), crossing)

    shrunk = side_by_side(shrink_part, range(len(parts)), threads, 0.87)
    first_row, kept_ptr = np.cumsum([(0, 0), *((len(each.node), len(each.kept)) for each in shrunk)], 0, np.uint32).T
    ports = Ports(size, first_row.copy(), place, np.concatenate([each.node for each in shrunk]))

    def renumber(index: int) -> tuple[U32, ...]:
        kept, _, inner, (tails, heads, kind, site) = shrunk[index]
        first, tails, heads, is_plain = first_row[index], ports.rows(tails), ports.rows(heads), kind == PLAIN
        inner_tails, inner_heads = inner if direction == "forward" else inner[::-1]
        return (
            np.arange(first, first + len(kept), dtype=np.uint32),
            np.concatenate((inner_tails + first, tails[is_plain])),
            np.concatenate((inner_heads + first, heads[is_plain])),
            *(column[~is_plain] for column in (tails, heads, kind, site)),
        )

    kept_rows, tails, heads, *others = joined(side_by_side(renumber, range(len(parts)), threads, 0.05), threads)
    interior = Interior(parts, np.concatenate([each.kept for each in shrunk]), kept_ptr.copy())
    rows, crossing = int(first_row[-1]), Crossing(*others)
    return Skeleton(graph.nodes, direction, rows, (tails, heads), crossing, threads, ports, interior, kept_rows)


def unshrunk(graph: Graph, cut: Cut, direction: Direction = "forward", threads: int | None = None) -> Skeleton:
    reserve(13 * len(graph.col_idx), f"sorting {len(graph.col_idx):,} edges by kind")
    uncut = CutGraph.of(graph, cut)

    def split(own: slice) -> tuple[np.ndarray, ...]:
        plain, (edges, tails) = split_edges(uncut, own, slice(0, graph.nodes))
        return *plain, *_crossing(graph, edges, tails)

    tails, heads, *crossing = piecewise(split, graph.nodes, threads)
    return Skeleton(graph.nodes, direction, graph.nodes, (tails, heads), Crossing(*crossing), threads)


def _crossing(graph: Graph, edges: U32, tails: U32) -> Crossing:
    return Crossing(tails, graph.col_idx[edges], graph.kind[edges], graph.site[edges])


def _between_ports(part: Part, place: U16) -> tuple[U16, U32, Bundle]:
    """A part's kept rows, the node of each of its rows, and their edges. Replaces each mark in `place` by a row."""
    ports = np.flatnonzero(place)
    port_rows, first_port, row_of_port = np.unique(part.row_of[ports], return_index=True, return_inverse=True)
    values = number_values(part, Marks.none(), Marks(port_rows, np.arange(1, len(port_rows) + 1, dtype=np.uint32)))
    (ptr, inputs, name), useful = values.gates, np.zeros(len(values.origin), np.uint32)
    kept = keep_useful(ptr, inputs, name, useful) - 1
    shared = useful[values.arrived][row_of_port] - np.uint32(1)
    is_extra = np.ones(len(ports), bool)
    is_extra[first_port] = False
    extra, shared_by_extra = np.arange(kept, kept + len(ports) - len(port_rows), dtype=np.uint32), shared[is_extra]
    shared[is_extra] = extra
    node = np.zeros(kept + len(extra), np.uint32)
    place[ports], node[shared] = shared, ports + part.first
    later = np.repeat(np.arange(kept, dtype=np.uint32), np.diff(ptr[1 : kept + 2]))
    earlier = inputs[: len(later)] - np.uint32(1)
    edges = np.concatenate((earlier, extra, shared_by_extra)), np.concatenate((later, shared_by_extra, extra))
    return values.origin[useful > 0].astype(np.uint16), node, edges


@compiled
def _mark_ports(graph: CutGraph, first: int, nodes: int, is_port: U16) -> int:
    """Returns how many edges cross. Threads may mark one node at once, with the same value."""
    crossings = 0
    for tail in range(first, first + nodes):
        for edge in range(graph.row_ptr[tail], graph.row_ptr[tail + 1]):
            head = graph.col_idx[edge]
            if (graph.kind[edge] != PLAIN or not 0 <= wide(head) - first < nodes) and not is_cut(graph, tail, edge):
                is_port[tail] = is_port[head] = 1
                crossings += 1
    return crossings
