"""Chained hash tables of records, keyed by two 32-bit numbers, for compiled code.

The room for a table is set aside at the start, and the system backs only the pages that are touched. Its buckets grow
with its items, so a small table stays in the cache. Item 0 is unused, so that 0 ends a linked list.
"""

from typing import NamedTuple

import numpy as np

from dyetrace.kernels.common import I64, U32, subroutine, wide

KEY = [("low", "u4"), ("high", "u4"), ("in_bucket", "u4")]
USED, MASK = range(2)
FEWEST_BUCKETS = 64
BUCKET_BYTES = 16  # the most for one item
MIX = 0x9E3779B1


class Table(NamedTuple):
    items: np.ndarray
    buckets: U32
    state: I64

    @classmethod
    def empty(cls, dtype: np.dtype, room: int) -> "Table":
        buckets = np.empty(max(FEWEST_BUCKETS, 4 * (room + 1)), np.uint32)
        buckets[:FEWEST_BUCKETS] = 0
        return cls(np.empty(room + 1, dtype), buckets, np.array([1, FEWEST_BUCKETS - 1]))


@subroutine
def find(table: Table, low: int, high: int) -> int:
    """Keys with the same `high` keep the order of `low` among the buckets, and so their locality."""
    items, buckets, state = table
    at = buckets[np.uint64((low + high * MIX) & state[MASK])]
    while at and (items[at].low != low or items[at].high != high):
        at = items[at].in_bucket
    return wide(at)


@subroutine
def add(table: Table, low: int, high: int) -> int:
    """Returns the new item, of which only the key is set, or 0 if there is no room."""
    items, buckets, state = table
    new = first = state[USED]
    if new == len(items):
        return 0
    items[new].low, items[new].high, state[USED] = low, high, new + 1
    if new > state[MASK]:
        first, state[MASK] = 1, 4 * state[MASK] + 3
        for bucket in range(state[MASK] + 1):
            buckets[bucket] = 0
    for at in range(first, new + 1):
        bucket = (wide(items[at].low) + wide(items[at].high) * MIX) & state[MASK]
        items[at].in_bucket, buckets[bucket] = buckets[bucket], at
    return new


@subroutine
def clear(table: Table) -> None:
    """Keeps buckets for as many items as it had, as the next use is likely to be similar."""
    _, buckets, state = table
    while state[MASK] >= max(4 * state[USED], 4 * FEWEST_BUCKETS - 1):
        state[MASK] >>= 2
    for bucket in range(state[MASK] + 1):
        buckets[bucket] = 0
    state[USED] = 1
