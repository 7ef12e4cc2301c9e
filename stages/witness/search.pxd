cimport cython

from dyetrace.kernels.common.containers cimport Vector
from dyetrace.kernels.common.numbers cimport u8, u32


cdef enum:  # as in arcs.py
    SUMMARY = 4
    START = 5
    DELAY = 6

cdef enum:
    BLOCKED, INSIDE_CALL, MAY_RETURN


cdef struct Visit:
    u32 row
    u32 parent  # a place in the queue, or NONE at a seed
    u32 arc  # from there
    u32 state


@cython.final
cdef class Search:
    cdef const u32[::1] ptr, head, detail  # these and `kind` are those of `Arcs`
    cdef const u8[::1] kind
    cdef const u8[:, ::1] moves
    cdef u8[::1] seen  # by row: the highest state so far; all BLOCKED between searches
    cdef Vector[Visit] queue
    cdef size_t visits  # of the last search; the queue may be longer
    cdef Vector[u32] found  # the place in the queue of each goal that was reached

    cdef int run(self, const u32[::1] seeds, const u8[::1] is_goal, size_t wanted, u32 summaries_below) except -1 nogil
    cdef inline Visit *room_for(self, size_t visits) except? NULL nogil
    cdef int append_route(self, Vector[u32] &routes, u32 goal) except -1 nogil
