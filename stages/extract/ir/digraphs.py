"""Searches of directed graphs that are given as columns of edges."""

import numpy as np
from scipy.sparse import csgraph, csr_array


def relation(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> csr_array:
    """A Boolean matrix. A pair that is given twice counts once."""
    return csr_array((np.ones(len(rows), bool), (rows, columns)), shape=shape)


def reachable(count: int, src: np.ndarray, dst: np.ndarray, roots: np.ndarray) -> np.ndarray:
    """Marks the nodes that some root reaches."""
    edges = relation(np.append(src, np.full(len(roots), count)), np.append(dst, roots), (count + 1, count + 1))
    marks = np.zeros(count + 1, bool)
    marks[csgraph.breadth_first_order(edges, count, return_predecessors=False)] = True
    return marks[:-1]


def components(count: int, src: np.ndarray, dst: np.ndarray) -> np.ndarray:
    """The strongly connected component of each node."""
    return csgraph.connected_components(relation(src, dst, (count, count)), connection="strong")[1]
