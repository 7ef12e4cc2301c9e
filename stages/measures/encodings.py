"""How each `reduce` turns the sinks' values into a fold, and the fold's raw result back into numbers.

Whatever devices could round differently (exp, log, division) happens here, on the host. An encoder also returns a
key: the arrays that its decoder needs.
"""

import math

import numpy as np

from dyetrace.kernels.common import U32, U64, Fold, codes
from dyetrace.stages.model import InputError

from .integers import sum_fits

Key = tuple[np.ndarray, ...]
Encoded = tuple[Fold, Key]
Decoded = tuple[np.ndarray, ...]

I64_MAX = 2**63 - 1
I32_MAX = 2**31 - 1
GO_FLOAT = "write f64(...) around the value to use floating point"


def _fold(code: int, low: np.ndarray, high: np.ndarray | None = None) -> Fold:
    """Makes a fold from 64-bit values, or from their 32-bit halves."""
    values = low.view(f"u{low.itemsize}").astype(np.uint64)
    if high is not None:
        values |= high.astype(np.uint64) << np.uint64(32)
    return Fold(code, values[None])


def _halves(raw: U64) -> tuple[np.ndarray, U32]:
    return raw[:, 0].astype(np.uint32).view(np.float32), (raw[:, 0] >> 32).astype(np.uint32)


def _check_f32_range(values: np.ndarray) -> None:
    too_large = np.isinf(values.astype(np.float32)) & np.isfinite(values)
    if too_large.any():
        raise InputError(f"{values[too_large][0]} is too large for f32, in which this measure is reduced")


def encode_sum(values: np.ndarray) -> Encoded:
    if values.dtype.kind == "f":
        _check_f32_range(values)
        return _fold(codes.ADD_F32, values.astype(np.float32)), ()
    if not (sum_fits(np.maximum(values, 0)) and sum_fits(np.minimum(values, 0))):
        raise InputError(f"the sum could overflow 64 bits; {GO_FLOAT}")
    return _fold(codes.ADD_U64, values), ()


def decode_sum(code: int, key: Key, raw: U64, reached: U32) -> Decoded:
    if code == codes.ADD_U64:
        return (raw[:, 0].astype(np.int64),)
    return (_halves(raw)[0] + np.float32(0),)  # the identity is -0.0


def encode_prod(values: np.ndarray) -> Encoded:
    """Floats keep their exponent apart, so that no partial product overflows or is flushed."""
    if values.dtype.kind != "f":
        factors = values[(values > 1) | (values < -1)]
        if len(factors) > 63 or abs(math.prod(factors.tolist())) > I64_MAX:
            raise InputError(f"the product could overflow 64 bits; {GO_FLOAT}")
        return _fold(codes.MUL_U64, values), ()
    fraction, exponent = np.frexp(values)
    fraction, carry = np.frexp(fraction.astype(np.float32))  # rounding may reach the next power of two
    exponent = exponent.astype(np.int64) + carry - 1
    if max((exponent[exponent >= 0] + 1).sum(), -exponent[exponent < 0].sum()) > I32_MAX:
        raise InputError("the product's exponent could overflow 32 bits; sum the logarithms instead")
    return _fold(codes.MUL_SCALED, 2 * fraction, exponent), ()


def decode_prod(code: int, key: Key, raw: U64, reached: U32) -> Decoded:
    if code == codes.MUL_U64:
        return (raw[:, 0].astype(np.int64),)
    mantissa, exponent = _halves(raw)
    return (np.ldexp(mantissa.astype(np.float64), exponent.view(np.int32)),)


def encode_extreme(values: np.ndarray, *, largest: bool, position: bool) -> Encoded:
    """The engine finds the best rank, which is exact for any type. As in NumPy, NaN wins, and then the first sink."""
    reverse = np.negative if values.dtype.kind == "f" else np.invert
    scores = values if largest else reverse(values)
    worst_first = len(values) - 1 - np.argsort(scores[::-1], kind="stable")
    ranks = np.empty(len(values), np.uint32)
    ranks[worst_first] = np.arange(1, len(values) + 1)
    by_rank = worst_first if position else values[worst_first]
    return _fold(codes.MAX_U32, ranks), (np.insert(by_rank, 0, 0),)


def decode_extreme(code: int, key: Key, raw: U64, reached: U32) -> Decoded:
    return (key[0][raw[:, 0]],)


def encode_logsumexp(values: np.ndarray) -> Encoded:
    """Sums each exp(x) as a mantissa and a power of two.

    Once two exponents are NEGLIGIBLE_SHIFT apart, the smaller term vanishes, so wider gaps are narrowed to that.
    Any range then fits in 32 bits, with -inf below every number, and inf and NaN above.
    """
    _check_f32_range(values)
    logs = values.astype(np.float64) / math.log(2)
    powers, which = np.unique(np.floor(logs), return_inverse=True)
    exponents = np.cumsum(np.fmin(np.diff(powers, prepend=np.nan), codes.NEGLIGIBLE_SHIFT).astype(np.int64))
    if exponents.max(initial=0) > codes.NONE:
        raise InputError("the values are too many and too far apart for logsumexp; max gives the same here")
    mantissas = np.exp2(np.nan_to_num(logs - powers[which])).astype(np.float32)
    return _fold(codes.ADD_SCALED, mantissas, exponents[which]), (np.insert(exponents, 0, 0), np.insert(powers, 0, 0))


def decode_logsumexp(code: int, key: Key, raw: U64, reached: U32) -> Decoded:
    (mantissa, exponent), (exponents, powers) = _halves(raw), key
    logs = powers[np.searchsorted(exponents, exponent)] + np.log2(mantissa.astype(np.float64))
    return ((logs * math.log(2)).astype(np.float32),)
