"""Splits the bytes of a text file into columns of cells, and keeps the line number of each row."""

import csv
import io
import re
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
_PIECE_BYTES = 1 << 20
_CUT = re.compile(rb"\n(?!\n)")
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


def split_cells(path: Path, data: bytes, form: Form) -> Grid:
    """Threads split a piece each. Python's slow reader takes over if a piece has quotes that Arrow's cannot read."""
    pieces, what = list(_pieces(data, form.offset)), f"{path}: splitting its lines into cells"
    letters, width = np.frombuffer(data, np.uint8), len(form.columns) + 1
    lines = in_parallel(lambda piece: int(np.count_nonzero(letters[piece] == ord("\n"))) + 1, pieces)
    require_memory((len(data) + 4 * width * sum(lines)) * 3 // 2, what)  # the allocator takes half as much again
    advance = progress(len(pieces))

    def split(index: int) -> list[pa.Array] | None:
        piece = pieces[index]
        quoted = form.quoted and data.find(b'"', piece.start, piece.stop) >= 0
        cells = _split_even_rows(data[piece.start : piece.stop + 1], form, quoted, lines[index])
        if cells and piece != pieces[-1] and cells[-1][-1].as_py().endswith("\n"):
            return None  # the piece ends within quotes
        if cells is None and not quoted:
            cells = _split_ragged_rows(data[piece], form)
        advance(1)
        if cells is None:
            return None
        exact = [pa.concat_arrays([column]) for column in cells]  # without the spare room that they grew into
        return exact + blank_cells(lines[index]).chunks * (width - len(cells))

    grids = in_parallel(split, range(len(pieces)))
    if not all(grids):
        del grids
        require_memory(3 * len(data) + _PYTHON_CELL_BYTES * width * sum(lines), what)
        return _split_quoted_rows(path, data, form)
    columns = [pa.chunked_array([grid[i] for grid in grids if grid], pa.string()) for i in range(width)]
    return columns, range(form.line, form.line + sum(lines))


def _split_even_rows(text: bytes, form: Form, quoted: bool, lines: int) -> list[pa.Array] | None:
    """Arrow's CSV reader is the fastest. It needs one line a row, and rows of equal length."""
    if form.separator == SPACES or (quoted and _has_space_before_quote(text, form.separator)):
        return None
    width = len(form.columns)
    if text.count(form.separator.encode(), 0, text.find(b"\n")) > width + _MOST_SPARE_CELLS:
        return None
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(arrow_copy(text)),
            pyarrow.csv.ReadOptions(autogenerate_column_names=True, block_size=len(text) + 1, use_threads=False),
            pyarrow.csv.ParseOptions(
                delimiter=form.separator, quote_char=quoted and '"', newlines_in_values=quoted, ignore_empty_lines=False
            ),
            pyarrow.csv.ConvertOptions(column_types={f"f{i}": pa.string() for i in range(width + 1)}, check_utf8=False),
        )
    except pa.ArrowInvalid:
        return None
    if table.num_rows != lines or table.num_columns > width + 1:
        return None
    return [column.chunk(0) for column in table.combine_chunks().columns]


def _has_space_before_quote(data: bytes, separator: str) -> bool:
    """Arrow would take such a quote for a part of the name."""
    spaced = [f"{before}{after}".encode() for before in (separator, "\n") for after in (' "', "  ")]
    return b' "' in data and (data.startswith(b" ") or any(pattern in data for pattern in spaced))


def _pieces(data: bytes, start: int) -> Iterator[slice]:
    """Yields runs of whole lines, each without its last line end. Arrow needs a first line that is not empty."""
    while start < len(data):
        cut = _CUT.search(data, start + _PIECE_BYTES)
        end = cut.start() if cut else len(data) - data.endswith(b"\n")
        yield slice(start, end)
        start = end + 1


def _split_ragged_rows(text: bytes, form: Form) -> list[pa.Array]:
    width = len(form.columns)
    lines = pc.split_pattern(pa.array([text], pa.binary()), b"\n").values.view(pa.string())
    if form.separator == SPACES:
        rows = pc.ascii_split_whitespace(pc.ascii_trim_whitespace(lines), max_splits=width)
    else:
        rows = pc.split_pattern(lines, form.separator, max_splits=width)
    offsets = as_numpy(rows.offsets)
    cells = pa.concat_arrays([rows.values, pa.array([""])])
    starts, lengths = offsets[:-1], np.diff(offsets)
    used = int(lengths.max())
    columns = [cells.take(np.where(i < lengths, starts + i, len(cells) - 1)) for i in range(used)]
    return columns[:width] + [pc.ascii_trim(excess, form.separator + SPACES) for excess in columns[width:]]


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
