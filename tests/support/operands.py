"""Awkward operands for the collectives and the folds, from the lowbias32 hash."""

import numpy as np

from dyetrace.kernels.common import codes

F32_EDGES = np.array([0.0, -0.0, 1e-45, -1e-39, 1.1754944e-38, -1.1754945e-38, 3e38, -3e38], np.float32).view(np.uint32)
F32_OTHERS = np.array([0x7F800000, 0xFF800000, 0x7FC00001, 0xFFFFFFFF, 0x7F800001], np.uint32)


def lowbias32(x):
    x = (x ^ x >> 16) * np.uint32(0x7FEB352D)
    x = (x ^ x >> 15) * np.uint32(0x846CA68B)
    return x ^ x >> 16


def hashes(count, seed):
    return lowbias32(np.arange(count, dtype=np.uint32) + lowbias32(np.array([seed + 1], np.uint32)))


def floats(count, seed, exponents=(120, 135), odd=F32_EDGES[:6]):
    """The bits of f32 of either sign, with these biased exponents; one in 16 is from `odd`."""
    bits, choice = hashes(count, seed), hashes(count, seed + 1000)
    bits = bits & 0x807FFFFF | (exponents[0] + (choice >> 8) % (exponents[1] - exponents[0])) << 23
    return np.where(choice % 16 == 0, odd[(choice >> 4) % len(odd)], bits).astype(np.uint64)


def operands(code, count, seed=0):
    low, high = (hashes(count, 2 * seed + half).astype(np.uint64) for half in (0, 1))
    if code in (codes.ADD_U32, codes.MAX_U32, codes.MIN_U32):
        return low
    if code in (codes.ADD_F32, codes.MAX_F32, codes.MIN_F32):
        return floats(count, seed)
    mantissa = low & 0x7FFFFF | 0x3F800000
    if code == codes.ADD_SCALED:
        return (high % 30 + high % 7 // 6 * 60 + codes.NEGLIGIBLE_SHIFT) << 32 | mantissa
    if code == codes.MUL_SCALED:
        return high << 32 | mantissa | low & 0x80000000
    return high << 32 | low | (code == codes.MUL_U64)  # even factors would soon make zero
