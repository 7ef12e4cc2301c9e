"""The fold of fold.py on the CPU, twin of wgsl/fold.wgsl.

With each base-32 digit of a sink's position bit-reversed, the fixed tree is a plain binary tree. Groups of 32 sinks
are visited in that order. A group's rows are transposed, which gives each source a 32-bit pattern of the sinks that
it reaches, and each byte of a pattern looks up its subtree's result (the method of the Four Russians).

Above the groups, each word of 32 sources keeps a stack of finished subtrees, and joins two once the next group lies
beyond their common ancestor. A group that none of the 32 reaches is never pushed, and costs them nothing.
"""

import numpy as np

from .arrays import I64, U32, U64, compiled
from .codes import GROUP
from .fold import IDENTITY, Fold, reached_runs
from .operators import combine

DIGITS = 5  # of a group's number, for 2**30 sinks
STACK_DEPTH = 5 * DIGITS + 2
PAST_THE_END = 1 << 62
REVERSED = np.array([int(f"{digit:05b}"[::-1], 2) for digit in range(GROUP)])


def _left_subtree(pattern: int) -> int:
    """The part of a byte that lies left of its leaves' common ancestor; 0 for a single leaf."""
    sides = [pattern & side for side in (0x0F, 0x33, 0x55)]
    return next((part for part in sides if part not in (0, pattern)), 0)


LEFT_SUBTREE = np.array([_left_subtree(pattern) for pattern in range(256)])


def fold(bits: U64, sink_rows: U32, fold: Fold) -> U64:
    """Row sink_rows[i] of `bits` has a bit for each source that reaches sink i. The result is [sources, columns]."""
    words, columns = 2 * bits.shape[1], len(fold.values)
    groups = reached_runs(sink_rows, GROUP)
    places = sum(REVERSED[groups >> 5 * digit & 31] << 5 * digit for digit in range(DIGITS))
    order = np.argsort(places)
    identity = np.uint64(IDENTITY[fold.code])
    stacks = np.empty((words, STACK_DEPTH, columns, 32), np.uint64)
    stacks[:, 0] = identity
    _fold_groups(
        fold.code,
        (np.ascontiguousarray(bits).view(np.uint32), sink_rows, fold.values),
        (groups[order], np.take(places, order)),
        (np.empty((GROUP, words), np.uint32), np.full((columns, 4, 256), identity), np.empty(words, np.uint32)),
        (stacks, np.empty((words, STACK_DEPTH), np.int64), np.zeros(words, np.int64)),
    )
    return stacks[:, 0].transpose(0, 2, 1).reshape(words * 32, columns)


@compiled
def _fold_groups(
    code: int,
    inputs: tuple[U32, U32, U64],
    visits: tuple[I64, I64],
    scratch: tuple[U32, U64, U32],
    state: tuple[U64, I64, I64],
) -> None:
    bits, sink_rows, values = inputs
    groups, places = visits
    tile, tables, reaching = scratch
    stacks, stacked_places, heights = state
    for visit in range(len(groups)):
        if not _load_patterns(bits, sink_rows, groups[visit] * GROUP, tile, reaching):
            continue
        _fill_tables(code, values, groups[visit] * GROUP, tables)
        for word in range(len(heights)):
            if reaching[word]:
                top = _join(code, stacks, stacked_places, word, heights[word], places[visit])
                _look_up(code, tables, tile, word, stacks, top)
                stacked_places[word, top], heights[word] = places[visit], top + 1
    for word in range(len(heights)):
        _join(code, stacks, stacked_places, word, heights[word], np.int64(PAST_THE_END))


@compiled
def _load_patterns(bits: U32, sink_rows: U32, first: int, tile: U32, reaching: U32) -> bool:
    """Leaves in tile[b, w] the pattern of source 32 * w + b. False if all are empty."""
    words, anything = len(reaching), 0
    for word in range(words):
        reaching[word] = 0
    for leaf in range(GROUP):
        sink = first + REVERSED[leaf]
        row = sink_rows[sink] if sink < len(sink_rows) else np.uint32(0)
        for word in range(words):
            tile[leaf, word] = bits[row, word]
            reaching[word] |= bits[row, word]
            anything |= bits[row, word]
    if anything:
        _transpose(tile)
    return anything != 0


@compiled
def _transpose(tile: U32) -> None:
    """Each column is a 32 x 32 bit matrix (Warren, Hacker's Delight, 7-3). The inner loop is vectorised."""
    span, mask = 16, 0xFFFF
    while span:
        for row in range(GROUP):
            if not row & span:
                upper, lower = tile[row], tile[row + span]
                for word in range(len(upper)):
                    swapped = (upper[word] >> span ^ lower[word]) & mask
                    upper[word] ^= swapped << span
                    lower[word] ^= swapped
        span >>= 1
        mask ^= mask << span


@compiled
def _fill_tables(code: int, values: U64, first: int, tables: U64) -> None:
    """Entry 0 stays the identity. Places past the last sink repeat it, and no pattern has them."""
    for column in range(len(values)):
        for leaf in range(GROUP):
            sink = min(first + REVERSED[leaf], values.shape[1] - 1)
            tables[column, leaf >> 3, 1 << (leaf & 7)] = values[column, sink]
        for pattern in range(256):
            left = LEFT_SUBTREE[pattern]
            for byte in range(4 if left else 0):
                parts = tables[column, byte, left], tables[column, byte, pattern ^ left]
                tables[column, byte, pattern] = combine(code, parts[0], parts[1])


@compiled
def _look_up(code: int, tables: U64, tile: U32, word: int, stacks: U64, top: int) -> None:
    for column in range(len(tables)):
        previous, result = 0, tables[column, 0, 0]
        for lane in range(32):
            pattern = np.int64(tile[lane, word])
            if pattern != previous:  # neighbouring sources often reach the same sinks
                left = combine(code, tables[column, 0, pattern & 255], tables[column, 1, pattern >> 8 & 255])
                right = combine(code, tables[column, 2, pattern >> 16 & 255], tables[column, 3, pattern >> 24])
                previous, result = pattern, combine(code, left, right)
            stacks[word, top, column, lane] = result


@compiled
def _join(code: int, stacks: U64, places: I64, word: int, height: int, coming: int) -> int:
    """Joins the subtrees that the coming place cannot enter, and returns the stack's new height."""
    while height > 1 and places[word, height - 2] ^ places[word, height - 1] < places[word, height - 1] ^ coming:
        height -= 1
        for column in range(stacks.shape[2]):
            left, right = stacks[word, height - 1, column], stacks[word, height, column]
            for lane in range(32):
                left[lane] = combine(code, left[lane], right[lane])
    return height
