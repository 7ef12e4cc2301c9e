"""Bit-parallel reachability over a plan, for one slice of its lanes: the twin of wgsl/step.wgsl.

A slice's state is `bits`, a matrix of 64-bit words whose row 0 is zero, and `slot`, the row of `bits` that holds each
row of the plan. Within a slice most rows are zero or equal to one of their inputs; those share its slot, and cost no
memory traffic.
"""

from dyetrace.kernels.common.numbers cimport SEED, u32, u64
from dyetrace.kernels.common.vectorised cimport vectorised


def step(plan, u32 first_lane, u64[:, ::1] bits, u32[::1] slot, u32[::1] slot_weights):
    """Runs a plan over the lanes from `first_lane` on. Returns the number of slots used."""
    cdef const u32[::1] ptr = plan.ptr, inputs = plan.inputs, weights = plan.weights
    cdef size_t used
    with nogil:
        _step(ptr, inputs, weights, first_lane, bits, slot, slot_weights, &used)
    return used


cdef vectorised _step(
    const u32[::1] ptr,
    const u32[::1] inputs,
    const u32[::1] weights,
    u32 first_lane,
    u64[:, ::1] bits,
    u32[::1] slot,
    u32[::1] slot_weights,
    size_t *used,
) noexcept nogil:
    cdef size_t row, index, word, words = bits.shape[1]
    cdef size_t free = 1  # the first slot that no row has
    cdef size_t held  # the slot with the OR of the row's inputs so far
    cdef size_t other
    cdef u32 given, lane
    cdef u64 only_held, only_other
    for word in range(words):
        bits[0, word] = 0
    slot[0] = slot_weights[0] = 0
    for row in range(1, <size_t>len(weights)):
        held = 0
        for index in range(ptr[row], ptr[row + 1]):
            given = inputs[index]
            if given >= SEED:
                lane = given - SEED - first_lane  # an earlier lane wraps round, and so is outside too
                if lane < 64 * words:
                    if held != free:
                        for word in range(words):
                            bits[free, word] = bits[held, word]
                    held = free
                    bits[free, lane // 64] |= <u64>1 << (lane % 64)
                continue
            other = slot[given]
            if other == 0 or other == held:
                continue
            if held == 0:
                held = other
            elif held == free:
                for word in range(words):
                    bits[free, word] |= bits[other, word]
            else:
                only_held = only_other = 0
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
            free += 1
        slot_weights[held] += weights[row]
    used[0] = free
