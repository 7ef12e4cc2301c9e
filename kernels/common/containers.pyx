"""Hands a vector's items to NumPy without a copy."""

from cpython.buffer cimport PyBuffer_FillInfo
from libc.stdlib cimport free, realloc

import numpy as np


cdef class _Owner:
    cdef Block block

    def __getbuffer__(self, Py_buffer *view, int flags):
        PyBuffer_FillInfo(view, self, self.block.start, self.block.bytes, False, flags)

    def __dealloc__(self):
        free(self.block.start)


cdef object as_array(Block block, object dtype):
    cdef _Owner owner = _Owner()
    owner.block = block
    if not block.bytes:
        return np.empty(0, dtype)
    cdef void *trimmed = realloc(block.start, block.bytes)
    if trimmed:
        owner.block.start = trimmed
    return np.frombuffer(owner, dtype)
