"""The fold of fold.py on the CPU, twin of wgsl/fold.wgsl.

With each base-32 digit of a sink's position bit-reversed, the fixed tree is a plain binary tree. Groups of 32 sinks
are visited in that order. A source's *pattern* is the sinks of the group that it reaches, and each nibble of a pattern
looks up its subtree's result (the method of the Four Russians).

Above the groups, each word of 32 sources keeps a stack of finished subtrees, and joins two once the next group lies
beyond their common ancestor. A group that none of the 32 reaches is never pushed, and costs them nothing.

In real programs, the sources of a word that reach a group at all nearly always reach the same sinks of it. So a
stack entry holds one result, in lane 0, and the mask of the lanes that share it. Mask 0 means a result in each lane.
"""

import numpy as np

from dyetrace.kernels.common import GROUP, I64, IDENTITY, U32, U64, Fold, compiled, reached_runs

from .operators import combine

DIGITS = 5  # of a group's number, for 2**30 sinks
STACK_DEPTH = 5 * DIGITS + 2
PAST_THE_END = np.int64(1 << 62)
REVERSED = np.array([int(f"{digit:05b}"[::-1], 2) for digit in range(GROUP)])
# For each nibble, its part left of its leaves' common ancestor; 0 for a single leaf.
LEFT_SUBTREE = np.array([0, 0, 0, 1, 0, 1, 2, 3, 0, 1, 2, 3, 4, 1, 2, 3])

ALL_LANES = np.uint32(0xFFFFFFFF)
ANY, EVERY, PATTERN = range(3)  # by word: the OR of a group's rows, the AND of those not zero, and which those are
PLACE, MASK = range(2)  # of a stack entry


def fold(bits: U64, sink_rows: U32, fold: Fold) -> U64:
    """Row sink_rows[i] of `bits` has a bit for each source that reaches sink i. The result is [sources, columns]."""
    words, columns = 2 * bits.shape[1], len(fold.values)
    groups = reached_runs(sink_rows, GROUP)
    places = np.sum([REVERSED[groups >> 5 * digit & 31] << 5 * digit for digit in range(DIGITS)], axis=0)
    order = np.argsort(places)
    identity = np.uint64(IDENTITY[fold.code])
    results = np.empty((words, STACK_DEPTH, columns, 32), np.uint64)
    results[:, 0] = identity
    _fold_groups(
        (fold.code, identity),
        (np.ascontiguousarray(bits).view(np.uint32), sink_rows, fold.values, groups[order], places[order]),
        (np.empty((2, GROUP), np.int64), np.empty((3, words), np.uint32), np.full((columns, 8, 16), identity)),
        (results, np.zeros((words, STACK_DEPTH, 2), np.int64), np.zeros(words, np.int64)),
    )
    return results[:, 0].transpose(0, 2, 1).reshape(words * 32, columns)


@compiled
def _fold_groups(
    operator: tuple[int, np.uint64],
    inputs: tuple[U32, U32, U64, I64, I64],
    scratch: tuple[I64, U32, U64],
    stacks: tuple[U64, I64, I64],
) -> None:
    (code, identity), (bits, sink_rows, values, groups, places) = operator, inputs
    (tile, survey, tables), (results, entries, heights) = scratch, stacks
    rows, patterns = tile[0], tile[1]
    for visit in range(len(groups)):
        _survey(bits, sink_rows, groups[visit] * GROUP, rows, survey)
        _fill_tables(code, values, groups[visit] * GROUP, tables)
        for word in range(len(heights)):
            if not survey[ANY, word]:
                continue
            top = _join(code, identity, results, entries, word, heights[word], places[visit])
            is_shared = survey[ANY, word] == survey[EVERY, word]
            if is_shared:
                patterns[0] = survey[PATTERN, word]
            else:
                _transpose(bits, rows, word, patterns)
            _look_up(code, tables, patterns, 1 if is_shared else 32, results, word, top)
            entries[word, top, PLACE], entries[word, top, MASK] = places[visit], survey[ANY, word] * is_shared
            heights[word] = top + 1
    for word in range(len(heights)):
        _join(code, identity, results, entries, word, heights[word], PAST_THE_END)
        _spread(identity, results, entries, word, np.int64(0))


