"""How many sinks each lane of a slice reaches: the twin of wgsl/count.wgsl."""

import numpy as np

from dyetrace.kernels.common import U32, U64, compiled, wide

from .words import ONE

PLANES = 33


def count(bits: U64, slot_weights: U32, counts: U32) -> None:
    _count(bits, slot_weights, counts, np.zeros((2 * PLANES + 1, bits.shape[1]), np.uint64))


@compiled
def _count(bits: U64, slot_weights: U32, counts: U32, planes: U64) -> None:
    """Add up, for each lane, the weights of the slots that have it, in bit-sliced carry-save counters.

    Plane k holds up to two rows of weight 2**k. A third makes a full adder, whose carry moves on to plane k + 1.
    """
    words = np.uint64(len(planes[0]))
    full = wide(0)
    for row in range(1, len(slot_weights)):
        weight, lowest = wide(slot_weights[row]), wide(0)
        while weight:
            if weight & 1:
                for word in range(words):
                    planes[2 * PLANES, word] = bits[row, word]
                plane = lowest
                while full >> plane & 1:
                    for word in range(words):
                        a, b, c = planes[2 * plane, word], planes[2 * plane + 1, word], planes[2 * PLANES, word]
                        planes[2 * plane, word], planes[2 * PLANES, word] = a ^ b ^ c, a & b | c & (a ^ b)
                    full ^= 1 << plane
                    plane += 1
                    if plane == PLANES - 1:  # a count is below 2**32, so this carry is zero
                        break
                else:
                    for word in range(words):
                        planes[2 * plane + 1, word] = planes[2 * PLANES, word]
                    full |= 1 << plane
            weight, lowest = weight >> 1, lowest + 1
    for half in range(2 * PLANES - 2):
        if half & 1 and not full >> (half >> 1) & 1:
            continue
        for lane in range(len(counts)):
            counts[lane] += (planes[half, lane >> 6] >> np.uint64(lane & 63) & ONE) << np.uint64(half >> 1)
