"""Shrinks a graph to its *skeleton*: a small graph between its ports, with the same paths from port to port.

The parts are reduced side by side (reduction.pyx), and their rows are then numbered in the order of the parts. Pairs of
ports are never listed, so a skeleton is no larger than its graph.

A graph that is small, or in which many nodes are ports, is its own skeleton.
"""

from dataclasses import dataclass

import numpy as np

from dyetrace.kernels.common import (
    U16,
    U32,
    Graph,
    gather,
    in_parallel,
    joined,
    progress,
    progress_part,
    slices,
)
from dyetrace.stages.model import Cut, Direction

from .condensing import CutGraph
from .digraph import Bundle
from .parts import Crossing, Parts, Sizes
from .reduction import Ports, Reduced
from .sharing import reserve, runs

PART_NODES = 1 << 16  # the most that 16 bits can number
FEWEST_NODES_TO_SHRINK = 1 << 19
MOST_PORTS_PER_NODE = 0.25
BYTES_PER_CROSSING = 56  # in the parts' pieces and again in the skeleton, with the rows between their ends


@dataclass(frozen=True)
class Interior:
    """What the skeleton leaves out, for sources and sinks that lie between its rows."""

    parts: Parts
    kept: U16  # the rows of each part that are in the skeleton, ascending
    kept_ptr: U32  # by part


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
        return self._translated(ends, True)

    def to_nodes(self, ends: U32) -> U32:
        """The inverse of `to_rows`. NONE stays as it is."""
        return self._translated(ends, False)

    def _translated(self, ends: U32, to_rows: bool) -> U32:
        if (ports := self.ports) is None:
            return ends
        reserve(ends.nbytes, f"a list of {len(ends):,} summary edges")
        result = np.empty_like(ends)
        in_parallel(lambda own: ports.translate(to_rows, ends[own], result[own]), slices(len(ends)), self.threads)
        return result


def shrink(graph: Graph, cut: Cut, direction: Direction = "forward", threads: int | None = None) -> Skeleton:
    if graph.nodes < FEWEST_NODES_TO_SHRINK:
        return unshrunk(graph, cut, direction, threads)
    reserve(3 * graph.nodes, what := f"shrinking a graph of {graph.nodes:,} nodes")
    size, uncut, place = PART_NODES, CutGraph(graph, cut), np.zeros(graph.nodes, np.uint16)
    tasks = runs(-(-graph.nodes // size), threads)

    def mark(run: slice) -> int:
        return uncut.mark_ports(run.start * size, min(run.stop * size, graph.nodes), size, place)

    with progress_part(0.1):
        crossings = sum(in_parallel(mark, tasks, threads))
    ports = sum(in_parallel(lambda run: np.count_nonzero(place[run.start * size : run.stop * size]), tasks, threads))
    if ports > MOST_PORTS_PER_NODE * graph.nodes:
        return unshrunk(graph, cut, direction, threads)

    reserve(4 * graph.nodes + 2 * len(graph.col_idx) + BYTES_PER_CROSSING * crossings, what)
    parts = Parts.blank(graph, size)
    sizes = np.zeros((len(Sizes._fields), len(parts) + 1), np.uint32)

    def reduce(run: slice) -> Reduced:
        reduced = Reduced(uncut, parts, run, direction == "forward", place, Sizes(*sizes[:, 1:]))
        advance(run.stop - run.start)
        return reduced

    with progress_part(0.85):
        advance = progress(len(parts))
        reduced = in_parallel(reduce, tasks, threads)
    before = Sizes(*np.cumsum(sizes, axis=1, dtype=np.uint32))
    return _assembled(graph, direction, threads, parts, place, before, reduced)


def unshrunk(graph: Graph, cut: Cut, direction: Direction = "forward", threads: int | None = None) -> Skeleton:
    reserve(20 * len(graph.col_idx), f"sorting {len(graph.col_idx):,} edges by kind")
    uncut, shares = CutGraph(graph, cut), slices(graph.nodes) or [slice(0, 0)]
    pieces = in_parallel(lambda own: uncut.by_kind(own.start, own.stop), shares, threads)
    src, dst, tails, edges = map(joined, zip(*pieces, strict=True))
    del pieces
    crossing = Crossing(tails, *(gather(column, edges) for column in (graph.col_idx, graph.kind, graph.site)))
    return Skeleton(graph.nodes, direction, graph.nodes, (src, dst), crossing, threads)


def _assembled(
    graph: Graph,
    direction: Direction,
    threads: int | None,
    parts: Parts,
    place: U16,
    before: Sizes,
    reduced: list[Reduced],
) -> Skeleton:
    """`before` has the sums of the sizes of the parts before each, and of all."""
    kept, rows, plain, others = (int(sums[-1]) for sums in before)
    reserve(6 * kept + 4 * rows + 8 * plain + 13 * others, f"a skeleton of {rows:,} rows")
    ports = Ports(parts.size, before.rows, place)
    interior = Interior(parts, np.empty(kept, np.uint16), before.kept)
    kept_rows, (src, dst) = np.empty(kept, np.uint32), np.empty((2, plain), np.uint32)
    tails, heads, site = np.empty((3, others), np.uint32)
    crossing = Crossing(tails, heads, np.empty(others, np.uint8), site)

    def copy(piece: Reduced) -> None:
        piece.copy_rows(before, ports, interior.kept, kept_rows)
        piece.copy_edges(before, ports, src, dst, crossing)

    in_parallel(copy, reduced, threads)
    return Skeleton(graph.nodes, direction, rows, (src, dst), crossing, threads, ports, interior, kept_rows)
