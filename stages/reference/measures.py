"""The plain reductions, which `--check` compares measures with.

They start from the sinks' values, and share no encoding, fold or decoding with the engines. Where a measure is
rounded, the reference is the interval that the error bound in docs/measures.md allows.
"""

import math
import statistics
from dataclasses import dataclass

import numpy as np

from dyetrace.kernels.common import I64

U = 2.0**-24  # the unit roundoff of float32
F32_MAX, F32_TINY = float(np.finfo(np.float32).max), float(np.finfo(np.float32).tiny)
DROPPED_BY_MOMENTS = 2.0**-256  # of a value, where the largest is just below 1


@dataclass(frozen=True)
class Expected:
    """The values from `low` to `high`. Both are None for an empty cell, and NaN for NaN."""

    low: float | None
    high: float | None
    may_overflow: bool = False

    def allows(self, value: float | None) -> bool:
        if value is None or self.low is None or self.high is None:
            return value is None and self.low is None
        if self.may_overflow and not math.isfinite(value):
            return True
        return math.isnan(value) if math.isnan(self.low) else self.low <= value <= self.high

    def __str__(self) -> str:
        return f"{self.low}" if f"{self.low}" == f"{self.high}" else f"{self.low} to {self.high}"


def _exactly(value: float | None) -> Expected:
    return Expected(value, value)


def _near(value: float, error: float, exponent: int = 0) -> Expected:
    """Both are times 2**exponent, which may overflow or underflow."""
    low, high = np.ldexp([value - error, value + error], np.int64(exponent)).tolist()
    return Expected(low, high)


class ReferenceMeasure:
    def __init__(self, reduce: str, values: np.ndarray) -> None:
        """`values` has an integer or a float64 for each sink."""
        self._reduce, self._values = reduce, values
        self._sum_error = (math.log2(max(len(values), 1)) + 6) * U
        self._top_exponent = math.frexp(np.abs(values[np.isfinite(values)].astype(np.float64)).max(initial=0))[1]

    def over(self, sinks: I64) -> tuple[Expected, ...]:
        """Each column of the measure, for a source that reaches the sinks at these ascending positions."""
        values = self._values[sinks]
        are_floats = values.dtype.kind == "f"
        with np.errstate(all="ignore"):
            match self._reduce:
                case "sum":
                    return (self._float_sum(values) if are_floats else _exactly(sum(values.tolist())),)
                case "prod":
                    return (_float_product(values) if are_floats else _exactly(math.prod(values.tolist())),)
                case "moments":
                    return self._moments(values.astype(np.float64))
                case _ if not len(values):
                    return (_exactly(None),)
                case "logsumexp":
                    return (self._logsumexp(values.astype(np.float64)),)
                case "max" | "min":
                    return (_exactly(getattr(values, self._reduce)().item()),)
                case _:
                    return (_exactly(int(sinks[getattr(values, self._reduce)()])),)

    def _float_sum(self, values: np.ndarray) -> Expected:
        size = float(np.abs(values[np.isfinite(values)]).sum())
        error = self._sum_error * size + 2 * len(values) * F32_TINY  # each value and each partial sum may be flushed
        total = float(values.sum())
        return Expected(total - error, total + error, may_overflow=size + error > F32_MAX)

    def _logsumexp(self, values: np.ndarray) -> Expected:
        top = float(values.max())
        if not math.isfinite(top):
            return _exactly(top)
        result = top + math.log(np.exp(values - top).sum())
        return _near(result, self._sum_error + abs(result) * (U + 2.0**-50))

    def _moments(self, values: np.ndarray) -> tuple[Expected, Expected]:
        if not len(values):
            return _exactly(None), _exactly(None)
        if not np.isfinite(values).all():
            return _exactly(float(values[~np.isfinite(values)].sum())), _exactly(math.nan)
        # `statistics` sums exactly, in fractions. The scaling keeps its results within float64.
        scaled, dropped = np.ldexp(values, -self._top_exponent).tolist(), DROPPED_BY_MOMENTS
        mean, variance = statistics.mean(scaled), statistics.pvariance(scaled)
        return (
            _near(mean, dropped + 2 * math.ulp(mean), self._top_exponent),
            _near(variance, dropped * (2 * variance**0.5 + dropped) + 2 * math.ulp(variance), 2 * self._top_exponent),
        )


def _float_product(values: np.ndarray) -> Expected:
    ordinary = np.isfinite(values) & (values != 0)
    sign = float(np.where(ordinary, np.sign(values), values).prod())
    if not ordinary.all():
        return _exactly(sign)  # zero, infinite or NaN
    fractions, exponents = np.frexp(np.abs(values))
    whole, rest = divmod(float(np.log2(fractions).sum()), 1)
    return _near(sign * 2**rest, 2**rest * math.expm1(2 * len(values) * U), int(whole) + int(exponents.sum()))
