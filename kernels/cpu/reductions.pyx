"""What is read from the distinct rows of a slice: the twins of count.wgsl, hits.wgsl and pairs.wgsl."""

from dyetrace.kernels.common.numbers cimport i64, lowest_bit, popcount, u32, u64
from dyetrace.kernels.common.vectorised cimport vectorised

import numpy as np


cdef enum:
    PLANES = 64  # the bits of a sum


def count(const u64[:, ::1] bits, const u64[::1] slot_weights):
    """By lane: the sum of the weights of the slots that have it, which wraps round."""
    cdef u64[:, ::1] sums = np.zeros((PLANES, bits.shape[1]), np.uint64)
    cdef u64[:, ::1] waiting = np.empty((PLANES, bits.shape[1]), np.uint64)
    cdef u64[::1] counts = np.zeros(64 * bits.shape[1], np.uint64)
    with nogil:
        _count(bits, slot_weights, counts, sums, waiting)
    return np.asarray(counts)


cdef vectorised _count(
    const u64[:, ::1] bits, const u64[::1] slot_weights, u64[::1] counts, u64[:, ::1] sums, u64[:, ::1] waiting
) noexcept nogil:
    """Bit-sliced carry-save counters (Harley and Seal; see Muła, Kurz and Lemire, 2018).

    Plane k has two rows of weight 2**k: its sum, and perhaps one that waits. A third makes a full adder with them,
    whose carry moves on to plane k + 1.
    """
    cdef size_t row, word, plane, words = bits.shape[1]
    cdef u64 a, b, c, weight, is_waiting = 0  # a bit for each plane
    cdef const u64 *added
    for row in range(1, <size_t>len(slot_weights)):
        weight = slot_weights[row]
        while weight:
            plane, added = lowest_bit(weight), &bits[row, 0]
            weight &= weight - 1
            while plane < PLANES and is_waiting >> plane & 1:
                for word in range(words):
                    a, b, c = sums[plane, word], waiting[plane, word], added[word]
                    sums[plane, word], waiting[plane, word] = a ^ b ^ c, a & b | c & (a ^ b)
                added = &waiting[plane, 0]
                is_waiting ^= <u64>1 << plane
                plane += 1
            if plane < PLANES:
                for word in range(words):
                    waiting[plane, word] = added[word]
                is_waiting |= <u64>1 << plane
    for plane in range(PLANES):
        for word in range(words):
            _add_to_lanes(&counts[64 * word], sums[plane, word], plane)
            if is_waiting >> plane & 1:
                _add_to_lanes(&counts[64 * word], waiting[plane, word], plane)


cdef inline void _add_to_lanes(u64 *counts, u64 lanes, size_t plane) noexcept nogil:
    cdef u64 lane
    if lanes:
        for lane in range(64):
            counts[lane] += (lanes >> lane & 1) << plane


def slot_sums(const u32[::1] slot, const u64[::1] by_row, size_t slots):
    """Most rows have the slot of the row before, so a sum is saved up until the slot changes."""
    cdef u64[::1] sums = np.zeros(slots, np.uint64)
    cdef u64 total = 0
    cdef u32 held = 0
    cdef i64 row
    with nogil:
        for row in range(len(slot)):
            if slot[row] != held and slot[row]:
                sums[held] += total
                held, total = slot[row], 0
            total += by_row[row] & -<u64>(slot[row] != 0)
        sums[held] += total
    return np.asarray(sums)


def highest(const u64[:, ::1] bits, const u32[::1] slot, const u32[::1] ranks):
    """By lane: the highest rank of the rows that it reaches. Slots are taken by rank, for the lanes still open."""
    cdef u32[::1] best = np.zeros(len(bits), np.uint32)
    cdef i64 row
    with nogil:
        for row in range(len(slot)):
            if ranks[row] > best[slot[row]]:
                best[slot[row]] = ranks[row]
    cdef const u64[::1] order = np.sort(np.asarray(best, np.uint64) << 32 | np.arange(len(bits), dtype=np.uint64))
    cdef u64[::1] found = np.zeros(64 * bits.shape[1], np.uint64), is_open = ~np.zeros(bits.shape[1], np.uint64)
    with nogil:
        _highest(bits, order, is_open, found)
    return np.asarray(found)


cdef vectorised _highest(const u64[:, ::1] bits, const u64[::1] order, u64[::1] is_open, u64[::1] found) noexcept nogil:
    """`order` has a rank in each high half, and its slot in the low one."""
    cdef i64 at, word
    cdef u64 lanes
    cdef const u64 *row
    for at in reversed(range(len(order))):
        row, lanes = &bits[<u32>order[at], 0], 0
        for word in range(len(is_open)):
            lanes |= row[word] & is_open[word]
        for word in range(len(is_open) if lanes else 0):
            lanes = row[word] & is_open[word]
            is_open[word] ^= lanes
            while lanes:
                found[64 * word + lowest_bit(lanes)] = order[at] >> 32
                lanes &= lanes - 1


def hits(const u64[:, ::1] bits, u32[::1] lanes_in):
    """Writes the number of lanes in each slot."""
    with nogil:
        _hits(bits, lanes_in)


cdef vectorised _hits(const u64[:, ::1] bits, u32[::1] lanes_in) noexcept nogil:
    cdef i64 row, word
    cdef u32 total
    for row in range(len(lanes_in)):
        total = 0
        for word in range(bits.shape[1]):
            total += popcount(bits[row, word])
        lanes_in[row] = total


def pairs(
    const u64[:, ::1] bits,
    const u32[::1] sinks,
    const u32[::1] sink_slots,
    i64 first,
    i64[::1] cursor,
    u32[::1] reached,
):
    """Appends each sink to the lists of the lanes that reach it. The list of lane `first + i` starts at cursor[i]."""
    cdef i64 word, index, lane, last = first + len(cursor)
    cdef u64 mask, rest
    with nogil:
        for word in range(first // 64, (last + 63) // 64):
            mask = ~<u64>0 << max(first - 64 * word, 0) & ~<u64>0 >> max(64 * word + 64 - last, 0)
            for index in range(len(sinks)):
                rest = bits[sink_slots[index], word] & mask
                while rest:
                    lane = 64 * word - first + lowest_bit(rest)
                    reached[cursor[lane]] = sinks[index]
                    cursor[lane] += 1
                    rest &= rest - 1
