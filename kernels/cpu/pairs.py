"""The lists of sinks that the lanes of a slice reach: the twin of wgsl/pairs.wgsl."""

import numpy as np

from dyetrace.kernels.common import I64, U32, U64, compiled

from .words import ONE, lowest_bit


@compiled
def pairs(bits: U64, sinks: U32, sink_slots: U32, first: int, cursor: I64, reached: U32) -> None:
    """Append each sink to the lists of the lanes that reach it. The list of lane `first + i` starts at cursor[i]."""
    last = first + len(cursor)
    for word in range(first >> 6, (last + 63) >> 6):
        mask = ~np.uint64(0) << np.uint64(max(first - 64 * word, 0))
        mask &= ~np.uint64(0) >> np.uint64(max(64 * word + 64 - last, 0))
        for index in range(len(sinks)):
            rest = bits[sink_slots[index], word] & mask
            while rest:
                lane = 64 * word - first + lowest_bit(rest)
                reached[cursor[lane]] = sinks[index]
                cursor[lane] += 1
                rest &= rest - ONE
