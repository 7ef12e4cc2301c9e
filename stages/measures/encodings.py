"""How each `reduce` turns the sinks' values into a fold, and the fold's raw result back into numbers.

Whatever devices could round differently (exp, log, division) happens here, on the host. An encoder also returns a
key: the arrays that its decoder needs.
"""

import math
from collections.abc import Callable
from typing import TypeVar

import numpy as np
from numpy.typing import DTypeLike

from dyetrace.kernels.common import U32, U64, Fold, by_slices, codes, in_parallel, slices
from dyetrace.stages.model import InputError

from .integers import exact_sum, widen

T = TypeVar("T")
Key = tuple[np.ndarray, ...]
Encoded = tuple[Fold, Key]
Decoded = tuple[np.ndarray, ...]

I64_MAX = 2**63 - 1
I32_MAX = 2**31 - 1
GO_FLOAT = "write f64(...) around the value to use floating point"


def in_slices(function: Callable[[np.ndarray], T], values: np.ndarray) -> list[T]:
    """On every core. Each thread has its own state of NumPy's errors."""

    def quietly(rows: slice) -> T:
        with np.errstate(all="ignore"):
            return function(values[rows])

    return in_parallel(quietly, slices(len(values)) or [slice(0)])


def mapped(function: Callable[[np.ndarray], np.ndarray], dtype: DTypeLike, values: np.ndarray) -> np.ndarray:
    """For a function that treats each value by itself."""
    return by_slices(np.errstate(all="ignore")(function), dtype, values)


def narrowest(values: np.ndarray) -> np.ndarray:
    """Most integers are small, and are then quicker to store, to hash and to gather."""
    if values.dtype != np.int64:
        return values
    size = max(in_slices(lambda some: max(int(some.max(initial=0)), ~int(some.min(initial=0))), values))
    dtype = np.min_scalar_type(~size)
    return values if dtype == np.int64 else mapped(np.asarray, dtype, values)


def _scaled(mantissa: np.ndarray, exponent: np.ndarray) -> U64:
    return mantissa.astype(np.float32).view(np.uint32) | exponent.astype(np.uint64) << np.uint64(32)


def _halves(raw: U64) -> tuple[np.ndarray, U32]:
    return raw[:, 0].astype(np.uint32).view(np.float32), (raw[:, 0] >> 32).astype(np.uint32)


def _as_f32(values: np.ndarray) -> np.ndarray:
    narrow = values.astype(np.float32)
    if (too_large := np.isinf(narrow) & np.isfinite(values)).any():
        raise InputError(f"{values[too_large][0]} is too large for f32, in which this measure is reduced")
    return narrow


def encode_sum(values: np.ndarray) -> Encoded:
    if values.dtype.kind == "f":
        return Fold(codes.ADD_F32, mapped(_as_f32, np.float32, values).view(np.uint32)[None]), ()
    values = narrowest(values)
    if values.itemsize == 8:  # there are under 2**30 sinks, so narrower values cannot overflow
        for part in (np.maximum, np.minimum):
            if not -I64_MAX - 1 <= sum(in_slices(lambda some, part=part: exact_sum(part(some, 0)), values)) <= I64_MAX:
                raise InputError(f"the sum could overflow 64 bits; {GO_FLOAT}")
    return Fold(codes.ADD_U64, values[None]), ()


def decode_sum(fold: Fold, key: Key, raw: U64, reached: U32) -> Decoded:
    if fold.code == codes.ADD_U64:
        return (raw[:, 0].astype(np.int64),)
    return (_halves(raw)[0] + np.float32(0),)  # the identity is -0.0


def encode_prod(values: np.ndarray) -> Encoded:
    """Floats keep their exponent apart, so that no partial product overflows or is flushed."""
    if values.dtype.kind != "f":
        factors = values[(values > 1) | (values < -1)]
        if len(factors) > 63 or abs(math.prod(factors.tolist())) > I64_MAX:
            raise InputError(f"the product could overflow 64 bits; {GO_FLOAT}")
        return Fold(codes.MUL_U64, values.view(np.uint64)[None]), ()
    scaled = mapped(_normalised, np.uint64, values)
    exponent = scaled.view(np.int32)[1::2]
    upward = sum(in_slices(lambda some: int((some[some >= 0] + 1).sum(dtype=np.int64)), exponent))
    downward = sum(in_slices(lambda some: -int(some[some < 0].sum(dtype=np.int64)), exponent))
    if max(upward, downward) > I32_MAX:
        raise InputError("the product's exponent could overflow 32 bits; sum the logarithms instead")
    return Fold(codes.MUL_SCALED, scaled[None]), ()


def _normalised(values: np.ndarray) -> U64:
    fraction, exponent = np.frexp(values)
    fraction, carry = np.frexp(fraction.astype(np.float32))  # rounding may reach the next power of two
    return _scaled(2 * fraction, exponent.astype(np.int64) + carry - 1)


def decode_prod(fold: Fold, key: Key, raw: U64, reached: U32) -> Decoded:
    if fold.code == codes.MUL_U64:
        return (raw[:, 0].astype(np.int64),)
    mantissa, exponent = _halves(raw)
    return (np.ldexp(mantissa.astype(np.float64), exponent.view(np.int32)),)


def encode_extreme(values: np.ndarray, *, largest: bool) -> Encoded:
    """The values stay as they are, of any type. by_row.py ranks those that can win, and gives the best sink."""
    return Fold(codes.MAX_U64 if largest else codes.MIN_U64, narrowest(values)[None]), ()


def decode_position(fold: Fold, key: Key, raw: U64, reached: U32) -> Decoded:
    return (raw[:, 0].astype(np.int64),)


def decode_extreme(fold: Fold, key: Key, raw: U64, reached: U32) -> Decoded:
    values = fold.values[0] if fold.values.size else np.zeros(1, fold.values.dtype)
    return (widen(values[raw[:, 0]]) if values.dtype.kind == "i" else values[raw[:, 0]],)


def encode_logsumexp(values: np.ndarray) -> Encoded:
    """Sums each exp(x) as a mantissa and a power of two.

    Once two exponents are NEGLIGIBLE_SHIFT apart, the smaller term vanishes, so wider gaps are narrowed to that.
    Any range then fits in 32 bits, with -inf below every number, and inf and NaN above.
    """

    def powers_in(some: np.ndarray) -> np.ndarray:
        _as_f32(some)
        return np.unique(np.floor(some.astype(np.float64) / math.log(2)))

    def scaled(some: np.ndarray) -> U64:
        logs = some.astype(np.float64) / math.log(2)
        which = np.searchsorted(powers, np.floor(logs))
        return _scaled(np.exp2(np.nan_to_num(logs - powers[which])), exponents[which])

    powers = np.unique(np.concatenate(in_slices(powers_in, values)))
    exponents = np.cumsum(np.fmin(np.diff(powers, prepend=np.nan), codes.NEGLIGIBLE_SHIFT).astype(np.int64))
    if exponents.max(initial=0) > codes.NONE:
        raise InputError("the values are too many and too far apart for logsumexp; max gives the same here")
    key = np.insert(exponents, 0, 0), np.insert(powers, 0, 0)
    return Fold(codes.ADD_SCALED, mapped(scaled, np.uint64, values)[None]), key


def decode_logsumexp(fold: Fold, key: Key, raw: U64, reached: U32) -> Decoded:
    (mantissa, exponent), (exponents, powers) = _halves(raw), key
    logs = powers[np.searchsorted(exponents, exponent)] + np.log2(mantissa.astype(np.float64))
    return ((logs * math.log(2)).astype(np.float32),)
