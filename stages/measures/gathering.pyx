"""Gathers the values of sinks into the rows of a plan that hold them. Row 0 holds those that nothing reaches."""

from libc.stdint cimport int8_t, int16_t

from dyetrace.kernels.common.numbers cimport NONE, i32, i64, u32, u64

import numpy as np

ctypedef fused Integer:
    int8_t
    int16_t
    i32
    i64

ctypedef fused Number:
    int8_t
    int16_t
    i32
    i64
    u64
    double


def sums_by_row(const Integer[::1] values, const u32[::1] sink_rows, size_t rows):
    """They wrap round."""
    cdef u64[::1] sums = np.zeros(rows, np.uint64)
    cdef i64 sink
    with nogil:
        for sink in range(len(values)):
            sums[sink_rows[sink]] += <u64><i64>values[sink]
    return np.asarray(sums)


def best_by_row(const Number[::1] values, const u32[::1] sink_rows, size_t rows, bint largest):
    """The sink with the best value in each row, or NONE. As in NumPy, NaN wins, and then the first sink."""
    cdef u32[::1] best = np.full(rows, NONE, np.uint32)
    cdef Number[::1] best_value = np.empty(rows, np.asarray(values).dtype)
    cdef Number value, held
    cdef i64 sink
    cdef u32 row
    with nogil:
        for sink in range(len(values)):
            row, value = sink_rows[sink], values[sink]
            held = best_value[row]
            if best[row] == NONE or (held == held and not (value <= held if largest else value >= held)):
                best[row], best_value[row] = sink, value
    return np.asarray(best)
