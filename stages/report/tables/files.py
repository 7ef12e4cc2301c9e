"""Streams of tables, written as CSV or Parquet."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dyetrace.kernels.common import in_parallel, usable_cores
from dyetrace.stages.report import ReportOptions

TEXT = pa.large_string()
CSV_BATCH_ROWS = 1 << 15

# Semicolons and tabs get quotes too, since many programs guess the separator.
NEEDS_QUOTES = r'[",;\t\r\n]|^\s|\s$'

# A spreadsheet reads a word or a short integer back as it was. Anything else may be a formula, a time or a number.
SPREADSHEET_KEEPS = r"^(?:[\pL_]|(?:0|[1-9][0-9]{0,10})$|$)"
# A formula opens with one of these signs, which may be full-width. `->` opens none, and is common in names.
SIGN = r"[=+@\x{ff1d}\x{ff0b}\x{ff0d}\x{ff20}]|-[^>]"
FORMULA = rf"^\s*(?:{SIGN})"
NOTHING_TO_RUN = r"^(?:[+-]?[0-9.]+(?:[eE][+-]?[0-9]+)?|[=+@]|(?:@|-[0-9]+:)[\pL\pN_.:$%@#]+)$"  # as -1 and @main
# Where a spreadsheet splits on another separator than the comma, it takes no notice of a name's quotes.
FORMULA_AFTER_SEPARATOR = rf"([;\t\r\n][\s\x22]*)({SIGN})"


def write_table(folder: Path, stem: str, pieces: Iterator[pa.Table], options: ReportOptions) -> None:
    if options.format == "parquet":
        _write_parquet(folder / f"{stem}.parquet", pieces)
    else:
        _write_csv(folder / f"{stem}.csv", pieces, options.spreadsheet_safe)


def _write_parquet(path: Path, pieces: Iterator[pa.Table]) -> None:
    """Each piece is a row group. Without Arrow's own schema in the file, names read back as plain strings."""
    import pyarrow.parquet as pq

    first = next(pieces)
    with pq.ParquetWriter(
        path,
        first.schema,
        compression="zstd",
        store_schema=False,
        write_statistics=False,
        dictionary_pagesize_limit=1 << 30,
        write_batch_size=1 << 14,
    ) as writer:
        _write_behind(writer.write_table, chain([first], pieces))


def _write_csv(path: Path, pieces: Iterator[pa.Table], spreadsheet_safe: bool | None) -> None:
    """Only cells that need quotes get them; Arrow's own writer would quote every name."""

    def write(piece: pa.Table) -> None:
        ends = [","] * (piece.num_columns - 1) + ["\n"]
        columns = [_cells(column, end, spreadsheet_safe) for column, end in zip(piece.columns, ends, strict=True)]

        def lines(start: int) -> pa.Buffer:
            return _bytes_of(_joined(*(cells(start) for cells in columns)))

        starts, at_once = range(0, piece.num_rows, CSV_BATCH_ROWS), usable_cores()
        for first in range(0, len(starts), at_once):
            file.writelines(in_parallel(lines, starts[first : first + at_once]))

    first = next(pieces)
    header = pa.table([[name] for name in first.column_names], names=first.column_names)
    with path.open("wb") as file:
        _write_behind(write, chain([header, first], pieces))


def _write_behind(write: Callable[[pa.Table], None], pieces: Iterator[pa.Table]) -> None:
    """Each piece is written while the next is made."""
    with ThreadPoolExecutor(1) as pool:
        writing = pool.submit(write, next(pieces))
        for piece in pieces:
            writing.result()
            writing = pool.submit(write, piece)
        writing.result()


def _cells(chunks: pa.ChunkedArray, end: str, spreadsheet_safe: bool | None) -> Callable[[int], pa.Array]:
    """Gives the cells of the batch that starts at a row. A name that recurs is formatted once."""
    column = chunks.combine_chunks()
    if pa.types.is_dictionary(column.type) and not column.null_count:
        starts = range(0, max(len(column.dictionary), 1), CSV_BATCH_ROWS)
        batches = [column.dictionary.slice(start, CSV_BATCH_ROWS) for start in starts]
        names = pa.concat_arrays(in_parallel(lambda batch: _formatted(batch, end, spreadsheet_safe), batches))
        return lambda start: names.take(column.indices.slice(start, CSV_BATCH_ROWS))
    return lambda start: _formatted(column.slice(start, CSV_BATCH_ROWS), end, spreadsheet_safe)


def _formatted(column: pa.Array, end: str, spreadsheet_safe: bool | None) -> pa.Array:
    text = column.cast(TEXT).fill_null("")
    is_number = pa.types.is_integer(column.type) or pa.types.is_floating(column.type)
    return _joined(text if is_number else _quoted(_defused(text, spreadsheet_safe)), end)


def _defused(text: pa.Array, spreadsheet_safe: bool | None) -> pa.Array:
    """An apostrophe marks text: by default before what could be run, and if asked before all that would be changed."""
    matching = partial(pc.match_substring_regex, text)
    if spreadsheet_safe:
        is_marked = pc.invert(matching(SPREADSHEET_KEEPS))
    elif spreadsheet_safe is None and matching(SIGN).true_count:
        is_marked = pc.and_not(matching(FORMULA), matching(NOTHING_TO_RUN))
    else:
        return text
    text = pc.replace_substring_regex(text, FORMULA_AFTER_SEPARATOR, r"\1'\2")
    return pc.if_else(is_marked, _joined("'", text), text)


def _quoted(text: pa.Array) -> pa.Array:
    needs_quotes = pc.match_substring_regex(text, NEEDS_QUOTES)
    if not needs_quotes.true_count:
        return text
    return pc.if_else(needs_quotes, _joined('"', pc.replace_substring(text, '"', '""'), '"'), text)


def _joined(*pieces: pa.Array | str) -> pa.Array:
    """Row by row; a `str` stands for the same text in every row."""
    typed = (pa.scalar(piece, TEXT) if isinstance(piece, str) else piece.cast(TEXT) for piece in (*pieces, ""))
    return pc.binary_join_element_wise(*typed)


def _bytes_of(lines: pa.Array) -> pa.Buffer:
    _, offsets, data = lines.buffers()
    return data[: int(np.frombuffer(offsets, np.int64)[len(lines)])]
