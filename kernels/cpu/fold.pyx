"""The fold of fold.py on the CPU, twin of wgsl/fold.wgsl.

With each base-32 digit of a sink's position bit-reversed, the fixed tree is a plain binary tree. Groups of 32 sinks
are visited in that order. A source's *pattern* is the sinks of the group that it reaches, and each nibble of a pattern
looks up its subtree's result (the method of the Four Russians).

Above the groups, each word of 32 sources keeps a stack of finished subtrees, and joins two once the next group lies
beyond their common ancestor. A group that none of the 32 reaches is never pushed, and costs them nothing.

In real programs, the sources of a word that reach a group at all nearly always reach the same sinks of it. So a
stack entry holds one result, in lane 0, and the mask of the lanes that share it. Mask 0 means a result in each lane.
"""
cimport cython

from dyetrace.kernels.common.containers cimport Vector
from dyetrace.kernels.common.numbers cimport i64, u8, u32, u64
from dyetrace.kernels.common.vectorised cimport vectorised
from dyetrace.kernels.cpu.operators cimport combine

import numpy as np

from dyetrace.kernels.common import IDENTITY, reached_runs


cdef enum:
    GROUP = 32  # sinks, as in common/codes.py
    LANES = 32  # of a word
    DIGITS = 5  # of a group's number, for 2**30 sinks
    STACK_DEPTH = 5 * DIGITS + 2

cdef i64 PAST_THE_END = 2**62
cdef i64[GROUP] REVERSED = [int(f"{digit:05b}"[::-1], 2) for digit in range(GROUP)]
# For each nibble, its part left of its leaves' common ancestor; 0 for a single leaf.
cdef u8[16] LEFT_SUBTREE = [0, 0, 0, 1, 0, 1, 2, 3, 0, 1, 2, 3, 4, 1, 2, 3]


cdef struct Subtree:
    i64 place  # of its first group, in the tree's order
    u32 sharing  # the lanes whose result is in lane 0; or 0, if each lane has its own


cdef struct Stack:
    size_t height
    Subtree[STACK_DEPTH] subtrees


def fold(bits, sink_rows, fold):
    """Row sink_rows[i] of `bits` has a bit for each source that reaches sink i. The result is [sources, columns]."""
    groups, digits = reached_runs(sink_rows, GROUP), np.array(REVERSED, np.int64)
    places = sum([digits[groups >> 5 * digit & 31] << 5 * digit for digit in range(DIGITS)])
    order = np.argsort(places)
    cdef _Folder folder = _Folder(np.ascontiguousarray(bits).view(np.uint32), sink_rows, fold)
    folder.run(groups[order], places[order])
    return np.asarray(folder.results)[:, 0].transpose(0, 2, 1).reshape(-1, len(fold.values))


def combine_into(int code, const u64[::1] left, u64[::1] right):
    for index in range(len(right)):
        right[index] = combine(code, left[index], right[index])


