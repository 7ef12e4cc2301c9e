"""Splits the bytes of a text file into columns of cells, and keeps the line number of each row."""

import csv
import io
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from dyetrace.kernels.common import I64, in_parallel, progress, require_memory
from dyetrace.stages.model import InputError, as_numpy

from .rows import blank_cells

SPACES = " "  # as a separator, this means any run of spaces
_PIECE_BYTES = 2 << 20
_PYTHON_CELL_BYTES = 100
_MOST_SPARE_CELLS = 1000  # Arrow makes a column of each cell of the first row, at a cost of kilobytes


@dataclass(frozen=True)
class Form:
    """How a file's rows are written, and where they start."""

    separator: str
    quoted: bool
    columns: tuple[str, ...]
    header: tuple[str, ...]  # as written; empty if there is none
    offset: int  # in bytes
    line: int


Grid = tuple[list[pa.ChunkedArray], range | I64]  # the form's columns and one for any cells past them; line numbers


def arrow_copy(data: bytes | memoryview) -> pa.Buffer:
    """A copy of the data that Arrow owns.

    Arrow's threads may release their input after a read has returned. If that needs the GIL while Python exits, the
    process aborts.
    """
    copy = pa.allocate_buffer(len(data))
    pa.FixedSizeBufferWriter(copy).write(data)
    return copy


def split_line(line: str, separator: str) -> list[str]:
    """The cells of one line, without the empty ones at its end."""
    reader = csv.reader([line[: csv.field_size_limit()]], delimiter=separator, skipinitialspace=True)
    cells = [cell.strip() for cell in next(reader)]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _count_lines(data: bytes, offset: int) -> int:
    letters = np.frombuffer(data, np.uint8)[offset:]
    pieces = [letters[start : start + _PIECE_BYTES] for start in range(0, len(letters), _PIECE_BYTES)]
    ends = in_parallel(lambda piece: int(np.count_nonzero(piece == ord("\n"))), pieces)
    return sum(ends) + (not data.endswith(b"\n"))


def split_cells(path: Path, data: bytes, form: Form) -> Grid:
    """Tries Arrow's CSV reader first. It needs one line a row and rows of equal length, so two others do the rest."""
    quoted = form.quoted and data.find(b'"', form.offset) >= 0
    lines, what = _count_lines(data, form.offset), f"{path}: splitting its lines into cells"
    cells = lines * (len(form.columns) + 1)
    require_memory((1 if form.separator == SPACES else 2) * len(data) + 4 * cells, what)
    columns = _split_even_rows(data, form, quoted, lines)
    if columns is None and quoted:
        require_memory(3 * len(data) + _PYTHON_CELL_BYTES * cells, what)
        return _split_quoted_rows(path, data, form)
    if columns is None:
        advance = progress(len(data))

        def split(piece: slice) -> list[pa.Array]:
            cells = _split_ragged_rows(data, form, piece)
            advance(piece.stop - piece.start)
            return cells

        pieces = in_parallel(split, _pieces(data, form.offset))
        columns = [pa.chunked_array([piece[i] for piece in pieces], pa.string()) for i in range(len(form.columns) + 1)]
    return columns, range(form.line, form.line + len(columns[0]))


def _split_even_rows(data: bytes, form: Form, quoted: bool, lines: int) -> list[pa.ChunkedArray] | None:
    if form.separator == SPACES or (quoted and _has_space_before_quote(data, form.separator)):
        return None
    width = len(form.columns)
    if data.count(form.separator.encode(), form.offset, data.find(b"\n", form.offset)) > width + _MOST_SPARE_CELLS:
        return None
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(arrow_copy(memoryview(data)[form.offset :])),
            pyarrow.csv.ReadOptions(autogenerate_column_names=True, block_size=_PIECE_BYTES),
            pyarrow.csv.ParseOptions(
                delimiter=form.separator, quote_char=quoted and '"', newlines_in_values=quoted, ignore_empty_lines=False
            ),
            pyarrow.csv.ConvertOptions(column_types={f"f{i}": pa.string() for i in range(width + 1)}, check_utf8=False),
        )
    except pa.ArrowInvalid:
        return None
    if table.num_rows != lines or table.num_columns > width + 1:
        return None
    return table.columns + [blank_cells(lines)] * (width + 1 - table.num_columns)


def _has_space_before_quote(data: bytes, separator: str) -> bool:
    """Arrow would take such a quote for a part of the name."""
    spaced = [f"{before}{after}".encode() for before in (separator, "\n") for after in (' "', "  ")]
    return b' "' in data and any(pattern in data for pattern in spaced)


def _pieces(data: bytes, start: int) -> Iterator[slice]:
    """Yields runs of whole lines, each without its last line end."""
    while start < len(data):
        end = data.find(b"\n", start + _PIECE_BYTES)
        end = len(data) - data.endswith(b"\n") if end < 0 else end
        yield slice(start, end)
        start = end + 1


def _split_ragged_rows(data: bytes, form: Form, piece: slice) -> list[pa.Array]:
    width = len(form.columns)
    lines = pc.split_pattern(pa.array([data[piece]], pa.binary()), b"\n").values.view(pa.string())
    if form.separator == SPACES:
        rows = pc.ascii_split_whitespace(pc.ascii_trim_whitespace(lines), max_splits=width)
    else:
        rows = pc.split_pattern(lines, form.separator, max_splits=width)
    offsets = as_numpy(rows.offsets)
    cells = pa.concat_arrays([rows.values, pa.array([""])])
    starts, lengths = offsets[:-1], np.diff(offsets)
    used = int(lengths.max())
    columns = [cells.take(np.where(i < lengths, starts + i, len(cells) - 1)) for i in range(used)]
    columns += blank_cells(len(starts)).chunks * (width + 1 - used)
    return [*columns[:-1], pc.ascii_trim(columns[-1], form.separator + SPACES)]


def _split_quoted_rows(path: Path, data: bytes, form: Form) -> Grid:
    width = len(form.columns)
    lines = (line.decode() for line in io.BytesIO(data[form.offset :]))
    reader = csv.reader(lines, delimiter=form.separator, skipinitialspace=True, strict=True)
    rows, numbers = [], [form.line]
    try:
        for row in reader:
            rows.append([*row[:width], *[""] * (width - len(row)), "".join(row[width:])])
            numbers.append(form.line + reader.line_num)
    except csv.Error as error:
        advice = "a cell that opens with a quote must close with one, and double any inside it"
        raise InputError(f"{path}, line {numbers[-1]}: bad quoting ({error}): {advice}") from None
    return [pa.chunked_array([column], pa.string()) for column in zip(*rows, strict=True)], np.array(numbers[:-1])
