"""Matrix Market files (Boisvert, Pozo and Remington, NISTIR 5935): an entry `i j` is an edge from i to j.

Nodes are named by the numbers in the file. SciPy's reader gives no line for an entry, and refuses CFPQ_Data's files,
which count from 0.
"""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dyetrace.kernels.common import MAX_NODES, U32
from dyetrace.stages.model import InputError, as_numpy

from .rows import Origin, Rows, blank_cells, filled, first
from .schemas import EDGES
from .text import SPACES, Form, split_cells

_BANNER = re.compile(
    rb"(?i)\s*%%?MatrixMarket[ \t]+matrix[ \t]+(coordinate|array)[ \t]+(pattern|integer|real|double|complex)"
    rb"[ \t]+(general|symmetric|skew-symmetric|hermitian)[ \t]*(?:\n|\Z)"
)
_COMMENTS = re.compile(rb"(?:\s++|%[^\n]*+)*+")
_VALUES = {"pattern": (), "complex": ("real", "imaginary")}
_NUMBER = r"(?i)^[+-]?(([0-9]+\.?[0-9]*|\.[0-9]+)([ed][+-]?[0-9]+)?|inf(inity)?|nan)$"
_ZERO = r"(?i)^[+-]?[0.]+([ed].*)?$"
_INDEX = r"^[0-9]{1,18}$"


@dataclass(frozen=True)
class Matrix:
    rows: Rows
    size: int
    from_zero: bool  # whether an entry shows that it counts so


def read_matrix(path: Path, data: bytes, values_are_indices: bool) -> Matrix:
    """With `values_are_indices`, the values of an integer matrix are the edges' indices, unless they are all 1."""
    if not (banner := _BANNER.match(data)):
        raise InputError(f"{path}, line 1: expected a line such as `%%MatrixMarket matrix coordinate pattern general`")
    layout, field, symmetry = (word.decode().lower() for word in banner.groups())
    ends, values = EDGES.required if layout == "coordinate" else (), _VALUES.get(field, ("value",))
    comments = _COMMENTS.match(data, banner.end())
    assert comments
    start, line = comments.end(), data.count(b"\n", 0, comments.end()) + 1
    end = data.find(b"\n", start) + 1 or len(data)
    size, count = _size(f"{path}, line {line}", data[start:end].decode(), bool(ends), symmetry)
    entries = _entries(path, data, Form(SPACES, False, (*ends, *values) or ("value",), (), end, line + 1))
    if len(entries) > count:
        entries.fail(count, f"line {line} announces {count:,} entries, and this is one more")
    if len(entries) < count:
        raise InputError(f"{path}, line {line}: {count:,} entries are announced, and the file has {len(entries):,}")

    # The standard counts from 1. CFPQ_Data's files, which have this comment, count from 0.
    lowest = 0 if b"%%GraphBLAS" in data[:start] else 1
    src, dst = (_nodes(entries, end, lowest, size) for end in ends) if ends else _positions(size, symmetry)
    from_zero = bool(ends) and not (src.all() and dst.all())
    if from_zero and (row := first((src == size) | (dst == size))) is not None:
        entries.fail(row, f"the matrix has {size:,} rows, and entries name both 0 and {size}")
    is_edge, site = np.full(count, not values), blank_cells(count)
    for value in values:
        if (row := first(~_match(entries[value], _NUMBER))) is not None:
            entries.fail(row, f"{entries.cell(value, row)!r} is no number")
        is_edge |= ~_match(entries[value], _ZERO)
    if values_are_indices and ends and field == "integer":
        if not _match(entries["value"], "^[01]$").all():
            is_edge[:], site = True, entries["value"]
        elif (row := first(~is_edge)) is not None:
            entries.fail(row, "this 0 may be an index, or say that there is no edge; write the edges as a table")

    kept = np.flatnonzero(is_edge)
    mirrored = kept[:0] if symmetry == "general" else kept
    order = np.concatenate([kept, mirrored])
    tails, heads = np.concatenate([src[kept], dst[mirrored]]), np.concatenate([dst[kept], src[mirrored]])
    cells = pa.table([tails, heads, blank_cells(len(order)), site.take(order)], EDGES.columns)
    return Matrix(Rows(entries.origin, np.asarray(entries.numbers)[order], cells), size, from_zero)


def _size(where: str, text: str, is_sparse: bool, symmetry: str) -> tuple[int, int]:
    """Returns the number of rows, and that of entries."""
    words = text.split()
    if len(words) != 2 + is_sparse or not all(re.match(_INDEX, word) for word in words):
        expected = "rows, columns and entries" if is_sparse else "rows and columns"
        raise InputError(f"{where}: expected the numbers of {expected}, not {text.strip()[:80]!r}")
    size, columns, *entries = map(int, words)
    if size != columns:
        raise InputError(f"{where}: an adjacency matrix must be square, and this one is {size:,} x {columns:,}")
    if size > MAX_NODES:
        raise InputError(f"{where}: the graph has {size:,} nodes, and the limit is {MAX_NODES:,}")
    stored = {"general": size * size, "skew-symmetric": size * (size - 1) // 2}.get(symmetry, size * (size + 1) // 2)
    return size, entries[0] if entries else stored


def _entries(path: Path, data: bytes, form: Form) -> Rows:
    (*columns, excess), numbers = split_cells(path, data, form)
    rows = Rows(Origin(str(path), path.name, "line"), numbers, pa.table(columns, form.columns))
    is_entry = filled(columns[0]) & ~as_numpy(pc.starts_with(columns[0], "%"))
    if (row := first(is_entry & (filled(excess) | ~filled(columns[-1])))) is not None:
        rows.fail(row, f"by the banner, an entry is `{' '.join(form.columns)}`")
    return rows.keep(is_entry)


def _nodes(entries: Rows, end: str, lowest: int, size: int) -> U32:
    is_index = _match(entries[end], _INDEX)
    nodes = as_numpy(pc.if_else(is_index, entries[end], "-1").cast(pa.int64()))
    if (row := first((nodes < lowest) | (nodes > size))) is not None:
        entries.fail(row, f"{entries.cell(end, row)!r} is no row or column of the matrix, which has 1 to {size:,}")
    return nodes.astype(np.uint32)


def _positions(size: int, symmetry: str) -> tuple[U32, U32]:
    """A dense matrix is written column by column, and a symmetric one only from its diagonal down."""
    above = {"general": -size, "skew-symmetric": 1}.get(symmetry, 0)
    column, row = np.triu_indices(size, above)
    return row.astype(np.uint32) + 1, column.astype(np.uint32) + 1


def _match(cells: pa.ChunkedArray, pattern: str) -> np.ndarray:
    return as_numpy(pc.match_substring_regex(cells, pattern))
