"""Streams of tables, written as CSV or Parquet."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from .text_columns import TEXT, bytes_of, joined

CSV_BATCH_ROWS = 1 << 16

# Semicolons and tabs too, since many programs guess the separator.
NEEDS_QUOTES = r'[",;\t\r\n]|^\s|\s$'

# A spreadsheet reads a word or a short integer back as it was. Anything else may be a formula, a time or a number.
SPREADSHEET_KEEPS = r"^(?:[\pL_]|(?:0|[1-9][0-9]{0,10})$|$)"
FORMULA_AFTER_SEPARATOR = r"([;\t\r\n][\s\x22]*)([=+\-@])"


def write_parquet(path: Path, pieces: Iterator[pa.Table]) -> None:
    """A row group a piece. Without Arrow's own schema in the file, names read back as plain strings."""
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
        for piece in chain([first], pieces):
            writer.write_table(piece, row_group_size=max(piece.num_rows, 1))


def write_csv(path: Path, pieces: Iterator[pa.Table], spreadsheet_safe: bool) -> None:
    """Only cells that need quotes get them; Arrow's own writer would quote every name."""
    first = next(pieces)
    with path.open("wb") as file:
        file.write((",".join(_cells(pa.array(first.column_names), spreadsheet_safe).to_pylist()) + "\n").encode())
        for piece in chain([first], pieces):
            columns = [_cells(column.combine_chunks(), spreadsheet_safe) for column in piece.columns]
            for start in range(0, piece.num_rows, CSV_BATCH_ROWS):
                cells = (column.slice(start, CSV_BATCH_ROWS) for column in columns)
                file.write(bytes_of(joined(joined(*cells, between=","), "\n")))


def _cells(column: pa.Array, spreadsheet_safe: bool) -> pa.Array:
    if pa.types.is_dictionary(column.type) and not column.null_count:
        return pa.DictionaryArray.from_arrays(column.indices, _cells(column.dictionary, spreadsheet_safe), safe=False)
    text = column.cast(TEXT).fill_null("")
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        return text
    if spreadsheet_safe:
        text = pc.replace_substring_regex(text, FORMULA_AFTER_SEPARATOR, r"\1'\2")
        text = pc.if_else(pc.match_substring_regex(text, SPREADSHEET_KEEPS), text, joined("'", text))
    quoted = joined('"', pc.replace_substring(text, '"', '""'), '"')
    return pc.if_else(pc.match_substring_regex(text, NEEDS_QUOTES), quoted, text)
