"""Numbers nodes by their places in the source, so that the copies that a front end makes of one count as one."""

import numpy as np
import pyarrow.compute as pc

from dyetrace.kernels.common import I64, U32
from dyetrace.stages.model import Catalog


def spots(catalog: Catalog, nodes: U32) -> I64:
    """In the order of file, line and column. A node with no line has a number to itself."""
    located = catalog.locate(nodes)
    files = located["file"].fill_null("").combine_chunks().dictionary_encode()
    line, column = (located[name].fill_null(0).to_numpy().astype(np.int64) for name in ("line", "column"))
    file = files.indices.to_numpy()
    is_placed = (line > 0) & (pc.binary_length(files.dictionary).to_numpy() > 0)[file]
    alone = np.where(is_placed, 0, np.arange(1, len(nodes) + 1))
    return numbered(pc.rank(files.dictionary).to_numpy()[file], line, column, alone)


def ordinals(catalog: Catalog, nodes: U32, spot: I64) -> I64:
    """For each node, how many before it have its procedure and its spot, as the sinks of one macro do."""
    keys = numbered(spot, catalog.columns(nodes)["proc"].dictionary_encode().indices.to_numpy())
    order = np.argsort(keys, kind="stable")
    return (np.arange(len(keys)) - np.searchsorted(keys[order], keys[order]))[np.argsort(order)]


def numbered(*columns: np.ndarray) -> I64:
    """Numbers the distinct rows in their order."""
    order, numbers = np.lexsort(columns[::-1]), np.zeros(len(columns[0]), np.int64)
    numbers[order[1:]] = np.cumsum(np.any([np.diff(column[order]) != 0 for column in columns], axis=0))
    return numbers