@compiled
def _survey(bits: U32, sink_rows: U32, first: int, rows: I64, survey: U32) -> None:
    """Lists the group's rows in the tree's order, and sums them up in one vectorised pass."""
    for word in range(survey.shape[1]):
        survey[ANY, word], survey[EVERY, word], survey[PATTERN, word] = 0, ALL_LANES, 0
    some, every, pattern = survey[ANY], survey[EVERY], survey[PATTERN]
    for leaf in range(GROUP):
        sink = first + REVERSED[leaf]
        rows[leaf] = sink_rows[sink] if sink < len(sink_rows) else 0
        row, leaf_bit = bits[rows[leaf]], np.uint32(1 << leaf)
        for word in range(len(row) if rows[leaf] else 0):
            lanes = row[word]
            some[word] |= lanes
            every[word] &= lanes if lanes else ALL_LANES
            pattern[word] |= leaf_bit if lanes else np.uint32(0)


@compiled
def _transpose(bits: U32, rows: I64, word: int, patterns: I64) -> None:
    """The pattern of each source of a word: a 32 x 32 bit matrix is transposed by swapping ever smaller corners."""
    for leaf in range(GROUP):
        patterns[leaf] = bits[rows[leaf], word]
    span, mask = 16, 0xFFFF
    while span:
        for pair in range(GROUP // 2):
            upper = pair + (pair & -span)
            swapped = (patterns[upper] >> span ^ patterns[upper + span]) & mask
            patterns[upper] ^= swapped << span
            patterns[upper + span] ^= swapped
        span >>= 1
        mask ^= mask << span


@compiled
def _fill_tables(code: int, values: U64, first: int, tables: U64) -> None:
    """Entry 0 stays the identity. Places past the last sink repeat it, and no pattern has them."""
    for column in range(len(values)):
        for leaf in range(GROUP):
            sink = min(first + REVERSED[leaf], values.shape[1] - 1)
            tables[column, leaf >> 2, 1 << (leaf & 3)] = values[column, sink]
        for nibble in range(16):
            left = LEFT_SUBTREE[nibble]
            for at in range(8 if left else 0):
                tables[column, at, nibble] = combine(code, tables[column, at, left], tables[column, at, nibble ^ left])


@compiled
def _look_up(code: int, tables: U64, patterns: I64, lanes: int, results: U64, word: int, top: int) -> None:
    for column in range(len(tables)):
        for lane in range(lanes):
            pattern = patterns[lane]
            if not lane or pattern != patterns[lane - 1]:
                left = combine(code, _byte(code, tables, column, pattern, 0), _byte(code, tables, column, pattern, 2))
                right = combine(code, _byte(code, tables, column, pattern, 4), _byte(code, tables, column, pattern, 6))
                result = combine(code, left, right)
            results[word, top, column, lane] = result


@compiled
def _byte(code: int, tables: U64, column: int, pattern: int, at: int) -> np.uint64:
    return combine(code, tables[column, at, pattern >> 4 * at & 15], tables[column, at + 1, pattern >> 4 * at + 4 & 15])


@compiled
def _join(code: int, identity: np.uint64, results: U64, entries: I64, word: int, height: int, coming: np.int64) -> int:
    """Joins the subtrees that the coming place cannot enter, and returns the stack's new height."""
    while height > 1:
        left, right = height - 2, height - 1
        if entries[word, left, PLACE] ^ entries[word, right, PLACE] > entries[word, right, PLACE] ^ coming:
            break
        if entries[word, left, MASK] != entries[word, right, MASK]:
            _spread(identity, results, entries, word, left)
            _spread(identity, results, entries, word, right)
        for column in range(results.shape[2]):
            for lane in range(1 if entries[word, left, MASK] else 32):
                joined = combine(code, results[word, left, column, lane], results[word, right, column, lane])
                results[word, left, column, lane] = joined
        height -= 1
    return height


@compiled
def _spread(identity: np.uint64, results: U64, entries: I64, word: int, entry: int | np.int64) -> None:
    """Gives each lane of a stack entry a result of its own."""
    mask, entries[word, entry, MASK] = entries[word, entry, MASK], 0
    for column in range(results.shape[2] if mask else 0):
        shared = results[word, entry, column, 0]
        for lane in range(32):
            results[word, entry, column, lane] = shared if mask >> lane & 1 else identity
