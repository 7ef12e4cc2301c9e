"""Mean and variance from exact sums.

In floats, sum(x**2) / n - mean**2 cancels to nothing when the mean is large, and Welford's or Chan's update needs a
division, which devices round differently. So each x becomes an integer multiple of one small power of two, and it and
its square are cut into digits. The engine sums each digit as a column of its own, with room for every carry. The host
puts the sums together, and rounds once. Small integers need two columns; arbitrary float64 values about five.
"""

from math import inf

import numpy as np

from dyetrace.kernels.common import I64, U32, U64, Fold, codes, in_parallel, slices

from .encodings import Decoded, Encoded, Key, in_slices

WINDOW = 256  # how many bits are kept, counting down from the top bit of the largest value
PRECISION = 53


def encode_moments(values: np.ndarray) -> Encoded:
    lowest, tops, are_finite = zip(*in_slices(_extent, values), strict=True)
    top = max(tops)
    unit = 0 if top == -inf else int(max(min(lowest), top - WINDOW))
    bits = 1 if top == -inf else int(top) - unit
    width = 61 - len(values).bit_length()  # a digit of a square is the sum of three
    sums, squares = (len(range(0, each, width)) for each in (bits, 2 * bits + 1))
    columns = np.empty((sums + squares + (not all(are_finite)), len(values)), np.int64)

    def encode(rows: slice) -> None:
        some = values[rows].astype(np.float64)
        with np.errstate(all="ignore"):
            whole = np.trunc(np.ldexp(np.where(np.isfinite(some), some, 0), -unit))
            # Counts of inf in the low half and of -inf in the high half. A NaN is both.
            others = ~(some < np.inf) + (~(some > -np.inf)).astype(np.int64) * 2**32
            digits = [*_digits([whole], bits, width), *_digits(_square(whole), 2 * bits + 1, width), others]
        columns[:, rows] = digits[: len(columns)]

    in_parallel(encode, slices(len(values)))
    return Fold(codes.ADD_U64, columns), (np.array([unit, width, sums, squares]),)


def decode_moments(fold: Fold, key: Key, raw: U64, reached: U32) -> Decoded:
    unit, width, sum_digits, square_digits = key[0].tolist()
    sums, squares, others = np.split(raw.astype(np.int64), [sum_digits, sum_digits + square_digits], axis=1)
    total, total_square = _number(sums, width), _number(squares, width)
    count = np.maximum(reached, 1).astype(object)
    mean = np.ldexp((total / count).astype(np.float64), unit)
    variance = np.ldexp(((count * total_square - total * total) / (count * count)).astype(np.float64), 2 * unit)
    below, above = (counts > 0 for counts in np.divmod(others.sum(axis=1), 2**32))
    mean = np.select([above & below, above, below], [np.nan, np.inf, -np.inf], mean)
    return mean, np.where(above | below, np.nan, variance)


def _extent(values: np.ndarray) -> tuple[float, float, bool]:
    """The powers of two of the lowest bit that any value has set and of the highest, and whether all are finite."""
    values = values.astype(np.float64)
    is_finite = np.isfinite(values)
    fraction, exponent = np.frexp(values[is_finite & (values != 0)])
    if not len(fraction):
        return inf, -inf, bool(is_finite.all())
    mantissa = np.ldexp(fraction, PRECISION).astype(np.int64)
    trailing_zeros = np.bitwise_count((mantissa & -mantissa) - 1)
    return int((exponent - PRECISION + trailing_zeros).min()), int(exponent.max()), bool(is_finite.all())


def _square(x: np.ndarray) -> list[np.ndarray]:
    """Three floats whose sum is exactly x * x, from Veltkamp's split into halves of 26 bits."""
    scaled = x * (2.0**27 + 1)
    high = scaled - (scaled - x)
    low = x - high
    return [high * high, 2 * high * low, low * low]


def _digits(terms: list[np.ndarray], bits: int, width: int) -> list[I64]:
    """Signed digits of the terms' sum, lowest first, with no carry passed on."""

    def digit(term: np.ndarray, place: int) -> I64:
        shifted = np.trunc(np.ldexp(term, -place))
        return (shifted - np.ldexp(np.trunc(np.ldexp(shifted, -width)), width)).astype(np.int64)

    return [np.sum([digit(term, place) for term in terms], axis=0) for place in range(0, bits, width)]


def _number(digits: I64, width: int) -> np.ndarray:
    """Joins each row of digits into one Python integer."""
    return digits.astype(object) @ np.array([1 << width * place for place in range(digits.shape[1])], object)
