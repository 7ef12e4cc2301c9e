"""The operators of the collectives and the measures, twins of wgsl/operators.wgsl.

Every value is 64 bits. A u32, or the bits of an f32, is the low half. Integer operators wrap.
- ADD_F32 flushes subnormals to a zero of their sign, and gives one NaN for all, since devices differ in both.
- MAX_F32 and MIN_F32 use the total order of the bits: -NaN, -inf, ..., -0.0, 0.0, ..., inf, NaN.
- A *scaled* value is an f32 mantissa in the low half, times two to the power of the high half. MUL_SCALED keeps
  the mantissa's size in [1, 2) unless it is zero, infinite or NaN; its exponent is signed. ADD_SCALED takes
  mantissas of at least 1 and unsigned exponents of at least NEGLIGIBLE_SHIFT, and keeps the larger exponent.
All are commutative, bit for bit.
"""

import numpy as np

from dyetrace.kernels.common import codes, compiled

Bits = np.uint64

# Numba makes a float of u64 mixed with a plain integer, so each constant has the type.
LOW, SIGN, EXPONENT, NAN = Bits(0xFFFFFFFF), Bits(0x80000000), Bits(0x7F800000), Bits(0x7FC00000)
TWO, HALF_WIDTH, MANTISSA_WIDTH = Bits(0x40000000), Bits(32), Bits(23)
DOUBLING, SCALED_DOUBLING = Bits(1 << 23), Bits(1 << 32)


@compiled
def combine(code: int, a: Bits, b: Bits) -> Bits:
    if code == codes.ADD_U64:
        return a + b
    if code == codes.ADD_F32:
        return _flush(_bits(_float(_flush(a)) + _float(_flush(b))))
    if code in (codes.MAX_U32, codes.MAX_U64):
        return a if a > b else b
    if code == codes.ADD_SCALED:
        return _add_scaled(a, b) if a > b else _add_scaled(b, a)
    if code == codes.MUL_SCALED:
        return _mul_scaled(a, b)
    if code == codes.MUL_U64:
        return a * b
    if code == codes.ADD_U32:
        return (a + b) & LOW
    if code in (codes.MIN_U32, codes.MIN_U64):
        return a if a < b else b
    return a if (_total_order(a) > _total_order(b)) == (code == codes.MAX_F32) else b


@compiled
def _float(bits: Bits) -> np.float32:
    return np.uint32(bits).view(np.float32)


@compiled
def _bits(value: np.float32) -> Bits:
    return NAN if value != value else Bits(np.float32(value).view(np.uint32))


@compiled
def _flush(bits: Bits) -> Bits:
    return bits if bits & EXPONENT else bits & SIGN


@compiled
def _total_order(bits: Bits) -> Bits:
    return bits ^ (LOW if bits & SIGN else SIGN)


@compiled
def _add_scaled(larger: Bits, smaller: Bits) -> Bits:
    shift = (larger >> HALF_WIDTH) - (smaller >> HALF_WIDTH)
    if shift >= codes.NEGLIGIBLE_SHIFT:
        return larger
    return larger & ~LOW | _bits(_float(larger) + _float(smaller - (shift << MANTISSA_WIDTH)))


@compiled
def _mul_scaled(a: Bits, b: Bits) -> Bits:
    product = ((a & ~LOW) + (b & ~LOW)) | _bits(_float(a) * _float(b))
    return product - DOUBLING + SCALED_DOUBLING if product & EXPONENT == TWO else product
