cimport cython

from dyetrace.kernels.common.containers cimport Vector
from dyetrace.kernels.common.numbers cimport u16, u32
from dyetrace.stages.solver.contract cimport Circuit


cdef struct Gate:
    u32 name  # that of its kept row, or 0. A named gate also has all that its name stands for
    u32 origin  # the first row that has it as its value
    u32 mark  # the last row at which it arrived


@cython.final
cdef class Values(Circuit):
    cdef Vector[Gate] gates
    cdef Vector[u32] of_row  # the value of each row of the last part
    cdef const u16[::1] row_of, degree, predecessors  # these five are those of `Parts`
    cdef const u32[::1] edge_ptr
    cdef size_t part_nodes

    cdef int clear(self) except -1 nogil
    cdef int number(
        self,
        size_t part,
        const u16[::1] seed_rows,
        const u32[::1] seeds,
        const u16[::1] kept_rows,
        const u32[::1] names,
        u32[::1] arrived,
    ) except -1 nogil
    cdef int gather_inputs(self, u32 row, u32 newest, size_t first, size_t end) except -1 nogil
