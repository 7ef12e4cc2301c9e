"""Names for array types, and sparse scratch space."""

import mmap

import numpy as np
from numpy.typing import NDArray

U8 = NDArray[np.uint8]
U16 = NDArray[np.uint16]
U32 = NDArray[np.uint32]
U64 = NDArray[np.uint64]
I64 = NDArray[np.int64]


def untouched_zeros(count: int) -> U32:
    """Room for a worst case: only the pages that are written cost time or memory.

    `np.zeros` does not promise that. It clears recycled memory in full, and takes fresh memory in huge pages.
    """
    try:
        return np.frombuffer(mmap.mmap(-1, max(4 * count, 1), flags=mmap.MAP_PRIVATE), np.uint32, count)
    except OSError as error:
        raise MemoryError(f"cannot reserve {4 * count:,} bytes") from error
