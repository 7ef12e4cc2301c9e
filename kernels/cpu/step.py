"""The CPU twins of step.wgsl, count.wgsl, hits.wgsl and pairs.wgsl. Each works on one slice of the lanes.

A slice's state is `bits`, a matrix of 64-bit words whose row 0 is zero, and `slot`, the row of `bits` that holds each
row of the plan. Within a slice most rows are zero or equal to one of their inputs; those share its slot, and cost no
memory traffic. The loops over words are left to LLVM to vectorise.
"""

import numpy as np

from .arrays import I64, U32, U64, compiled, subroutine, wide
from .codes import SEED

ONE = np.uint64(1)
PLANES = 33


@compiled
def step(ptr: U32, inputs: U32, weights: U32, first_lane: int, bits: U64, slot: U32, slot_weights: U32) -> int:
    """Run a plan over the lanes from `first_lane` on. Returns the number of slots used."""
    words = np.uint64(bits.shape[1])
    for word in range(words):
        bits[0, word] = 0
    slot[0], free = 0, ONE
    for row in range(1, len(ptr) - 1):
        held = np.uint64(0)
        for index in range(ptr[row], ptr[row + 1]):
            given = inputs[index]
            if given >= SEED:
                lane = np.uint64(wide(given) - SEED - first_lane)
                if lane < words << np.uint64(6):
                    if held != free:
                        for word in range(words):
                            bits[free, word] = bits[held, word]
                    held = free
                    bits[free, lane >> np.uint64(6)] |= ONE << (lane & np.uint64(63))
                continue
            other = np.uint64(slot[given])
            if other == 0 or other == held:
                continue
            if held == 0:
                held = other
            elif held == free:
                for word in range(words):
                    bits[free, word] |= bits[other, word]
            else:
                only_held = only_other = np.uint64(0)
                for word in range(words):
                    only_held |= bits[held, word] & ~bits[other, word]
                    only_other |= bits[other, word] & ~bits[held, word]
                if only_held and only_other:
                    for word in range(words):
                        bits[free, word] = bits[held, word] | bits[other, word]
                    held = free
                elif only_other:
                    held = other
        slot[row] = held
        if held == free:
            slot_weights[free] = 0
            free += ONE
        slot_weights[held] += weights[row]
    return wide(free)


@compiled
def count(bits: U64, slot_weights: U32, counts: U32) -> None:
    """Add up, for each lane, the weights of the slots that have it, in bit-sliced carry-save counters.

    Plane k holds up to two rows of weight 2**k. A third makes a full adder, whose carry moves on to plane k + 1.
    """
    words = np.uint64(bits.shape[1])
    planes = np.zeros((2 * PLANES + 1, bits.shape[1]), np.uint64)
    full = 0
    for row in range(1, len(slot_weights)):
        weight, lowest = wide(slot_weights[row]), 0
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


@subroutine
def _popcount(word: np.uint64) -> np.uint64:
    """LLVM knows this idiom, and emits one instruction."""
    word -= word >> ONE & np.uint64(0x5555555555555555)
    word = (word & np.uint64(0x3333333333333333)) + (word >> np.uint64(2) & np.uint64(0x3333333333333333))
    word = (word + (word >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return word * np.uint64(0x0101010101010101) >> np.uint64(56)


@compiled
def hits(bits: U64, lanes_in: U32) -> None:
    """The number of lanes in each slot."""
    for row in range(len(lanes_in)):
        total = np.uint64(0)
        for word in range(bits.shape[1]):
            total += _popcount(bits[row, word])
        lanes_in[row] = total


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
                lane = 64 * word - first + wide(_popcount(~rest & (rest - ONE)))
                reached[cursor[lane]] = sinks[index]
                cursor[lane] += 1
                rest &= rest - ONE
