"""Merges the pairs of several batches into one stream in source order, in memory that does not grow with them.

A batch's pairs are the positions of the sinks that each of its sources reaches, source after source. Batches from
different runs interleave, and may hold sources that are not wanted now.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from dyetrace.kernels.common import I64, U32
from dyetrace.pipeline.store import Store

from .kept import Match

PIECE_PAIRS = 1 << 20


def merged_pairs(store: Store, matches: Sequence[Match], reached: U32) -> Iterator[U32]:
    owner_of = np.empty(len(reached), np.int32)
    for index, match in enumerate(matches):
        owner_of[match.sources] = index
    cursors = [_Cursor(_wanted_pairs(store, match), int(reached[match.sources].sum())) for match in matches]
    ends = np.cumsum(reached, dtype=np.int64)
    total = int(reached.sum())
    for start in range(0, total, PIECE_PAIRS):
        sources, counts = _overlap(ends, start, min(start + PIECE_PAIRS, total))
        yield _interleave(cursors, owner_of[sources], counts)


def _overlap(ends: I64, start: int, stop: int) -> tuple[slice, I64]:
    """The sources whose pairs lie between `start` and `stop`, and how many each has there."""
    sources = slice(np.searchsorted(ends, start, "right"), np.searchsorted(ends, stop) + 1)
    return sources, np.diff(np.minimum(ends[sources], stop), prepend=start)


def _wanted_pairs(store: Store, match: Match) -> Iterator[U32]:
    ends = np.cumsum(match.batch.answer.reached, dtype=np.int64)
    wanted = np.zeros(len(ends), bool)
    wanted[match.rows] = True
    start = 0
    for chunk in store.stream("batch", match.key, "pairs"):
        pairs = np.frombuffer(chunk, np.uint32)
        rows, counts = _overlap(ends, start, start + len(pairs))
        start += len(pairs)
        yield pairs if wanted[rows].all() else pairs[np.repeat(wanted[rows], counts)]


class _Cursor:
    def __init__(self, pieces: Iterator[U32], total: int) -> None:
        self._pieces, self._left = pieces, total
        self._held: U32 = np.empty(0, np.uint32)

    def take(self, count: int) -> U32:
        parts = [self._held]
        while sum(map(len, parts)) < count:
            parts.append(next(self._pieces))
        joined = np.concatenate(parts) if len(parts) > 1 else self._held
        self._held = joined[count:]
        self._left -= count
        if not self._left:  # let go of the last chunk, or memory would grow with the number of batches
            self._pieces, self._held = iter(()), np.empty(0, np.uint32)
        return joined[:count]


def _interleave(cursors: Sequence[_Cursor], owners: np.ndarray, counts: I64) -> U32:
    shares = np.bincount(owners, counts).astype(np.int64)
    parts = [cursors[owner].take(int(shares[owner])) for owner in np.flatnonzero(shares).tolist()]
    if len(parts) == 1:
        return parts[0]
    # Where each source's pairs begin once the parts are laid end to end, less where they begin in the result.
    order = np.argsort(owners, kind="stable")
    shift = np.empty_like(counts)
    shift[order] = np.cumsum(counts[order]) - counts[order]
    shift -= np.cumsum(counts) - counts
    return np.concatenate(parts)[np.repeat(shift, counts) + np.arange(shares.sum())]
