"""Reads each part straight from the CSR, without what the query cuts out, and collapses its cycles into rows."""

cimport cython

from dyetrace.kernels.common.components cimport search_components
from dyetrace.kernels.common.containers cimport Vector, as_array
from dyetrace.kernels.common.numbers cimport NONE, PLAIN, i64, u16, u32

import numpy as np


@cython.final
cdef class CutGraph:
    def __init__(self, graph, cut):
        self.row_ptr, self.col_idx, self.kind = graph.row_ptr, graph.col_idx, graph.kind
        self.site, self.labels, self.ignored_labels = graph.site, graph.labels, cut.ignored_labels
        is_barrier = np.zeros(graph.nodes if len(cut.barriers) else 0, np.uint8)
        is_barrier[cut.barriers] = True
        self.is_barrier = is_barrier

    def mark_ports(self, u32 start, u32 stop, u32 part_nodes, u16[::1] is_port):
        """Returns how many edges cross from these nodes. Threads may mark one node at once, with the same value."""
        cdef u32 first = start, tail, edge, head
        cdef size_t crossings = 0
        with nogil:
            while first < stop:
                for tail in range(first, min(first + part_nodes, stop)):
                    for edge in range(self.row_ptr[tail], self.row_ptr[tail + 1]):
                        head = self.col_idx[edge]
                        if (self.kind[edge] != PLAIN or head - first >= part_nodes) and not _is_cut(self, tail, edge):
                            is_port[tail] = is_port[head] = True
                            crossings += 1
                first += part_nodes
        return crossings

    def by_kind(self, u32 start, u32 stop):
        """The tails and heads of these nodes' plain edges, and the tails and numbers of their others."""
        cdef Edges plain
        cdef Crossings others
        cdef u32 nodes = len(self.row_ptr) - 1
        with nogil:
            self.split(start, stop, 0, nodes, plain, others)
        return (
            as_array(plain.tails.release(), np.uint32),
            as_array(plain.heads.release(), np.uint32),
            as_array(others.tails.release(), np.uint32),
            as_array(others.edges.release(), np.uint32),
        )

    cdef int split(self, u32 start, u32 stop, u32 first, u32 last, Edges &inner, Crossings &others) except -1 nogil:
        """Lists the edges of the nodes from `start` to `stop`.

        The inner ones are plain and end between `first` and `last`. Their ends are counted from `first`.
        """
        cdef u32 tail, edge, head
        for tail in range(start, stop):
            for edge in range(self.row_ptr[tail], self.row_ptr[tail + 1]):
                if _is_cut(self, tail, edge):
                    continue
                head = self.col_idx[edge]
                if self.kind[edge] == PLAIN and first <= head < last:
                    inner.tails.push(tail - first)
                    inner.heads.push(head - first)
                else:
                    others.tails.push(tail)
                    others.edges.push(edge)
        return 0


cdef inline bint _is_cut(CutGraph graph, u32 tail, u32 edge) noexcept nogil:
    if graph.ignored_labels and graph.labels[edge] & graph.ignored_labels:
        return True
    return len(graph.is_barrier) > 0 and (graph.is_barrier[tail] or graph.is_barrier[graph.col_idx[edge]])


@cython.final
cdef class Condenser:
    """Fills in blank parts of a run, with their edges turned unless `forward`."""

    def __init__(self, CutGraph graph, parts, run, bint forward):
        self.graph, self.forward, self.part_nodes, self.edge_ptr = graph, forward, parts.size, parts.edge_ptr
        self.row_of, self.degree, self.predecessors = parts.row_of, parts.degree, parts.predecessors
        self.ptr, self.component, self.members = np.empty((3, parts.size + 2), np.uint32)
        self.before = np.empty(np.diff(parts.edge_ptr[run.start : run.stop + 1]).max(), np.uint32)

    cdef int condense(self, size_t part, Crossings &crossings) except -1 nogil:
        """Also lists the edges that cross from the part."""
        cdef size_t first = part * self.part_nodes, nodes = min(self.part_nodes, len(self.row_of) - first)
        self.inner.tails.clear()
        self.inner.heads.clear()
        self.graph.split(first, first + nodes, first, first + nodes, self.inner, crossings)
        if not self.forward:
            self.inner.tails.swap(self.inner.heads)
        self.list_predecessors(nodes, self.inner.tails, self.inner.heads)
        self.component[:nodes] = 0
        return self.write_rows(
            part, nodes, search_components(self.ptr, self.before, self.component[:nodes], self.members)
        )

    cdef void list_predecessors(self, size_t nodes, Vector[u32] &earlier, Vector[u32] &later) noexcept nogil:
        """A counting sort. Node n is counted at ptr[n + 2], so that ptr[n + 1] can be its cursor."""
        cdef size_t edge, node
        self.ptr[: nodes + 2] = 0
        for edge in range(later.size()):
            self.ptr[later[edge] + 2] += 1
        for node in range(nodes):
            self.ptr[node + 2] += self.ptr[node + 1]
        for edge in range(later.size()):
            node = later[edge]
            self.before[self.ptr[node + 1]] = earlier[edge]
            self.ptr[node + 1] += 1

    cdef int write_rows(self, size_t part, size_t nodes, u32 rows) except -1 nogil:
        """The search followed the edges backwards, so the rows are its components from the last to the first."""
        cdef size_t first = part * self.part_nodes, start, end = self.edge_ptr[part]
        cdef i64 index
        cdef u32 node, row, other, edge
        self.seen_by.assign(rows, NONE)
        for node in range(nodes):
            self.row_of[first + node] = rows - 1 - self.component[node]
        for index in range(<i64>nodes - 1, -1, -1):
            node = self.members[index]
            start, row = end, self.row_of[first + node]
            self.seen_by[row] = row
            for edge in range(self.ptr[node], self.ptr[node + 1]):
                other = self.row_of[first + self.before[edge]]
                if self.seen_by[other] != row:
                    self.seen_by[other], self.predecessors[end] = row, other
                    end += 1
            self.degree[first + row] += end - start
        return 0
