"""The integer types of compiled code, and the constants of codes.py that it uses."""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t

ctypedef uint8_t u8  # also views an array of NumPy's bool
ctypedef uint16_t u16
ctypedef uint32_t u32
ctypedef uint64_t u64
ctypedef int32_t i32
ctypedef int64_t i64

cdef extern from * nogil:
    const u32 NONE "0xFFFFFFFFu"
    const u32 SEED "0x80000000u"

    int popcount "__builtin_popcountll"(u64 word)
    int lowest_bit "__builtin_ctzll"(u64 word)  # of a word that is not 0

cdef enum:
    PLAIN, CALL, RETURN, JUMP
