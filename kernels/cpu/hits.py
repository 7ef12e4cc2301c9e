"""How many lanes of a slice reach each row: the twin of wgsl/hits.wgsl."""

import numpy as np

from dyetrace.kernels.common import U32, U64, compiled

from .words import popcount


@compiled
def hits(bits: U64, lanes_in: U32) -> None:
    """The number of lanes in each slot."""
    for row in range(len(lanes_in)):
        total = np.uint64(0)
        for word in range(bits.shape[1]):
            total += popcount(bits[row, word])
        lanes_in[row] = total