@cython.final
cdef class _Folder:
    cdef int code
    cdef u64 identity
    cdef const u32[:, ::1] bits
    cdef const u32[::1] sink_rows
    cdef const u32[:, ::1] values  # by column; a sink has `value_words` of them
    cdef i64 value_words
    cdef Vector[Stack] stacks  # by word
    cdef u64[:, :, :, ::1] results  # by word, place in its stack, column and lane
    # Of the group in hand:
    cdef u32[GROUP] rows  # by leaf
    cdef u64[:, :, ::1] tables  # by column, which nibble of a pattern, and that nibble's bits

    def __init__(self, bits, sink_rows, fold):
        self.code, self.identity = fold.code, IDENTITY[fold.code]
        self.bits, self.sink_rows = bits, np.ascontiguousarray(sink_rows)
        self.values = np.ascontiguousarray(fold.values).view(np.uint32)
        self.value_words = fold.values.itemsize // 4
        self.stacks.resize(bits.shape[1])
        results = np.empty((bits.shape[1], STACK_DEPTH, len(fold.values), LANES), np.uint64)
        results[:, 0] = self.identity
        self.results, self.tables = results, np.full((len(fold.values), 8, 16), self.identity, np.uint64)

    cdef run(self, const i64[::1] groups, const i64[::1] places):
        cdef size_t word, words = self.stacks.size()
        cdef u32[::1] some = np.empty(words, np.uint32), every = some.copy(), pattern = some.copy()
        cdef u32[LANES] patterns
        cdef i64 visit
        with nogil:
            for visit in range(len(groups)):
                self.take_group(groups[visit] * GROUP)
                _survey(self.bits, self.rows, some, every, pattern)
                for word in range(words):
                    if not some[word]:
                        continue
                    self.join(word, places[visit])
                    if some[word] == every[word]:
                        self.push(word, Subtree(places[visit], some[word]), &pattern[word])
                    else:
                        _transpose(self.bits, self.rows, word, patterns)
                        self.push(word, Subtree(places[visit], 0), patterns)
            for word in range(words):
                self.join(word, PAST_THE_END)
                self.spread(word, 0)

    cdef void take_group(self, i64 first) noexcept nogil:
        """Entry 0 of a table stays the identity. Leaves past the last sink repeat it, and no pattern has them."""
        cdef i64 column, leaf, sink, which, nibble, left, last = len(self.sink_rows) - 1
        cdef u64 *table
        for leaf in range(GROUP):
            sink = first + REVERSED[leaf]
            self.rows[leaf] = self.sink_rows[sink] if sink <= last else 0
            for column in range(len(self.values)):
                self.tables[column, leaf // 4, 1 << (leaf % 4)] = self.value(column, min(sink, last))
        for column in range(len(self.values)):
            for nibble in range(16):
                left = LEFT_SUBTREE[nibble]
                for which in range(8 if left else 0):
                    table = &self.tables[column, which, 0]
                    table[nibble] = combine(self.code, table[left], table[nibble ^ left])

    cdef inline u64 value(self, i64 column, i64 sink) noexcept nogil:
        cdef const u32 *words = &self.values[column, sink * self.value_words]
        return words[0] | <u64>words[1] << 32 if self.value_words == 2 else words[0]

    cdef inline void push(self, size_t word, Subtree subtree, const u32 *patterns) noexcept nogil:
        cdef Stack *stack = &self.stacks[word]
        cdef i64 column, lane
        cdef u64 *results
        for column in range(len(self.values)):
            results = &self.results[word, stack.height, column, 0]
            results[0] = _look_up(self.code, &self.tables[column, 0, 0], patterns[0])
            for lane in range(1, 1 if subtree.sharing else LANES):
                if patterns[lane] == patterns[lane - 1]:
                    results[lane] = results[lane - 1]
                else:
                    results[lane] = _look_up(self.code, &self.tables[column, 0, 0], patterns[lane])
        stack.subtrees[stack.height] = subtree
        stack.height += 1

    cdef inline void join(self, size_t word, i64 coming) noexcept nogil:
        """Joins the subtrees that the coming place cannot enter."""
        cdef Stack *stack = &self.stacks[word]
        cdef size_t left, right
        cdef i64 column
        cdef u64 *results
        while stack.height > 1:
            left, right = stack.height - 2, stack.height - 1
            if stack.subtrees[left].place ^ stack.subtrees[right].place > stack.subtrees[right].place ^ coming:
                break
            if stack.subtrees[left].sharing != stack.subtrees[right].sharing:
                self.spread(word, left)
                self.spread(word, right)
            for column in range(len(self.values)):
                results = &self.results[word, left, column, 0]
                if stack.subtrees[left].sharing:
                    results[0] = combine(self.code, results[0], self.results[word, right, column, 0])
                else:
                    _combine_lanes(self.code, results, &self.results[word, right, column, 0])
            stack.height -= 1

    cdef inline void spread(self, size_t word, size_t entry) noexcept nogil:
        """Gives each lane of a subtree a result of its own."""
        cdef Subtree *subtree = &self.stacks[word].subtrees[entry]
        cdef i64 column
        for column in range(len(self.values) if subtree.sharing else 0):
            _spread_lanes(&self.results[word, entry, column, 0], subtree.sharing, self.identity)
        subtree.sharing = 0


cdef vectorised _survey(
    const u32[:, ::1] bits, const u32 *rows, u32[::1] some, u32[::1] every, u32[::1] pattern
) noexcept nogil:
    """By word: the OR of a group's rows, the AND of those that are not zero, and which leaves those are."""
    cdef i64 word
    cdef u32 leaf, row, lanes, is_zero
    for word in range(len(some)):
        some[word], every[word], pattern[word] = 0, ~<u32>0, 0
    for leaf in range(GROUP):
        row = rows[leaf]
        for word in range(len(some) if row else 0):
            lanes = bits[row, word]
            is_zero = -<u32>(lanes == 0)
            some[word] |= lanes
            every[word] &= lanes | is_zero
            pattern[word] |= <u32>1 << leaf & ~is_zero


cdef vectorised _transpose(const u32[:, ::1] bits, const u32 *rows, size_t word, u32 *patterns) noexcept nogil:
    """The pattern of each source of a word: a 32 x 32 bit matrix is transposed by swapping ever smaller corners."""
    cdef u32 leaf, pair, upper, swapped, span = 16, mask = 0xFFFF
    for leaf in range(GROUP):
        patterns[leaf] = bits[rows[leaf], word]
    while span:
        for pair in range(GROUP // 2):
            upper = pair + (pair & -span)
            swapped = (patterns[upper] >> span ^ patterns[upper + span]) & mask
            patterns[upper] ^= swapped << span
            patterns[upper + span] ^= swapped
        span >>= 1
        mask ^= mask << span


cdef vectorised _combine_lanes(int code, u64 *left, const u64 *right) noexcept nogil:
    cdef size_t lane
    for lane in range(LANES):
        left[lane] = combine(code, left[lane], right[lane])


cdef vectorised _spread_lanes(u64 *results, u64 sharing, u64 identity) noexcept nogil:
    cdef u64 lane, shared = results[0]
    for lane in range(LANES):
        results[lane] = shared if sharing >> lane & 1 else identity


cdef inline u64 _look_up(int code, const u64 *tables, u32 pattern) noexcept nogil:
    """The result of a pattern, from those of its eight nibbles."""
    cdef u64[4] bytes_
    cdef size_t at
    for at in range(4):
        bytes_[at] = combine(
            code, tables[32 * at + (pattern >> 8 * at & 15)], tables[32 * at + 16 + (pattern >> 8 * at + 4 & 15)]
        )
    return combine(code, combine(code, bytes_[0], bytes_[1]), combine(code, bytes_[2], bytes_[3]))
