"""Converts the tables and graphs of Python programs to Arrow tables."""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from itertools import zip_longest
from typing import Any

import numpy as np
import pyarrow as pa

from dyetrace.stages.model import InputError


def unnamed_columns(count: int) -> list[str]:
    """Placeholder names for the columns of plain rows. The reader matches them to a schema by position."""
    return [f"cell {place + 1} of each row" for place in range(count)]


def as_table(value: Any) -> pa.Table:
    """Takes Arrow, a pandas DataFrame, a dict of columns, a NumPy array of records or of rows, or a list of rows."""
    if isinstance(value, pa.Table):
        return value
    try:
        columns = _columns(value)
        try:
            return pa.table(columns)
        except (pa.ArrowInvalid, pa.ArrowTypeError):
            return pa.table({name: _with_mixed_names(column) for name, column in dict(columns).items()})
    except (pa.ArrowException, TypeError, ValueError, OverflowError) as error:
        raise InputError(f"expected a table, as rows or as named columns of one length: {error}") from None


def as_edge_table(value: Any) -> pa.Table:
    """Also takes a SciPy sparse matrix or a networkx graph. Both are recognised without importing them."""
    if hasattr(value, "tocoo"):
        return _matrix_edges(value)
    if hasattr(value, "is_directed") and hasattr(value, "adjacency"):
        return as_table(_networkx_edges(value))
    if isinstance(value, np.ndarray) and value.ndim == 2 and value.dtype.kind in "biuf" and value.shape[1] != 2:
        advice = "transpose an array of 2 x N, and give an adjacency matrix as scipy.sparse.csr_array(matrix)"
        raise InputError("an array of edges is N x 2, not {} x {}: {}".format(*value.shape, advice))
    return as_table(value)


def _columns(value: Any) -> Any:
    columns: Sequence[Any]
    if isinstance(value, np.ndarray) and value.dtype.names:
        return {name: value[name] for name in value.dtype.names}
    if isinstance(value, np.ndarray) and value.ndim == 2:
        columns = list(np.asarray(value).T)
    elif isinstance(value, Sequence | Set | Iterator):
        rows = sorted(value, key=repr) if isinstance(value, Set) else list(value)  # a set's order would change the key
        kinds = set(map(type, rows))
        if all(issubclass(kind, Mapping) for kind in kinds):
            return {name: [row.get(name) for row in rows] for name in dict.fromkeys(key for row in rows for key in row)}
        if not all(issubclass(kind, tuple | list | np.ndarray) for kind in kinds):
            raise TypeError("each row must be a tuple or a list of cells")
        if hasattr(rows[0], "_fields"):  # named tuples need not be in the table's order
            return dict(zip(rows[0]._fields, zip(*rows, strict=True), strict=True))
        columns = list(zip_longest(*rows))
    else:
        return value
    return dict(zip(unnamed_columns(len(columns)), columns, strict=True))


def _with_mixed_names(column: Iterable[Any]) -> pa.Array:
    """Turns integers into text in a column that has both, as a column of facts with 0 and "x" does."""
    if any(isinstance(cell, str) for cell in column):
        column = [str(cell) if isinstance(cell, int | np.integer) else cell for cell in column]
    return pa.array(column, from_pandas=True)


# An edge list has no way to name a node without an edge. So such a node gets a loop, which changes no answer.


def _matrix_edges(matrix: Any) -> pa.Table:
    if matrix.shape != (matrix.shape[0],) * 2:
        raise InputError(f"an adjacency matrix must be square, and this one has the shape {matrix.shape}")
    src, dst = matrix.nonzero()
    isolated = np.ones(matrix.shape[0], bool)
    isolated[src] = isolated[dst] = False
    loops = np.flatnonzero(isolated)
    return pa.table({"src": np.concatenate([src, loops]), "dst": np.concatenate([dst, loops])})


def _networkx_edges(graph: Any) -> list[tuple[Any, ...]]:
    edges = graph.to_directed(as_view=True).edges(data=True)
    rows = [(src, dst, data.get("label"), data.get("site", data.get("index"))) for src, dst, data in edges]
    return rows + [(node, node, None, None) for node, degree in graph.degree if not degree]
