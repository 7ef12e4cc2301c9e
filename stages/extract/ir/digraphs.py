"""Searches of directed graphs that are given as columns of edges."""

import numpy as np
from scipy.sparse import csgraph, csr_array

from dyetrace.kernels.common import I64, compiled, wide


def relation(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> csr_array:
    """A Boolean matrix. A pair that is given twice counts once."""
    return csr_array((np.ones(len(rows), bool), (rows, columns)), shape=shape)


def reachable(count: int, src: np.ndarray, dst: np.ndarray, roots: np.ndarray) -> np.ndarray:
    """Marks the nodes that some root reaches."""
    marks, last, earlier = np.zeros(count, bool), np.full(count, -1, np.int32), np.empty(len(src), np.int32)
    marks[roots] = True
    _search(np.ascontiguousarray(src, np.int64), np.ascontiguousarray(dst, np.int64), last, earlier, marks)
    return marks


@compiled
def _search(src: I64, dst: I64, last: np.ndarray, earlier: np.ndarray, marks: np.ndarray) -> None:
    """One sweep over the edges, with no sorting. An edge whose source is not yet marked waits in that node's list."""
    for edge in range(len(src)):
        if not marks[src[edge]]:
            earlier[edge], last[src[edge]] = last[src[edge]], edge
            continue
        earlier[edge], top = -1, edge  # the same links make a stack of the edges that are to be followed
        while top >= 0:
            node, top = dst[top], wide(earlier[top])
            if not marks[node]:
                marks[node], waiting = True, wide(last[node])
                while waiting >= 0:
                    following = wide(earlier[waiting])
                    earlier[waiting], top, waiting = top, waiting, following


def components(count: int, src: np.ndarray, dst: np.ndarray) -> np.ndarray:
    """The strongly connected component of each node."""
    return csgraph.connected_components(relation(src, dst, (count, count)), connection="strong")[1]
