"""Chained hash tables of records, keyed by two 32-bit numbers, for compiled code.

The room for a table is set aside at the start, and the system backs only the pages that are touched. Its buckets grow
with its items, so a small table stays in the cache. Item 0 is unused, so that 0 ends a linked list.
"""

from typing import NamedTuple

import numpy as np

from dyetrace.kernels.common import I64, U32, subroutine, wide

KEY = [("in_bucket", "u4"), ("high", "u4"), ("low", "u4")]  # the first fields of every item
IN_BUCKET, HIGH, LOW = range(3)
USED, MASK = range(2)
FEWEST_BUCKETS = 64
BUCKET_BYTES = 16  # the most for one item
MIX = 0x9E3779B1


class Keys(NamedTuple):
    """A table whose items are seen as rows of words, so that one compiled function serves every kind of item."""

    words: U32
    buckets: U32
    state: I64


class Table(NamedTuple):
    items: np.ndarray
    keys: Keys

    @classmethod
    def empty(cls, dtype: np.dtype, room: int) -> "Table":
        items, buckets = np.empty(room + 1, dtype), np.empty(max(FEWEST_BUCKETS, 4 * (room + 1)), np.uint32)
        buckets[:FEWEST_BUCKETS] = 0
        return cls(items, Keys(items.view(np.uint32).reshape(room + 1, -1), buckets, np.array([1, FEWEST_BUCKETS - 1])))


@subroutine
def find(keys: Keys, low: int, high: int) -> int:
    """Keys with the same `high` keep the order of `low` among the buckets, and so their locality."""
    words, buckets, state = keys
    at = buckets[np.uint64((low + high * MIX) & state[MASK])]
    while at and (words[at, LOW] != low or words[at, HIGH] != high):
        at = words[at, IN_BUCKET]
    return wide(at)


@subroutine
def add(keys: Keys, low: int, high: int) -> int:
    """Returns the new item, of which only the key is set, or 0 if there is no room."""
    words, buckets, state = keys
    new, mask = state[USED], state[MASK]
    if new == len(words):
        return 0
    words[new, LOW], words[new, HIGH], state[USED] = low, high, new + 1
    first = new
    if new > mask:
        first, mask = 1, 4 * mask + 3
        state[MASK] = mask
        for bucket in range(mask + 1):
            buckets[bucket] = 0
    for at in range(first, new + 1):
        bucket = (wide(words[at, LOW]) + wide(words[at, HIGH]) * MIX) & mask
        words[at, IN_BUCKET], buckets[bucket] = buckets[bucket], at
    return new


@subroutine
def clear(keys: Keys) -> None:
    """Keeps buckets for as many items as it had, as the next use is likely to be similar."""
    _, buckets, state = keys
    used, mask = state[USED], state[MASK]
    while mask >= 4 * used and mask >= FEWEST_BUCKETS:
        mask >>= 2
    for bucket in range(mask + 1):
        buckets[bucket] = 0
    state[USED], state[MASK] = 1, mask
