"""Ranks integer keys on every core: like np.unique with return_inverse, over several columns at once.

Dense keys need no sort. They are marked in a bit vector, and a key's rank is the count of the bits before it
(Jacobson, FOCS 1989). Sparse keys are sorted a slice at a time, and only what is distinct in each slice is merged.
"""

from collections.abc import Sequence

import numpy as np

from dyetrace.kernels.common import I64, U32, by_slices, in_parallel, marked, require_memory, slices, where_true

_MOST_SPAN_PER_KEY = 12


def rank(columns: Sequence[np.ndarray]) -> tuple[I64, list[U32]]:
    """The distinct keys in order, and the position among them of each. No key is negative."""
    pieces = [column[rows] for column in columns for rows in slices(len(column))]
    span = int(max(in_parallel(np.max, pieces), default=0)) + 1
    count = sum(map(len, columns))
    if span > _MOST_SPAN_PER_KEY * count:
        require_memory(12 * count, f"sorting {count:,} names")
        return _rank_sparse(columns, pieces)
    require_memory(span + 4 * count, f"sorting {count:,} names")
    present = marked(-(-span // 64) * 64, columns)
    require_memory(16 * int(np.count_nonzero(present)) + 4 * count, f"sorting {count:,} names")
    distinct = where_true(present)
    if len(distinct) == span:
        return distinct, [column if column.dtype == np.uint32 else _narrowed(column) for column in columns]
    words = np.packbits(present, bitorder="little").view("<u8")
    through = np.cumsum(np.bitwise_count(words), dtype=np.uint32)

    def position(keys: np.ndarray) -> U32:
        word = (keys >> 6).astype(np.intp, copy=False)
        return through.take(word) - np.bitwise_count(words.take(word) >> (keys.astype(np.uint8) & 63))

    return distinct, [by_slices(position, np.uint32, column) for column in columns]


def _narrowed(column: np.ndarray) -> U32:
    return by_slices(np.asarray, np.uint32, column)


def _rank_sparse(columns: Sequence[np.ndarray], pieces: list[np.ndarray]) -> tuple[I64, list[U32]]:
    positions = [np.empty(len(column), np.uint32) for column in columns]
    outs = [column[rows] for column in positions for rows in slices(len(column))]

    def rank_piece(piece: int) -> I64:
        own, outs[piece][:] = np.unique(pieces[piece], return_inverse=True)
        return own.astype(np.int64, copy=False)

    local = in_parallel(rank_piece, range(len(pieces)))
    count = sum(map(len, local))
    require_memory(25 * count, f"merging {count:,} names")
    merged = np.concatenate([np.empty(0, np.int64), *local])
    merged.sort()
    distinct = merged[np.diff(merged, prepend=-1) != 0]

    def translate(piece: int) -> None:
        outs[piece][:] = np.searchsorted(distinct, local[piece])[outs[piece]]

    in_parallel(translate, range(len(pieces)))
    return distinct, positions
