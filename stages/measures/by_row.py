"""Measures whose result does not depend on order are reduced over a plan's rows, as counts are, and not over its sinks.

The sinks of each row are combined first. A sum is then a count with wider weights. For an extreme, only the best sink
of each row is ranked, and an engine finds the highest rank that each source reaches.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from dyetrace.kernels.common import NONE, U32, U64, Fold, codes, in_parallel

from .gathering import best_by_row, sums_by_row

ORDER_FREE = (codes.ADD_U64, codes.MAX_U64, codes.MIN_U64)


class RowFold(NamedTuple):
    fold: Fold  # by row
    finish: Callable[[U64, U32], U64]  # from an engine's result and its counts, to the measure's raw result


def by_row(fold: Fold, sink_rows: U32, weights: U32) -> RowFold:
    """`weights` is the number of sinks in each row."""
    if fold.code == codes.ADD_U64:
        return _sums(fold.values, sink_rows, weights)
    return _extreme(fold.values[0], sink_rows, len(weights), largest=fold.code == codes.MAX_U64)


def _sums(columns: np.ndarray, sink_rows: U32, weights: U32) -> RowFold:
    """The CPU's work grows with the bits that are set in a weight, so each value is counted from the least of all."""
    least = columns.min(axis=1, initial=0).astype(np.int64).view(np.uint64)
    sums = np.stack(in_parallel(lambda values: sums_by_row(values, sink_rows, len(weights)), columns))
    sums -= np.outer(least, weights)
    return RowFold(Fold(codes.ADD_U64, sums), lambda raw, reached: raw + np.outer(reached, least))


def _extreme(values: np.ndarray, sink_rows: U32, rows: int, *, largest: bool) -> RowFold:
    """The raw result is the position of the best sink, or 0 if none is reached."""
    best = best_by_row(values, sink_rows, rows, largest)
    best[0] = NONE
    filled = np.flatnonzero(best != NONE)
    filled = filled[np.argsort(best[filled])[::-1]]  # of equal values, the first sink is to rank highest
    scores = values[best[filled]]
    scores = scores if largest else np.negative(scores) if scores.dtype.kind == "f" else np.invert(scores)
    worst_first, ranks = filled[np.argsort(scores, kind="stable")], np.zeros((1, rows), np.uint32)
    ranks[0, worst_first] = np.arange(1, len(filled) + 1)
    sink_of_rank = np.insert(best[worst_first], 0, 0).astype(np.uint64)
    return RowFold(Fold(codes.MAX_U32, ranks), lambda raw, reached: sink_of_rank[raw])
