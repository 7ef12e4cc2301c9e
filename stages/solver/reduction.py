"""Reduces each part to the rows between its ports, in one compiled call for a run of parts.

A part collapses its cycles, numbers the values that flow from its ports, and *keeps* the rows of those that lead to a
port. Every port gets a row of its own, because a summary edge names its ends. So the part's rows in the skeleton are
the kept ones, and then one for each port whose cycle has another.
"""

from typing import NamedTuple

import numpy as np

from dyetrace.kernels.common import NONE, PLAIN, U16, U32, compiled, subroutine, untouched_zeros, wide

from .contract import keep_useful
from .parts import SCRATCH_ROWS, Columns, CutGraph, Part, condense, is_cut, part_of
from .values import Gates, Marks, Values, number_values


class Reduced(NamedTuple):
    """What a run of parts adds to the skeleton. Its rows are counted from the run's first."""

    kept: U32  # rows of the parts
    kept_rows: U32  # the same, as rows of the run
    node: U32  # by row: its port, if it has one
    earlier: U32  # with `later`: the edges between rows
    later: U32
    crossing: U32  # the numbers of the edges that cross
    tails: U32  # of those


class Sizes(NamedTuple):
    """By part."""

    kept: U32
    rows: U32
    plain: U32  # edges between its rows, and plain edges that leave it
    others: U32  # the calls, returns and jumps that leave it


@compiled
def mark_ports(graph: CutGraph, start: int, stop: int, part_nodes: int, is_port: U16) -> int:
    """Returns how many edges cross from these nodes. Threads may mark one node at once, with the same value."""
    crossings = 0
    for first in range(start, stop, part_nodes):
        for tail in range(np.uint64(first), np.uint64(min(first + part_nodes, stop))):
            for edge in range(graph.row_ptr[tail], graph.row_ptr[tail + np.uint64(1)]):
                head = graph.col_idx[edge]
                is_inner = graph.kind[edge] == PLAIN and 0 <= wide(head) - first < part_nodes
                if not is_inner and not is_cut(graph, wide(tail), edge):
                    is_port[tail] = is_port[head] = 1
                    crossings += 1
    return crossings


def reduce_run(graph: CutGraph, columns: Columns, run: slice, forward: bool, place: U16, sizes: Sizes) -> Reduced:
    """Fills in the run's parts and their sizes, and replaces each mark in `place` by the port's row within its part."""
    size, edges = columns.size, np.diff(columns.edge_ptr[run.start : run.stop + 1])
    nodes = size * (run.stop - run.start)
    room = Reduced(*untouched_zeros(7 * (most := 2 * nodes + int(edges.sum()))).reshape(7, most))
    scratch = np.empty((SCRATCH_ROWS, max(size + 2, int(edges.max()))), np.uint32)
    path, port_rows = np.empty((size, 3), np.uint32), np.empty(size, np.uint16)
    kept, rows, inner, crossing = _reduce(
        graph, columns, run.start, run.stop, forward, place, sizes, room, scratch, path, port_rows
    )
    lengths = kept, kept, rows, inner, inner, crossing, crossing
    return Reduced(*(column[:length].copy() for column, length in zip(room, lengths, strict=True)))


@compiled
def _reduce(
    graph: CutGraph,
    columns: Columns,
    start: int,
    stop: int,
    forward: bool,
    place: U16,
    sizes: Sizes,
    out: Reduced,
    scratch: U32,
    path: U32,
    port_rows: U16,
) -> tuple[int, int, int, int]:
    kept = rows = inner = crossing = wide(0)
    for index in range(start, stop):
        part = part_of(columns, index)
        leaving = condense(graph, part, forward, scratch, path, out.crossing[crossing:], out.tails[crossing:])
        others = 0
        for edge in out.crossing[crossing : crossing + leaving]:
            others += graph.kind[edge] != PLAIN
        own_kept, own_rows, own_inner = _between_ports(part, place, scratch, port_rows, out, kept, rows, inner)
        sizes.kept[index], sizes.rows[index] = own_kept, own_rows
        sizes.plain[index], sizes.others[index] = own_inner + leaving - others, others
        kept, rows, inner, crossing = kept + own_kept, rows + own_rows, inner + own_inner, crossing + leaving
    return kept, rows, inner, crossing


@subroutine
def _between_ports(
    part: Part, place: U16, scratch: U32, port_rows: U16, out: Reduced, first_kept: int, first_row: int, first_edge: int
) -> tuple[int, int, int]:
    """Appends to `out` from these places on. Returns how many kept rows, rows and edges."""
    nodes, row_of = len(part.row_of), part.row_of
    own, port_of, names, useful = place[part.first : part.first + nodes], scratch[0], scratch[1], scratch[2]
    ptr, inputs, origin, arrived = scratch[3], scratch[4], scratch[5], scratch[6]
    port_of[:nodes], ports = 0, 0
    for node in range(nodes):
        if own[node]:
            port_of[row_of[node]] = 1
    for row in range(nodes):
        if port_of[row]:
            port_of[row], port_rows[ports], names[ports] = ports, row, ports + 1
            ports += 1
    values = Values(Gates(ptr, inputs, scratch[7]), origin, scratch[8], arrived)
    no_seeds, port_marks = Marks(port_rows[:0], names[:0]), Marks(port_rows[:ports], names[:ports])
    gates = number_values(part, no_seeds, port_marks, values, wide(1), scratch[9])
    useful[:gates] = 0
    rows = kept = keep_useful(ptr, inputs, values.gates.name, useful[:gates]) - 1

    for gate in range(1, gates):
        if useful[gate]:
            row = useful[gate] - 1
            out.kept[first_kept + row], out.kept_rows[first_kept + row] = origin[gate], first_row + row
            out.node[first_row + row] = NONE
            for at in range(ptr[row + 1], ptr[row + 2]):
                out.earlier[first_edge + at], out.later[first_edge + at] = first_row + inputs[at] - 1, first_row + row
    end = first_edge + ptr[kept + 1]
    for node in range(nodes):
        if own[node]:
            row = useful[arrived[port_of[row_of[node]]]] - 1
            if out.node[first_row + row] != NONE:
                out.earlier[end] = out.later[end + 1] = first_row + row
                out.later[end] = out.earlier[end + 1] = first_row + rows
                row, rows, end = rows, rows + 1, end + 2
            own[node], out.node[first_row + row] = row, part.first + node
    return kept, rows, end - first_edge
