from dyetrace.kernels.common.numbers cimport i64, u32


cdef i64 search_components(const u32[::1] ptr, const u32[::1] heads, u32[::1] low, u32[::1] stack) except -1 nogil
