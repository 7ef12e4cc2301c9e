"""Loads a table's file, and refuses an unsupported format or a decompression bomb."""

import codecs
import gzip
import io
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.compute as pc

from dyetrace.kernels.common import MemoryRefusal, in_parallel, progress, require_memory
from dyetrace.stages.model import InputError

from .limits import GZIP, MAX_LINE_BYTES, PARQUET
from .text import arrow_copy

if TYPE_CHECKING:
    from pyarrow.parquet import FileMetaData

_READ_BYTES = 1 << 18
_OPENING_BYTES = 4096
_CELL_BYTES = 8
_MOST_RUNS = 32
_DECODED_ROWS = 1 << 20  # an Arrow array holds at most 2 GiB of text

# These are refused by their first bytes, because most of them, split on spaces, would pass for an edge list.
_OTHER_FORMATS = {
    rb"(?i)((//|#).*\n\s*|/\*[^*]*\*/\s*)*(strict\s+)?(di)?graph(\s+(\"[^\"]*\"|[\w.]+))?\s*\{": (
        "a Graphviz DOT file, which is read as edges if its name ends in .dot"
    ),
    rb"(?i)<(\?xml|!doctype|html|graphml|gexf)[\s>]": "XML or HTML; the name of a graph in GraphML ends in .graphml",
    rb"(\[\s*)?\{\s*\"[^\"]*\"\s*:|\[\s*\[[^\]\[]*,[^\]\[]*\]\s*[,\]]": "JSON; write its rows as CSV, with a header",
    rb"%%MatrixMarket": "a Matrix Market file; it is read as edges if its name ends in .mtx",
}
_WRAPPERS = {
    rb"version https://git-lfs\.": "a Git LFS pointer, not the file that it stands for; run `git lfs pull`",
    rb"\x1f\x8b": "gzipped; unpack it, or end its name with .gz if it does not",
    rb"PK\x03\x04": "a ZIP archive or a workbook; unpack it, or save the sheet as CSV",
    rb"BZh[1-9]1AY&SY|\xfd7zXZ|\x28\xb5\x2f\xfd": "compressed, and not by gzip; unpack it",
}
# This matches a byte-order mark inside a cell.
_INNER_MARK = re.compile(rb'\xef\xbb\xbf(?<=[^\s,;"]...)(?<!\xef\xbb\xbf...)(?!\n|\Z)')


@contextmanager
def reading(path: Path, what: str) -> Iterator[None]:
    """Words the errors that reading any file can meet."""
    try:
        yield
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path}: not a whole gzip file: {error}") from None
    except OSError as error:
        raise InputError(f"{path}: cannot read {what}: {error.strerror}") from None
    except MemoryRefusal:
        raise
    except MemoryError:
        raise InputError(f"{path}: {what} is too large to read in the memory at hand") from None


def load_bytes(path: Path, is_table: bool = True) -> bytes:
    """Returns the file unpacked."""
    data = _unpacked(path, MAX_LINE_BYTES if is_table else sys.maxsize)
    _refuse_other_formats(path, data, is_table)
    return data


def load_text(path: Path, is_table: bool = True) -> bytes:
    """Returns the file as valid UTF-8, with no byte-order marks and with LF line ends."""
    data = load_bytes(path, is_table).removeprefix(codecs.BOM_UTF8)
    if b"\r" in data:
        require_memory(len(data), f"{path}: converting its line ends")
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    bad, is_ascii = data.find(b"\0"), data.isascii()  # UTF-16 is full of zeros, and may otherwise pass
    try:
        if not is_ascii:
            require_memory(4 * len(data), f"{path}: checking its UTF-8")
            data.decode()
    except UnicodeDecodeError as error:
        bad = error.start
    if bad >= 0:
        raise InputError(f"{_place(path, data, bad)}: not UTF-8 text (byte {data[bad]:#04x}); save the file as UTF-8")
    if is_ascii:
        return data
    if mark := _INNER_MARK.search(data):
        cause = "a byte-order mark (U+FEFF) within a cell; if files were joined, the first lacks its last line end"
        raise InputError(f"{_place(path, data, mark.start())}: {cause}")
    return data.replace(codecs.BOM_UTF8, b"")  # joining files leaves one at the start of each


def _place(path: Path, data: bytes, offset: int) -> str:
    line = data.count(b"\n", 0, offset) + 1
    return f"{path}, line {line}"


