"""Fused multiply-add, which rounds only once. NumPy lacks it."""

from libc cimport math

import numpy as np


def fma(const double[:] a, const double[:] b, const double[:] c):
    cdef double[::1] result = np.empty(len(a))
    cdef Py_ssize_t index
    with nogil:
        for index in range(len(a)):
            result[index] = math.fma(a[index], b[index], c[index])
    return np.asarray(result)
