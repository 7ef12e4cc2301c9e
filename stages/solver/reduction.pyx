"""Reduces each part to the rows between its ports, in one compiled call for a run of parts.

A part collapses its cycles, numbers the values that flow from its ports, and *keeps* the rows of those that lead to a
port. Every port gets a row of its own, because a summary edge names its ends. So the part's rows in the skeleton are
the kept ones, and then one for each port whose cycle has another.
"""

cimport cython

from dyetrace.kernels.common.containers cimport Vector
from dyetrace.kernels.common.numbers cimport NONE, PLAIN, i64, u8, u16, u32
from dyetrace.stages.solver.condensing cimport Condenser, Crossings, CutGraph
from dyetrace.stages.solver.values cimport Values

import numpy as np


cdef struct Kept:
    u32 in_part  # its row there
    u32 row


cdef struct Edge:  # between rows, in the direction of the paths
    u32 earlier
    u32 later


@cython.final
cdef class Ports:
    """Translates between ports and their rows in the skeleton."""

    cdef u32 part_nodes
    cdef const u32[::1] first_row  # by part
    cdef const u16[::1] place  # by node: its row, counted from the first of its part
    cdef u32[::1] node  # by row: its port, or NONE

    def __init__(self, part_nodes, first_row, place):
        self.part_nodes, self.first_row, self.place = part_nodes, first_row, place
        self.node = np.empty(first_row[len(first_row) - 1], np.uint32)

    def translate(self, bint to_rows, const u32[:] ends, u32[::1] result):
        cdef u32 end, nodes = len(self.place), rows = len(self.node)
        cdef i64 at
        with nogil:
            for at in range(len(ends)):
                end = ends[at]
                if to_rows:
                    result[at] = self.row_of(end) if end < nodes else end - nodes + rows
                else:
                    result[at] = self.node[end] if end < rows else end if end == NONE else end - rows + nodes

    cdef inline u32 row_of(self, u32 node) noexcept nogil:
        return self.first_row[node // self.part_nodes] + self.place[node]


@cython.final
cdef class Reduced:
    """What a run of parts adds to the skeleton. Its rows are counted from the run's first."""

    cdef CutGraph graph
    cdef size_t start, stop  # parts
    cdef bint forward
    cdef Vector[Kept] kept
    cdef Vector[u32] node  # by row: its port, or NONE
    cdef Vector[Edge] inner
    cdef Crossings crossings

    def __init__(self, CutGraph graph, parts, run, bint forward, place, sizes):
        """Fills in the run's parts and their sizes. Each mark in `place` becomes the port's row within its part."""
        self.graph, self.start, self.stop, self.forward = graph, run.start, run.stop, forward
        cdef Condenser condenser = Condenser(graph, parts, run, forward)
        cdef _Reducer reducer = _Reducer(parts, place)
        cdef u32[::1] kept = sizes.kept, rows = sizes.rows, plain = sizes.plain, others = sizes.others
        cdef size_t part, at, first_kept, first_row, first_edge, first_crossing
        with nogil:
            for part in range(self.start, self.stop):
                first_kept, first_row = self.kept.size(), self.node.size()
                first_edge, first_crossing = self.inner.size(), self.crossings.edges.size()
                condenser.condense(part, self.crossings)
                reducer.reduce(part, self)
                for at in range(first_crossing, self.crossings.edges.size()):
                    others[part] += graph.kind[self.crossings.edges[at]] != PLAIN
                kept[part], rows[part] = self.kept.size() - first_kept, self.node.size() - first_row
                plain[part] = self.inner.size() - first_edge + self.crossings.edges.size() - first_crossing
                plain[part] -= others[part]

    def copy_rows(self, before, Ports ports, u16[::1] kept, u32[::1] kept_rows):
        """`before` has the sums of the sizes of the parts before each."""
        cdef size_t at, first_row = before.rows[self.start], first_kept = before.kept[self.start]
        with nogil:
            for at in range(self.kept.size()):
                kept[first_kept + at] = self.kept[at].in_part
                kept_rows[first_kept + at] = first_row + self.kept[at].row
            for at in range(self.node.size()):
                ports.node[first_row + at] = self.node[at]

    def copy_edges(self, before, Ports ports, u32[::1] src, u32[::1] dst, crossing):
        """Writes part after part, each with the edges between its rows first, so it does not matter where runs end."""
        cdef u32[::1] tails = crossing.tails, heads = crossing.heads, site = crossing.site
        cdef u8[::1] kind = crossing.kind
        cdef u32[::1] earlier = src if self.forward else dst, later = dst if self.forward else src
        cdef size_t part, inner = 0, leaving = 0, plain = before.plain[self.start], other = before.others[self.start]
        cdef u32 edge, tail, head, first_row = ports.first_row[self.start]
        with nogil:
            for part in range(self.start, self.stop):
                while inner < self.inner.size() and first_row + self.inner[inner].later < ports.first_row[part + 1]:
                    earlier[plain] = first_row + self.inner[inner].earlier
                    later[plain] = first_row + self.inner[inner].later
                    inner, plain = inner + 1, plain + 1
                while (
                    leaving < self.crossings.tails.size()
                    and self.crossings.tails[leaving] < (part + 1) * ports.part_nodes
                ):
                    edge = self.crossings.edges[leaving]
                    tail, head = ports.row_of(self.crossings.tails[leaving]), ports.row_of(self.graph.col_idx[edge])
                    if self.graph.kind[edge] == PLAIN:
                        src[plain], dst[plain] = tail, head
                        plain += 1
                    else:
                        tails[other], heads[other] = tail, head
                        kind[other], site[other] = self.graph.kind[edge], self.graph.site[edge]
                        other += 1
                    leaving += 1


@cython.final
cdef class _Reducer:
    cdef Values values
    cdef u16[::1] place  # by node
    # Of the part in hand:
    cdef Vector[u32] port_of  # by row: its place in `port_rows`
    cdef u16[::1] port_rows  # the rows that have a port, ascending
    cdef u32[::1] arrived  # the gate of each of those
    cdef const u32[::1] names  # 1, 2, 3 and so on, as each has a value of its own
    cdef u32[::1] useful  # by gate: 1 + its row in the skeleton, or 0 if it leads to no port

    def __init__(self, parts, place):
        self.values, self.place = Values(parts), place
        self.port_rows = np.empty(parts.size, np.uint16)
        self.names = np.arange(1, parts.size + 1, dtype=np.uint32)
        self.arrived, self.useful = np.empty((2, parts.size + 1), np.uint32)

    cdef int reduce(self, size_t part, Reduced out) except -1 nogil:
        cdef size_t first = part * self.values.part_nodes, first_row = out.node.size(), gate
        cdef size_t last = min(first + self.values.part_nodes, <size_t>len(self.place))
        cdef size_t ports = self.list_ports(first, last)
        self.values.clear()
        self.values.number(part, self.port_rows[:0], self.names, self.port_rows[:ports], self.names, self.arrived)
        for gate in range(self.values.gates.size()):
            self.values.weights[gate], self.useful[gate] = self.values.gates[gate].name, 0
        self.values.keep_useful(self.useful)
        self.add_kept_rows(out)
        return self.place_ports(first, last, first_row, out)

    cdef i64 list_ports(self, size_t first, size_t last) except -1 nogil:
        cdef size_t node, row, ports = 0
        self.port_of.assign(last - first, False)
        for node in range(first, last):
            if self.place[node]:
                self.port_of[self.values.row_of[node]] = True
        for row in range(last - first):
            if self.port_of[row]:
                self.port_of[row], self.port_rows[ports] = ports, row
                ports += 1
        return ports

    cdef int add_kept_rows(self, Reduced out) except -1 nogil:
        cdef size_t gate, at, own, first_row = out.node.size()
        for gate in range(1, self.values.gates.size()):
            own = self.useful[gate]
            if own:
                out.kept.push(Kept(self.values.gates[gate].origin, out.node.size()))
                for at in range(self.values.ptr[own], self.values.ptr[own + 1]):
                    out.inner.push(Edge(first_row + self.values.inputs[at] - 1, out.node.size()))
                out.node.push(NONE)
        return 0

    cdef int place_ports(self, size_t first, size_t last, size_t first_row, Reduced out) except -1 nogil:
        """A port whose row is taken gets a new one, in a cycle with that."""
        cdef size_t node, row
        for node in range(first, last):
            if not self.place[node]:
                continue
            row = first_row + self.useful[self.arrived[self.port_of[self.values.row_of[node]]]] - 1
            if out.node[row] != NONE:
                out.inner.push(Edge(row, out.node.size()))
                out.inner.push(Edge(out.node.size(), row))
                row = out.node.size()
                out.node.push(NONE)
            self.place[node], out.node[row] = row - first_row, node
        return 0
