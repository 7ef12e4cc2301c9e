"""Reads the files of one graph, each in any format, into the same rows of edges."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dyetrace.kernels.common import marked, progress_part, require_memory
from dyetrace.stages.model import ABSENT, EdgeFile, as_numpy, as_text, edge_format, whole_numbers

from .attributed import AttributedGraph
from .column_order import in_usual_order
from .dot import read_dot
from .files import load_bytes, load_text, reading
from .graphml import read_graphml
from .matrix_market import Matrix, read_matrix
from .reader import Reader
from .rows import Origin, Rows, blank_cells, tidy
from .schemas import EDGES, RELATION
from .stray_lines import refuse_arrows

_LOOP_BYTES = 32  # for each node of a matrix, to find those without an edge and to give them one


def read_edge_files(files: Sequence[EdgeFile], reader: Reader, literal: bool) -> list[Rows]:
    """The rows of each file, and then a loop for each node that a file declares and no edge has.

    An edge list has no other way to hold such a node, and a loop with no label changes no answer.
    """
    parts, declared, matrices = [], [], []
    for table, label in files:
        kind = edge_format(table) if isinstance(table, Path) else None
        with progress_part(1 / len(files)):
            if not isinstance(table, Path) or kind is None:
                rows = reader.read(table, EDGES if label is None else RELATION)
                refuse_arrows(rows)
                rows = in_usual_order(rows) if label is None else rows
            elif kind == "Matrix Market":
                with reading(table, "the matrix"):
                    data = load_text(table, is_table=False)
                    matrices.append(read_matrix(table, data, values_are_indices=label is not None))
                rows = matrices[-1].rows
            else:
                with reading(table, "the graph"):
                    graph = _read_attributed(table, kind, literal)
                    rows = reader.read_attributed(graph)
                    names = tidy(graph.column(list(graph.nodes)), compose=True)
                declared.append(_loops(rows.origin, np.fromiter(graph.nodes.values(), np.int64), names))
        parts.append(rows if label is None else _with_label(rows, label))
    return [*parts, *_isolated(declared, parts), *_empty_rows(matrices, parts + declared)]


def _read_attributed(path: Path, kind: str, literal: bool) -> AttributedGraph:
    if kind == "DOT":
        return read_dot(path, load_text(path, is_table=False).decode(), keeps_captions=literal)
    return read_graphml(path, load_bytes(path, is_table=False))


def _with_label(rows: Rows, label: str) -> Rows:
    require_memory((len(label) + 4) * len(rows), f"{rows.origin.path}: labelling {len(rows):,} edges")
    columns = [rows.names("src"), rows.names("dst"), pa.repeat(label, len(rows)), rows.names("site")]
    return replace(rows, cells=pa.table(columns, EDGES.columns))


def _loops(origin: Origin, lines: np.ndarray, names: pa.ChunkedArray) -> Rows:
    return Rows(origin, lines, pa.table([names, names, *[blank_cells(len(names))] * 2], EDGES.columns))


def _ends(parts: Sequence[Rows]) -> list[pa.ChunkedArray]:
    return [rows.names(end) for rows in parts for end in EDGES.required]


def _isolated(declared: Sequence[Rows], parts: Sequence[Rows]) -> Iterator[Rows]:
    if any(declared):
        used = pa.chunked_array([chunk for end in _ends(parts) for chunk in as_text(end).chunks], pa.string())
        names = pa.chunked_array([chunk for rows in declared for chunk in rows["src"].chunks], pa.string())
        is_used = np.split(as_numpy(pc.is_in(names, pc.unique(used))), np.cumsum([len(it) for it in declared])[:-1])
        yield from (rows.keep(~own & rows.filled("src")) for rows, own in zip(declared, is_used, strict=True))


def _empty_rows(matrices: Sequence[Matrix], parts: Sequence[Rows]) -> Iterator[Rows]:
    """The matrices of one graph count from the same number, though only some may show that it is 0."""
    if matrices:
        largest = max(matrices, key=lambda matrix: matrix.size)
        lowest = 0 if any(matrix.from_zero for matrix in matrices) else 1
        require_memory(_LOOP_BYTES * largest.size, f"{largest.rows.origin.path}: a graph of {largest.size:,} nodes")
        found = [whole_numbers(end, padded=False) for end in _ends(parts)]
        bound = lowest + largest.size
        is_used = marked(bound, [ids[(ids != ABSENT) & (ids < bound)] for ids in found])
        nodes = (np.flatnonzero(~is_used[lowest:]) + lowest).astype(np.uint32)
        yield _loops(largest.rows.origin, np.ones(len(nodes), np.int64), pa.chunked_array([nodes]))
