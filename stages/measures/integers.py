"""Exact integer arithmetic, casts and bit patterns.

An integer is an int64 array, or uint64 if one value needs it. Arithmetic never wraps; only a cast does.
"""

from collections.abc import Callable

import numpy as np

from dyetrace.stages.model import InputError

SAFE = 2.0**62  # a float estimate below this proves that int64 holds the result
OVERFLOW = "an integer result does not fit in 64 bits; write f64(...) to go on in floating point"

THREEFRY_ROTATIONS = ((13, 15, 26, 6), (17, 29, 16, 24))
THREEFRY_PARITY = np.uint32(0x1BD11BDA)


def narrow(integers: np.ndarray) -> np.ndarray:
    """Converts integers of any type, Python's included, to int64 or else uint64."""
    low, high = int(integers.min(initial=0)), int(integers.max(initial=0))
    for dtype in (np.int64, np.uint64):
        if np.iinfo(dtype).min <= low and high <= np.iinfo(dtype).max:
            return integers.astype(dtype, copy=False)
    raise InputError(OVERFLOW)


def exactly(function: Callable[..., np.ndarray], *arguments: np.ndarray, estimate: np.ndarray) -> np.ndarray:
    """Computes in int64 if the estimate of the result allows it, and otherwise in Python's integers."""
    size = np.abs(estimate).max(initial=0)
    if size < SAFE and all(each.dtype == np.int64 for each in arguments):
        return function(*arguments)
    if size > SAFE**3:  # 9 ** 9 ** 9 is not worth computing
        raise InputError(OVERFLOW)
    return narrow(function(*(each.astype(object) for each in arguments)))


def exact_sum(values: np.ndarray) -> int:
    return (int((values >> 32).sum()) << 32) + int((values & 0xFFFFFFFF).sum())


def sum_fits(values: np.ndarray, starts: np.ndarray) -> bool:
    """Whether int64 holds each segment's sum. It adds 32-bit halves, which cannot overflow."""
    halves = np.stack([values >> 32, values & 0xFFFFFFFF]).astype(np.int64)
    high, low = np.add.reduceat(halves, starts, axis=1)
    high = high + (low >> 32)
    return bool(np.all((high >= -(2**31)) & (high < 2**31)))


def cast(values: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """Integers wrap, as in C. A float loses its fraction, and must then fit."""
    if dtype.kind in "iu" and values.dtype.kind == "f":
        values = np.trunc(values)
        outside = ~((values >= np.iinfo(dtype).min) & (values < float(np.iinfo(dtype).max + 1)))
        if outside.any():
            raise InputError(f"{values[outside][0]} does not fit in {dtype.kind}{8 * dtype.itemsize}")
    return widen(values.astype(dtype))


def bitcast(values: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """The value is first cast to the target's width: a float to a float, an integer to an integer."""
    kind = "f" if values.dtype.kind == "f" else "u"
    return widen(values.astype(f"{kind}{dtype.itemsize}").view(dtype))


def widen(values: np.ndarray) -> np.ndarray:
    if values.dtype.kind == "f":
        return values.astype(np.float64, copy=False)
    return values if values.dtype.kind == "b" else narrow(values)


def threefry(counter: np.ndarray, key: np.ndarray) -> np.ndarray:
    """Threefry-2x32 with 20 rounds (Salmon et al., SC 2011). Word 0 is the low half of each 64 bits."""
    (x0, x1), (k0, k1) = (each.astype("<u8").view("<u4").reshape(-1, 2).T for each in (counter, key))
    keys = k0, k1, k0 ^ k1 ^ THREEFRY_PARITY
    x0, x1 = x0 + k0, x1 + k1
    for injection in range(1, 6):
        for rotation in THREEFRY_ROTATIONS[(injection - 1) % 2]:
            x0 = x0 + x1
            x1 = (x1 << rotation | x1 >> 32 - rotation) ^ x0
        x0, x1 = x0 + keys[injection % 3], x1 + keys[(injection + 1) % 3] + injection
    return narrow(x1.astype(np.uint64) << 32 | x0)
