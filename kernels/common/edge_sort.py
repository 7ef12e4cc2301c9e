"""Edges as sets: join their columns, and put them in the order of a CSR."""

import numpy as np

from .arrays import I64, U32, U64
from .csr import Edges


def columns(edges: Edges) -> tuple[np.ndarray, ...]:
    """Most significant first."""
    return edges.src, edges.dst, edges.kind, edges.site, edges.labels


def take(edges: Edges, which: np.ndarray) -> Edges:
    return Edges(*(column[which] for column in columns(edges)))


def concatenate(*parts: Edges) -> Edges:
    return Edges(*(np.concatenate(same) for same in zip(*map(columns, parts), strict=True)))


def pack_ends(src: U32, dst: U32) -> U64:
    return src.astype(np.uint64) << np.uint64(32) | dst


def pointers(rows: U32, count: int) -> U32:
    """Where each of `count` rows would start, and the last end, once `rows` is sorted."""
    ptr = np.zeros(count + 1, np.uint32)
    np.cumsum(np.bincount(rows, minlength=count), out=ptr[1:])
    return ptr


def distinct(edges: Edges) -> Edges:
    """Sorted by (src, dst, kind, site, labels), each once."""
    order, is_new = _sort(edges)
    return take(edges, order[is_new])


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

    One vectorised sort of the two ends settles nearly all; only parallel edges pay for a sort on every column.
    """
    ends = pack_ends(edges.src, edges.dst)
    order = np.argsort(ends)
    ends = ends[order]
    is_new = np.ones(len(order) + 1, np.bool_)
    is_new[1:-1] = ends[1:] != ends[:-1]
    tied = np.flatnonzero(~(is_new[:-1] & is_new[1:]))
    rest = [column[order[tied]] for column in (edges.labels, edges.site, edges.kind)]
    among_tied = np.lexsort([*rest, ends[tied]])
    order[tied] = order[tied[among_tied]]
    for column in rest:
        is_new[tied[1:]] |= np.diff(column[among_tied]) != 0
    return order, is_new[:-1]
