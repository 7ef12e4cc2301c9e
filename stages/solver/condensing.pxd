cimport cython

from dyetrace.kernels.common.containers cimport Vector
from dyetrace.kernels.common.numbers cimport u8, u16, u32


cdef struct Edges:
    Vector[u32] tails
    Vector[u32] heads


cdef struct Crossings:
    Vector[u32] tails
    Vector[u32] edges  # their numbers in the CSR


@cython.final
cdef class CutGraph:
    cdef const u32[::1] row_ptr, col_idx, site, labels
    cdef const u8[::1] kind
    cdef u32 ignored_labels
    cdef const u8[::1] is_barrier  # by node; empty if none is

    cdef int split(self, u32 start, u32 stop, u32 first, u32 last, Edges &inner, Crossings &others) except -1 nogil


@cython.final
cdef class Condenser:
    cdef CutGraph graph
    cdef bint forward
    cdef size_t part_nodes  # this and the next four are those of `Parts`
    cdef u16[::1] row_of, degree, predecessors
    cdef const u32[::1] edge_ptr
    # Of the part in hand, by node:
    cdef Edges inner
    cdef u32[::1] ptr, before  # the predecessors of node n are before[ptr[n]:ptr[n + 1]]
    cdef u32[::1] component, members
    cdef Vector[u32] seen_by  # by row: the last row that listed it as a predecessor

    cdef int condense(self, size_t part, Crossings &crossings) except -1 nogil
    cdef void list_predecessors(self, size_t nodes, Vector[u32] &earlier, Vector[u32] &later) noexcept nogil
    cdef int write_rows(self, size_t part, size_t nodes, u32 rows) except -1 nogil
