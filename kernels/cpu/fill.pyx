"""The last pass of the CSR build: each row is the merge of its block's carried edges and its own listed ones."""

cimport cython

from dyetrace.kernels.common.numbers cimport u8, u32


cdef struct Edge:  # the fields are in the order by which a row is sorted
    u32 head
    u32 kind
    u32 site
    u32 labels


cdef inline bint _precedes(Edge a, Edge b) noexcept nogil:
    if a.head != b.head:
        return a.head < b.head
    if a.kind != b.kind:
        return a.kind < b.kind
    return a.site < b.site if a.site != b.site else a.labels < b.labels


@cython.final
cdef class _Columns:
    cdef u32[::1] head, site, labels
    cdef u8[::1] kind

    def __init__(self, head, kind, site, labels):
        self.head, self.kind, self.site, self.labels = head, kind, site, labels

    cdef inline Edge get(self, size_t at) noexcept nogil:
        return Edge(self.head[at], self.kind[at], self.site[at], self.labels[at])

    cdef inline void put(self, size_t at, Edge edge) noexcept nogil:
        """Zeros are not written, so that pages which hold nothing else take no memory."""
        self.head[at] = edge.head
        if edge.kind or edge.site:
            self.kind[at], self.site[at] = edge.kind, edge.site
        if edge.labels:
            self.labels[at] = edge.labels


def fill(plan, graph, size_t first_block, size_t end_block, size_t cursor, size_t place):
    """Writes the rows of these blocks from the edge `place` on. `cursor` is the first of their listed edges."""
    cdef const u32[::1] first_node = plan.first_node, killed = plan.killed, carried_ptr = plan.carried_ptr
    cdef const u32[::1] listed_tails = plan.listed.src
    cdef _Columns carried = _Columns(plan.carried.dst, plan.carried.kind, plan.carried.site, plan.carried.labels)
    cdef _Columns listed = _Columns(plan.listed.dst, plan.listed.kind, plan.listed.site, plan.listed.labels)
    cdef _Columns out = _Columns(graph.col_idx, graph.kind, graph.site, graph.labels)
    cdef u32[::1] row_ptr = graph.row_ptr
    cdef size_t block, first, node, which, way, end_of_row, all_listed = len(listed_tails)
    cdef Edge edge
    with nogil:
        for block in range(first_block, end_block):
            first = first_node[block]
            for node in range(first, first_node[block + 1]):
                row_ptr[node], end_of_row = place, cursor
                while end_of_row < all_listed and listed_tails[end_of_row] == node:
                    end_of_row += 1
                which = 2 * block + (killed[node // 32] >> (node % 32) & 1)
                for way in range(carried_ptr[which], carried_ptr[which + 1]):
                    edge = carried.get(way)
                    edge.head += node - first
                    while cursor < end_of_row and _precedes(listed.get(cursor), edge):
                        out.put(place, listed.get(cursor))
                        place, cursor = place + 1, cursor + 1
                    out.put(place, edge)
                    place += 1
                while cursor < end_of_row:
                    out.put(place, listed.get(cursor))
                    place, cursor = place + 1, cursor + 1