def _unpacked(path: Path, longest_line: int) -> bytes:
    """Reads the file piece by piece, so that a file past a limit is refused before it is in memory."""
    text, line_start, size = io.BytesIO(), 0, path.stat().st_size
    advance, read, room = progress(size), 0, 0
    with path.open("rb") as file:
        gzipped = path.suffix.lower() == ".gz"
        if gzipped and not file.peek().startswith(b"\x1f\x8b"):
            _refuse_other_formats(path, file.peek(), is_table=False)
        stream = gzip.GzipFile(fileobj=file) if gzipped else file
        # A read stops one byte past the longest line that is allowed, so that no longer line slips through.
        while piece := stream.read(min(_READ_BYTES, line_start + longest_line + 1 - text.tell())):
            if (end := max(piece.rfind(b"\n"), piece.rfind(b"\r"))) >= 0:
                line_start = text.tell() + end + 1
            if text.tell() + len(piece) > room:  # a plain file is checked once, and a gzipped one as it grows
                room = max(size, text.tell() + len(piece)) * (2 if gzipped else 1)
                require_memory(room - text.tell(), f"{path}: reading its text")
            text.write(piece)
            advance(file.tell() - read)
            read = file.tell()
            GZIP.check(path, file.tell(), text.tell())
            if text.tell() - line_start > longest_line:
                _refuse_other_formats(path, text.getvalue())
                place = _place(path, text.getvalue(), line_start)
                raise InputError(f"{place}: the line is longer than the limit of {MAX_LINE_BYTES:,} bytes")
    return text.getvalue()


def _refuse_other_formats(path: Path, data: bytes, is_table: bool = True) -> None:
    opening = data[:_OPENING_BYTES].removeprefix(codecs.BOM_UTF8).replace(b"\r", b"\n").lstrip()
    for pattern, what in (_WRAPPERS | _OTHER_FORMATS if is_table else _WRAPPERS).items():
        if re.match(pattern, opening):
            raise InputError(f"{path}: this is {what}")


def load_parquet(path: Path) -> pa.Table:
    """The footer gives the size of all but dictionary-encoded text, so that is measured before it is decoded."""
    from pyarrow.parquet import ParquetFile

    require_memory(2 * path.stat().st_size, f"{path}: reading the file")
    data = path.read_bytes()
    if not data:
        return pa.table({})
    _refuse_other_formats(path, data)
    try:
        copy = arrow_copy(data)
        footer = ParquetFile(copy).metadata
        size, coded = _survey(footer)
        PARQUET.check(path, len(data), size)
        require_memory(size * 3 // 2, f"{path}: unpacking the table")
        table = _read_row_groups(copy, footer, coded)
        text = sum(map(_coded_text_bytes, table.columns))
        PARQUET.check(path, len(data), size + text)
        require_memory(2 * text, f"{path}: unpacking its text")
        return pa.table([_decoded(column) for column in table.columns], names=table.column_names)
    except MemoryError:  # Arrow's is an ArrowException too
        raise
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{path}: not a readable Parquet file: {error}") from None


def _read_row_groups(data: pa.Buffer, footer: "FileMetaData", coded: list[int]) -> pa.Table:
    """Arrow gives a column only one thread, so runs of row groups are read side by side."""
    from pyarrow.parquet import ParquetFile

    groups, advance = footer.num_row_groups, progress(footer.num_row_groups)
    if not groups:
        return footer.schema.to_arrow_schema().empty_table()
    step = groups // _MOST_RUNS + 1

    def read(start: int) -> pa.Table:
        run = range(groups)[start : start + step]
        table = ParquetFile(data, metadata=footer, read_dictionary=coded).read_row_groups(run)
        advance(len(run))
        return table

    return pa.concat_tables(in_parallel(read, range(0, groups, step)))


def _survey(footer: "FileMetaData") -> tuple[int, list[int]]:
    """Returns a lower bound on the cells' bytes, and the columns that Arrow can read as dictionaries."""
    size, coded = 0, []
    for index in range(footer.num_columns):
        column = footer.schema.column(index)
        chunks = [footer.row_group(group).column(index) for group in range(footer.num_row_groups)]
        width = max(_CELL_BYTES, column.length)
        size += sum(max(chunk.total_uncompressed_size, width * chunk.num_values) for chunk in chunks)
        encodings = " ".join(encoding for chunk in chunks for encoding in chunk.encodings)
        if column.path == column.name and "DICTIONARY" in encodings and "DELTA" not in encodings:
            coded.append(index)
    return size, coded


def _coded_text_bytes(column: pa.ChunkedArray) -> int:
    if not pa.types.is_dictionary(column.type):
        return 0
    sizes = in_parallel(lambda chunk: pc.sum(pc.binary_length(chunk.dictionary).take(chunk.indices)), column.chunks)
    return sum(size.as_py() or 0 for size in sizes)


def _decoded(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if not pa.types.is_dictionary(column.type):
        return column
    pieces = [chunk.slice(at, _DECODED_ROWS) for chunk in column.chunks for at in range(0, len(chunk), _DECODED_ROWS)]
    return pa.chunked_array(in_parallel(pa.DictionaryArray.dictionary_decode, pieces), column.type.value_type)
