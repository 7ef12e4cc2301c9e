"""Directed graphs that are given as columns of edges."""

import numpy as np
from scipy.sparse import csr_array

from dyetrace.kernels.common import U32, find_components


def relation(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> csr_array:
    """A Boolean matrix. A pair that is given twice counts once."""
    return csr_array((np.ones(len(rows), bool), (rows, columns)), shape=shape)


def components(count: int, src: np.ndarray, dst: np.ndarray) -> U32:
    """The strongly connected component of each node."""
    edges = relation(src, dst, (count, count))
    return find_components(edges.indptr.astype(np.uint32), edges.indices.astype(np.uint32))[1]
