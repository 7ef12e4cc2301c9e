"""Shrinks a graph to its *skeleton*: a small graph between its ports, with the same paths from port to port.

The parts are reduced side by side (reduction.py), and their rows are then numbered in the order of the parts. Pairs of
ports are never listed, so a skeleton is no larger than its graph.

A graph that is small, or in which many nodes are ports, is its own skeleton.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dyetrace.kernels.common import (
    NONE,
    PLAIN,
    U8,
    U16,
    U32,
    Graph,
    compiled,
    gather,
    in_parallel,
    joined,
    progress,
    progress_part,
    slices,
    subroutine,
    where_true,
    wide,
)
from dyetrace.stages.model import Cut, Direction

from .digraph import Bundle
from .parts import CutGraph, Parts, split_edges
from .reduction import Reduced, Sizes, mark_ports, reduce_run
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


class Crossing(NamedTuple):
    """The calls, returns and jumps."""

    tails: U32
    heads: U32
    kind: U8
    site: U32

    def of_kind(self, kind: int) -> Bundle:
        places = where_true(self.kind == kind)
        return gather(self.tails, places), gather(self.heads, places)


class Ports(NamedTuple):
    """Translates between ports and their rows."""

    part_nodes: int
    first_row: U32  # by part
    place: U16  # by node: its row, counted from the first of its part
    node: U32  # by row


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
        in_parallel(lambda own: _translate(ports, to_rows, ends[own], result[own]), slices(len(ends)), self.threads)
        return result


def shrink(graph: Graph, cut: Cut, direction: Direction = "forward", threads: int | None = None) -> Skeleton:
    if graph.nodes < FEWEST_NODES_TO_SHRINK:
        return unshrunk(graph, cut, direction, threads)
    reserve(3 * graph.nodes, what := f"shrinking a graph of {graph.nodes:,} nodes")
    size, uncut, place = PART_NODES, CutGraph.of(graph, cut), np.zeros(graph.nodes, np.uint16)
    tasks = runs(-(-graph.nodes // size), threads)

    def mark(run: slice) -> int:
        return mark_ports(uncut, run.start * size, min(run.stop * size, graph.nodes), size, place)

    with progress_part(0.1):
        crossings = sum(in_parallel(mark, tasks, threads))
    ports = sum(in_parallel(lambda run: np.count_nonzero(place[run.start * size : run.stop * size]), tasks, threads))
    if ports > MOST_PORTS_PER_NODE * graph.nodes:
        return unshrunk(graph, cut, direction, threads)

    reserve(4 * graph.nodes + 2 * len(graph.col_idx) + BYTES_PER_CROSSING * crossings, what)
    parts = Parts.blank(graph, size)
    sizes = np.zeros((len(Sizes._fields), len(parts) + 1), np.uint32)

    def reduce(run: slice) -> Reduced:
        reduced = reduce_run(uncut, parts.columns, run, direction == "forward", place, Sizes(*sizes[:, 1:]))
        advance(run.stop - run.start)
        return reduced

    with progress_part(0.85):
        advance = progress(len(parts))
        reduced = in_parallel(reduce, tasks, threads)
    before = Sizes(*np.cumsum(sizes, axis=1, dtype=np.uint32))
    return _assembled(graph, direction, threads, parts, place, before, list(zip(tasks, reduced, strict=True)))


def unshrunk(graph: Graph, cut: Cut, direction: Direction = "forward", threads: int | None = None) -> Skeleton:
    reserve(20 * len(graph.col_idx), f"sorting {len(graph.col_idx):,} edges by kind")
    uncut = CutGraph.of(graph, cut)

    def split(own: slice) -> tuple[U32, ...]:
        src, dst, edges, tails = np.empty((4, graph.row_ptr[own.stop] - graph.row_ptr[own.start]), np.uint32)
        plain, others = split_edges(uncut, own.start, own.stop, 0, graph.nodes, src, dst, edges, tails)
        return src[:plain], dst[:plain], edges[:others], tails[:others]

    pieces = in_parallel(split, slices(graph.nodes) or [slice(0, 0)], threads)
    src, dst, edges, tails = map(joined, zip(*pieces, strict=True))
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
    reduced: list[tuple[slice, Reduced]],
) -> Skeleton:
    """`before` has the sums of the sizes of the parts before each, and of all."""
    kept, rows, plain, others = (int(sums[-1]) for sums in before)
    reserve(6 * kept + 4 * rows + 8 * plain + 13 * others, f"a skeleton of {rows:,} rows")
    ports = Ports(parts.size, before.rows, place, np.empty(rows, np.uint32))
    interior = Interior(parts, np.empty(kept, np.uint16), before.kept)
    kept_rows, (src, dst) = np.empty(kept, np.uint32), np.empty((2, plain), np.uint32)
    tails, heads, site = np.empty((3, others), np.uint32)
    crossing = Crossing(tails, heads, np.empty(others, np.uint8), site)
    whole = graph.col_idx, graph.kind, graph.site

    def copy(each: tuple[slice, Reduced]) -> None:
        run, piece = each
        if direction != "forward":
            piece = piece._replace(earlier=piece.later, later=piece.earlier)
        _copy_run(piece, run.start, run.stop, before, whole, ports, interior.kept, kept_rows, (src, dst), crossing)

    in_parallel(copy, reduced, threads)
    return Skeleton(graph.nodes, direction, rows, (src, dst), crossing, threads, ports, interior, kept_rows)


@compiled
def _copy_run(
    piece: Reduced,
    start: int,
    stop: int,
    before: Sizes,
    graph: tuple[U32, U8, U32],
    ports: Ports,
    kept: U16,
    kept_rows: U32,
    plain: Bundle,
    crossing: Crossing,
) -> None:
    """Writes part after part, each with the edges between its rows first, so that it does not matter where runs end."""
    (col_idx, kind, site), (src, dst), first_row, first_kept = graph, plain, before.rows[start], before.kept[start]
    for at in range(len(piece.kept)):
        kept[first_kept + at], kept_rows[first_kept + at] = piece.kept[at], first_row + piece.kept_rows[at]
    for row in range(len(piece.node)):
        ports.node[first_row + row] = piece.node[row]
    inner, leaving, end, other = 0, 0, wide(before.plain[start]), wide(before.others[start])
    for part in range(start, stop):
        while inner < len(piece.later) and first_row + piece.later[inner] < before.rows[part + 1]:
            src[end], dst[end] = first_row + piece.earlier[inner], first_row + piece.later[inner]
            inner, end = inner + 1, end + 1
        while leaving < len(piece.tails) and piece.tails[leaving] < (part + 1) * ports.part_nodes:
            edge = piece.crossing[leaving]
            tail, head = _row_of(ports, piece.tails[leaving]), _row_of(ports, col_idx[edge])
            if kind[edge] == PLAIN:
                src[end], dst[end] = tail, head
                end += 1
            else:
                crossing.tails[other], crossing.heads[other] = tail, head
                crossing.kind[other], crossing.site[other] = kind[edge], site[edge]
                other += 1
            leaving += 1


@compiled
def _translate(ports: Ports, to_rows: bool, ends: U32, result: U32) -> None:
    nodes, rows = len(ports.place), len(ports.node)
    for at in range(len(ends)):
        end = ends[at]
        if to_rows:
            result[at] = _row_of(ports, end) if end < nodes else end - nodes + rows
        else:
            result[at] = ports.node[end] if end < rows else end if end == NONE else end - rows + nodes


@subroutine
def _row_of(ports: Ports, node: int) -> int:
    return wide(ports.first_row[node // np.uint32(ports.part_nodes)]) + ports.place[node]
