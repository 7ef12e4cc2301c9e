"""The operators of the collectives and the measures, twins of wgsl/operators.wgsl.

Every value is 64 bits. A u32, or the bits of an f32, is the low half. Integer operators wrap.
- ADD_F32 flushes subnormals to a zero of their sign, and gives one NaN for all, since devices differ in both.
- MAX_F32 and MIN_F32 use the total order of the bits: -NaN, -inf, ..., -0.0, 0.0, ..., inf, NaN.
- A *scaled* value is an f32 mantissa in the low half, times two to the power of the high half. MUL_SCALED keeps
  the mantissa's size in [1, 2) unless it is zero, infinite or NaN; its exponent is signed. ADD_SCALED takes
  mantissas of at least 1 and unsigned exponents of at least NEGLIGIBLE_SHIFT, and keeps the larger exponent.
All are commutative, bit for bit.
"""

from libc.string cimport memcpy

from dyetrace.kernels.common.numbers cimport u32, u64


cdef enum:  # as in common/codes.py
    ADD_U32, MAX_U32, MIN_U32, ADD_U64, MAX_U64, MIN_U64, MUL_U64, ADD_F32, MAX_F32, MIN_F32, ADD_SCALED, MUL_SCALED
    NEGLIGIBLE_SHIFT = 64

cdef enum:  # the bits of an f32
    MANTISSA_WIDTH = 23
    EXPONENT = 0x7F800000
    MAGNITUDE = 0x7FFFFFFF
    NOT_A_NUMBER = 0x7FC00000
    TWO = 0x40000000


cdef inline u64 combine(int code, u64 a, u64 b) noexcept nogil:
    if code == ADD_U64:
        return a + b
    if code == ADD_F32:
        return _flushed(_bits(_float(_flushed(a)) + _float(_flushed(b))))
    if code == MAX_U32 or code == MAX_U64:
        return max(a, b)
    if code == ADD_SCALED:
        return _add_scaled(max(a, b), min(a, b))
    if code == MUL_SCALED:
        return _mul_scaled(a, b)
    if code == MUL_U64:
        return a * b
    if code == ADD_U32:
        return <u32>(a + b)
    if code == MIN_U32 or code == MIN_U64:
        return min(a, b)
    return a if (_total_order(a) > _total_order(b)) == (code == MAX_F32) else b


cdef inline float _float(u32 bits) noexcept nogil:
    cdef float value
    memcpy(&value, &bits, sizeof(value))
    return value


cdef inline u32 _bits(float value) noexcept nogil:
    cdef u32 bits
    memcpy(&bits, &value, sizeof(bits))
    return bits if value == value else <u32>NOT_A_NUMBER


cdef inline u32 _flushed(u32 bits) noexcept nogil:
    return bits if bits & EXPONENT else bits & ~<u32>MAGNITUDE


cdef inline u32 _total_order(u32 bits) noexcept nogil:
    return ~bits if bits > MAGNITUDE else bits | ~<u32>MAGNITUDE


cdef inline u64 _add_scaled(u64 larger, u64 smaller) noexcept nogil:
    cdef u64 shift = (larger >> 32) - (smaller >> 32)
    if shift >= NEGLIGIBLE_SHIFT:
        return larger
    return larger >> 32 << 32 | _bits(_float(larger) + _float(smaller - (shift << MANTISSA_WIDTH)))


cdef inline u64 _mul_scaled(u64 a, u64 b) noexcept nogil:
    cdef u64 exponent = (a >> 32) + (b >> 32)
    cdef u32 mantissa = _bits(_float(a) * _float(b))
    if mantissa & EXPONENT == TWO:
        exponent, mantissa = exponent + 1, mantissa - (1 << MANTISSA_WIDTH)
    return exponent << 32 | mantissa
