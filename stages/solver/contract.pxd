from dyetrace.kernels.common.containers cimport Vector
from dyetrace.kernels.common.numbers cimport u32


cdef enum:
    FEW_INPUTS = 8  # a gate with more is not searched for the older gates that it contains, which keeps a pass linear


cdef class Circuit:
    # Gate g is the OR of inputs[ptr[g]:ptr[g + 1]], which are earlier gates and seeds. Gate 0 is nothing.
    cdef Vector[u32] ptr, inputs
    cdef Vector[u32] weights  # by gate: how many sinks it stands for

    cdef int keep_useful(self, u32[::1] row_of) except -1 nogil


cdef inline u32 end_gate(Circuit circuit) except 0 nogil:
    """Makes a gate of the inputs that were pushed after the last one."""
    circuit.ptr.push(circuit.inputs.size())
    circuit.weights.push(0)
    return circuit.weights.size() - 1
