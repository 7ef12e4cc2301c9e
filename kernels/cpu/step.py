"""Bit-parallel reachability over a plan, for one slice of its lanes: the twin of wgsl/step.wgsl.

A slice's state is `bits`, a matrix of 64-bit words whose row 0 is zero, and `slot`, the row of `bits` that holds each
row of the plan. Within a slice most rows are zero or equal to one of their inputs; those share its slot, and cost no
memory traffic. The loops over words are left to LLVM to vectorise.
"""

import numpy as np

from dyetrace.kernels.common import SEED, U32, U64, compiled, wide

from .words import ONE


@compiled
def step(ptr: U32, inputs: U32, weights: U32, first_lane: int, bits: U64, slot: U32, slot_weights: U32) -> int:
    """Run a plan over the lanes from `first_lane` on. Returns the number of slots used."""
    words = np.uint64(len(bits[0]))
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
