"""Names for array types, sparse scratch space, and the one way that loops are compiled."""

import mmap
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

U8 = NDArray[np.uint8]
U16 = NDArray[np.uint16]
U32 = NDArray[np.uint32]
U64 = NDArray[np.uint64]
I64 = NDArray[np.int64]

# Widens a value in compiled code, where `int` would keep its type, and mixing signed with unsigned gives a float.
wide = cast(Callable[[object], int], np.int64)

Function = TypeVar("Function", bound=Callable[..., object])


def untouched_zeros(count: int) -> U32:
    """Room for a worst case: only the pages that are written cost time or memory.

    `np.zeros` does not promise that. It clears recycled memory in full, and takes fresh memory in huge pages.
    """
    try:
        return np.frombuffer(mmap.mmap(-1, max(4 * count, 1), flags=mmap.MAP_PRIVATE), np.uint32, count)
    except OSError as error:
        raise MemoryError(f"cannot reserve {4 * count:,} bytes") from error


def compiled(function: Function) -> Function:
    """Compile with Numba, cached on disk. The code releases the GIL, so a thread pool runs it on every core.

    It cannot make an array, return one, or raise. That spares it reference counts and Numba's rewriting passes, which
    are a fifth of the time to compile.
    """
    return _jit(function, cache=True, nogil=True, _nrt=False, no_rewrites=True)


def allocating(function: Function) -> Function:
    """Like `compiled`, for what makes an array, returns one, or makes an exception."""
    return _jit(function, cache=True, nogil=True, _nrt=True)


def subroutine(function: Function) -> Function:
    """Like `compiled`, for what only compiled code may call. Without a Python entry point it compiles much sooner.

    It is compiled again for each set of argument types, and a variable that starts as `0` and not `wide(0)` adds one.
    """
    return _jit(function, no_cpython_wrapper=True, _nrt=False, no_rewrites=True)


def _jit(function: Function, **flags: bool) -> Function:
    import numba

    options: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True, **flags}
    return cast(Function, numba.njit(**options)(function))
