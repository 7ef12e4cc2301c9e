"""Counts, pairs, hits and rollups as streams of Arrow tables.

A stream is cut every PIECE_ROWS rows, however its input was cut. So files have the same bytes after any run, and
memory does not grow with the number of pairs. A stream has at least one piece, which carries the schema.
"""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
import pyarrow as pa

from dyetrace.kernels.common import U32, progress
from dyetrace.stages.measures import rollup
from dyetrace.stages.model import column_key
from dyetrace.stages.report import Columns, Report, Results, Rollup

PIECE_ROWS = 1 << 20

Stream = Iterator[pa.Table]


def rollup_tables(rollups: Iterable[Rollup], results: Results) -> dict[str, pa.Table]:
    """Each table is under the stem of its file."""
    tables = {}
    for wanted in rollups:
        table = rollup(wanted.by, wanted.value, wanted.combine, _with_column(results, wanted.by), _hit_counts(results))
        tables[f"rollup-{wanted.name}"] = table.combine_chunks()
    return tables


def _with_column(results: Results, by: str) -> pa.Table:
    """The sinks' columns. Unless they have one of that name, `by` may also be a part of a node's name, or its file."""
    columns, catalog, name = results.sinks.columns, results.catalog, column_key(by)
    if name in columns.column_names or not (
        name in catalog.parts or (name == "file" and len(catalog.locations.places))
    ):
        return columns
    rows = np.arange(catalog.nodes) if results.sinks.nodes is None else results.sinks.nodes
    added = catalog.locate(rows)["file"] if name == "file" else catalog.columns(rows)[name]
    return columns.append_column(name, added) if columns.num_columns else pa.table({name: added})


def counts(report: Report) -> Stream:
    results = report.results
    return _named_rows(len(results.answer.reached), results.source_columns, results.source_values())


def hits(report: Report) -> Stream:
    results = report.results
    return _named_rows(results.sink_count, results.sink_columns, {"hits": pa.array(_hit_counts(results), pa.int64())})


def _hit_counts(results: Results) -> U32:
    assert results.answer.hits is not None
    return results.answer.hits


def _named_rows(rows: int, names_of: Callable[[np.ndarray], Columns], values: Columns) -> Stream:
    """The columns are the name, then the values, then the parts of the name."""
    advance = progress(rows, "rows")
    for start in range(0, max(rows, 1), PIECE_ROWS):
        name, *parts = names_of(np.arange(start, min(start + PIECE_ROWS, rows))).items()
        sliced = [(column, array.slice(start, PIECE_ROWS)) for column, array in values.items()]
        headers, arrays = zip(name, *sliced, *parts, strict=True)
        yield pa.table(list(arrays), names=list(headers))
        advance(len(name[1]))


def pairs(report: Report) -> Stream:
    results = report.results
    assert results.pairs is not None
    bounds = np.concatenate(([0], np.cumsum(results.answer.reached, dtype=np.int64)))
    start, advance = 0, progress(results.pair_count, "pairs")
    for sinks in _recut(results.pairs()):
        first, last = np.searchsorted(bounds, [start, start + len(sinks)], side="right") - 1
        runs = np.diff(np.clip(bounds[first : last + 2], start, start + len(sinks)))
        sources = first + np.flatnonzero(runs)
        source_codes = pa.array(np.repeat(np.arange(len(sources), dtype=np.int32), runs[runs > 0]))
        distinct_sinks, sink_codes = _coded(sinks, results.sink_count)
        source, *source_parts = _repeated(results.source_columns(sources), source_codes)
        sink, *sink_parts = _repeated(results.sink_columns(distinct_sinks), sink_codes)
        yield pa.table(dict([source, sink, *source_parts, *sink_parts]))
        start += len(sinks)
        advance(len(sinks))
    if start != results.pair_count:
        raise RuntimeError(f"the solver counted {results.pair_count:,} pairs but listed {start:,}")


def _recut(pieces: Iterable[U32]) -> Iterator[U32]:
    buffer, filled, yielded = np.empty(PIECE_ROWS, np.uint32), 0, False
    for piece in pieces:
        while len(piece):
            taken = min(len(piece), PIECE_ROWS - filled)
            buffer[filled : filled + taken] = piece[:taken]
            piece, filled = piece[taken:], filled + taken
            if filled == PIECE_ROWS:
                yield buffer
                buffer, filled, yielded = np.empty(PIECE_ROWS, np.uint32), 0, True
    if filled or not yielded:
        yield buffer[:filled]


def _coded(values: U32, bound: int) -> tuple[np.ndarray, pa.Array]:
    """The distinct values, and each one's place among them. Marking is ten times faster here than hashing."""
    present, place, at = np.zeros(bound, bool), np.empty(bound, np.int32), values.astype(np.intp)
    present[at] = True
    distinct = np.flatnonzero(present)
    place[distinct] = np.arange(len(distinct))
    return distinct, pa.array(place.take(at))


def _repeated(columns: Columns, codes: pa.Array) -> Iterator[tuple[str, pa.Array]]:
    """Each column at `codes`, without copying its text. Parquet wants dictionaries that hold no name twice."""
    for name, names in columns.items():
        coded = names.dictionary_encode()
        indices = codes if len(coded.dictionary) == len(names) else coded.indices.take(codes)
        yield name, pa.DictionaryArray.from_arrays(indices, coded.dictionary, safe=False)


def decoded(table: pa.Table) -> pa.Table:
    """The table with plain columns in place of dictionary-encoded ones."""
    columns = [
        column.cast(column.type.value_type) if pa.types.is_dictionary(column.type) else column
        for column in table.columns
    ]
    return pa.table(columns, names=table.column_names)
