"""Edges as sets: join their columns, and put them in the order of a CSR.

Many edges are sorted as by MSD radix sort: they are dealt into ranges of their source, and one thread sorts a range.
"""

from itertools import pairwise

import numpy as np

from .arrays import I64, U32, U64
from .csr import Edges
from .parallel import gather, in_parallel, in_parallel_part, joined, slices

_MOST_RANGES = 1 << 12


def columns(edges: Edges) -> tuple[np.ndarray, ...]:
    """Most significant first."""
    return edges.src, edges.dst, edges.kind, edges.site, edges.labels


def take(edges: Edges, which: np.ndarray | slice) -> Edges:
    return Edges(*(column[which] for column in columns(edges)))


def concatenate(*parts: Edges) -> Edges:
    return Edges(*(joined(same) for same in zip(*map(columns, parts), strict=True)))


def pack_ends(src: U32, dst: U32) -> U64:
    return src.astype(np.uint64) << np.uint64(32) | dst


def pointers(rows: U32, count: int) -> U32:
    """Where each of `count` rows would start, and the last end, once `rows` is sorted."""
    ptr = np.zeros(count + 1, np.uint32)
    np.cumsum(np.bincount(rows, minlength=count), out=ptr[1:])
    return ptr


def sorted_pointers(rows: U32, count: int) -> U32:
    """`pointers` on every core, for rows that ascend."""
    ptr = np.zeros(count + 1, np.uint32)

    def fill(span: slice) -> None:
        start, stop = np.searchsorted(rows, np.array([span.start, span.stop], rows.dtype)).tolist()
        sizes = np.bincount(rows[start:stop] - span.start, minlength=span.stop - span.start)
        ptr[1:][span] = np.cumsum(sizes) + start

    in_parallel(fill, slices(count))
    return ptr


def spread(starts: np.ndarray, stops: np.ndarray) -> tuple[I64, I64]:
    """Every (i, j) with starts[i] <= j < stops[i]."""
    sizes = stops.astype(np.int64) - starts
    owner = np.repeat(np.arange(len(sizes)), sizes)
    return owner, np.arange(len(owner)) + (stops - np.cumsum(sizes))[owner]


def distinct(edges: Edges) -> Edges:
    """Sorted by (src, dst, kind, site, labels), each once."""
    order = distinct_order(edges)
    return Edges(*(gather(column, order) for column in columns(edges)))


def distinct_order(edges: Edges, share: float = 0) -> np.ndarray:
    """The rows that make up `distinct(edges)`. Finding them is this share of the enclosing work."""

    def sort_range(rows: np.ndarray) -> np.ndarray:
        order, is_new = _sort(take(edges, rows.astype(np.intp)))
        return rows[order[is_new]]

    return joined(in_parallel_part(share, sort_range, _deal(edges.src)))


def _deal(src: U32) -> list[np.ndarray]:
    """The rows of each range of sources, by counting sort. A range has about a quarter of a slice's rows."""
    pieces = slices(len(src))
    if len(pieces) < 2:
        return [np.arange(len(src))]
    ranges = min(4 * len(pieces), _MOST_RANGES)
    width = np.uint32(int(src.max()) // ranges + 1)
    sizes = np.array(in_parallel(lambda rows: np.bincount(src[rows] // width, minlength=ranges), pieces))
    ends = np.cumsum(sizes.T).reshape(ranges, -1).T  # by piece and range
    dealt = np.empty(len(src), np.min_scalar_type(len(src)))

    def deal(piece: int) -> None:
        order = np.argsort((src[pieces[piece]] // width).astype(np.uint16), kind="stable")
        places = np.repeat(ends[piece] - np.cumsum(sizes[piece]), sizes[piece]) + np.arange(len(order))
        dealt[places] = order + pieces[piece].start

    in_parallel(deal, range(len(pieces)))
    return [dealt[start:stop] for start, stop in pairwise([0, *ends[-1].tolist()])]


def is_among(edges: Edges, others: Edges) -> np.ndarray:
    """`others` are sorted, and not empty. Only edges with the same two ends as one of them are compared in full."""
    ends, other_ends = pack_ends(edges.src, edges.dst), pack_ends(others.src, others.dst)
    found = other_ends.take(np.searchsorted(other_ends, ends), mode="clip") == ends
    count = np.count_nonzero(found)
    if count:
        order, is_new = _sort(concatenate(take(edges, found), others))
        rank = np.empty_like(order)
        rank[order] = np.cumsum(is_new)
        found[np.flatnonzero(found)] = np.isin(rank[:count], rank[count:], kind="table")
    return found


def _sort(edges: Edges) -> tuple[I64, np.ndarray]:
    """The sorted order, and where in it an edge differs from the one before.

    One vectorised sort of the two ends settles nearly all. Only parallel edges that differ are sorted on every column.
    """
    ends = pack_ends(edges.src, edges.dst)
    order = np.argsort(ends)
    ends = ends[order]
    is_new = np.ones(len(order), np.bool_)
    is_new[1:] = ends[1:] != ends[:-1]
    repeats = np.flatnonzero(~is_new)
    these, before, rest = order[repeats], order[repeats - 1], (edges.labels, edges.site, edges.kind)
    differing = repeats[np.logical_or.reduce([column[these] != column[before] for column in rest])]
    if len(differing):
        mixed = ends[differing]
        mixed = mixed[np.concatenate(([True], mixed[1:] != mixed[:-1]))]
        _, tied = spread(np.searchsorted(ends, mixed), np.searchsorted(ends, mixed, side="right"))
        keys = [column[order[tied]] for column in rest]
        among_tied = np.lexsort([*keys, ends[tied]])
        order[tied] = order[tied[among_tied]]
        for key in keys:
            is_new[tied[1:]] |= np.diff(key[among_tied]) != 0
    return order, is_new
