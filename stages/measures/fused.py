"""Fused multiply-add, which rounds only once. NumPy lacks it."""

import numpy as np
from numba import float64
from numba.extending import intrinsic

from dyetrace.kernels.common import allocating


@intrinsic
def _llvm_fma(context: object, a: float, b: float, c: float) -> tuple[object, object]:
    return float64(float64, float64, float64), lambda _context, builder, _signature, values: builder.fma(*values)


@allocating
def fma(a: np.ndarray, b: np.ndarray, c: np.ndarray) -> np.ndarray:
    result = np.empty_like(a)
    for i in range(len(a)):
        result[i] = _llvm_fma(a[i], b[i], c[i])  # type: ignore[call-arg]  # Numba passes the context
    return result
