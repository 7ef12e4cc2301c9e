"""A function that returns `vectorised` in place of `void` is compiled twice, for AVX2 and for plain x86-64.

The loader then chooses by the CPU. What the function inlines is compiled with it.
"""

cdef extern from *:
    """
    #if defined(__x86_64__) && defined(__GLIBC__)
    #define DYETRACE_VECTORISED __attribute__((target_clones("avx2", "default"))) void
    #else
    #define DYETRACE_VECTORISED void
    #endif
    """
    ctypedef void vectorised "DYETRACE_VECTORISED"
