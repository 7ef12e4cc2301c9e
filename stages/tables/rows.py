"""A table as it was read: cells of text, with the file and line of each row."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NoReturn

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dyetrace.kernels.common import I64, SLICE_ROWS, by_slices, chosen, in_parallel, require_memory, slices, where_true
from dyetrace.stages.model import InputError, as_numpy, as_text, clean_name, encode, is_numbers


@dataclass(frozen=True)
class Origin:
    """Where rows came from. Messages give the path, but artifacts hold only the name, since a path can go stale."""

    path: str
    name: str
    unit: str  # "line", "row" or "item"

    def place(self, number: int) -> str:
        return f"{self.path}, {self.unit} {number}"


@dataclass(frozen=True)
class JoinedOrigin(Origin):
    """Of several tables end to end, whose rows are numbered from 0."""

    parts: Sequence[tuple[Origin, range | I64]]

    def place(self, number: int) -> str:
        for origin, numbers in self.parts:
            if number < len(numbers):
                return origin.place(numbers[number])
            number -= len(numbers)
        raise IndexError(number)


@dataclass(frozen=True)
class Rows:
    origin: Origin
    numbers: range | I64  # the line number of each row, from 1
    cells: pa.Table  # every column of the schema, as `Cells`; "" where there is none
    others: pa.Table = field(default_factory=lambda: pa.table({}))  # the user's own columns, in their own types
    has_header: bool = True  # if not, the columns were known only by their order
    decimal_comma_likely: bool = False
    # If the header could as well be an edge, were nodes so named: its line and its cells.
    doubtful_header: tuple[int, tuple[str, ...]] | None = None

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, column: str) -> pa.ChunkedArray:
        return as_text(self.cells[column])

    def names(self, column: str) -> pa.ChunkedArray:
        """The column for a vocabulary, which takes numbers without turning them into text."""
        return self.cells[column]

    def cell(self, column: str, row: int) -> str:
        return str(self.cells[column][row].as_py())

    def filled(self, column: str) -> np.ndarray:
        return filled(self.cells[column])

    def keep(self, mask: np.ndarray) -> "Rows":
        if mask.all():
            return self
        kept = np.count_nonzero(mask)
        if kept > SLICE_ROWS:
            size = (self.cells.nbytes + self.others.nbytes) * kept // len(mask) + 16 * kept
            require_memory(size, f"{self.origin.path}: copying {kept:,} rows")
        others = self.others.filter(mask) if self.others.num_columns else self.others
        lines = self.numbers
        numbers = where_true(mask, lines.start) if isinstance(lines, range) else chosen(lines, mask)
        return replace(self, numbers=numbers, cells=filtered(self.cells, mask), others=others)

    def where(self, row: int) -> str:
        return self.origin.place(self.numbers[row])

    def fail(self, row: int, cause: str) -> NoReturn:
        raise InputError(f"{self.where(row)}: {cause}")

    def note(self, mask: np.ndarray, cause: str) -> str:
        """A warning about the marked rows, which gives the first and counts the rest."""
        more = np.count_nonzero(mask) - 1
        rest = f" (and {more:,} more)" if more else ""
        return f"{self.where(int(mask.argmax()))}{rest}: {cause}"


def joined(parts: Sequence[Rows]) -> Rows:
    """Tables of one schema, end to end. Each row keeps its own file and line."""
    if len(with_rows := [part for part in parts if len(part)] or parts[:1]) == 1:
        return with_rows[0]
    columns = {}
    for name in parts[0].cells.column_names:
        cells = [part.names(name) for part in with_rows]
        cells = cells if all(map(is_numbers, cells)) else [part[name] for part in with_rows]
        columns[name] = pa.chunked_array([chunk for column in cells for chunk in column.chunks])
    paths = list(dict.fromkeys(part.origin.path for part in with_rows))
    title = paths[0] + f" and {len(paths) - 1:,} more" * (len(paths) > 1)
    origin = JoinedOrigin(title, title, "row", [(part.origin, part.numbers) for part in with_rows])
    return Rows(origin, range(sum(map(len, parts))), pa.table(columns))


def first(mask: np.ndarray) -> int | None:
    """The index of the first true value, if there is one."""
    return int(mask.argmax()) if mask.any() else None


def is_filled(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.binary_length(cells).cast(pa.bool_())


def filled(cells: pa.ChunkedArray) -> np.ndarray:
    if is_numbers(cells):
        return np.ones(len(cells), bool)
    return by_slices(lambda some: as_numpy(pc.binary_length(some)), bool, cells)


def filtered(cells: pa.Table, mask: np.ndarray) -> pa.Table:
    if mask.all():
        return cells
    return pa.concat_tables(in_parallel(lambda rows: cells[rows].filter(mask[rows]), slices(len(mask))))


def blank_cells(count: int) -> pa.ChunkedArray:
    offsets = pa.py_buffer(np.zeros(count + 1, np.int32))
    return pa.chunked_array([pa.StringArray.from_buffers(count, offsets, pa.py_buffer(b""))])


def tidy(cells: pa.ChunkedArray, *, compose: bool) -> pa.ChunkedArray:
    """Applies `clean_name` to a column. Without `compose`, it only trims whitespace."""
    if is_numbers(cells):
        return cells
    return pa.chunked_array(in_parallel(lambda chunk: _tidy_chunk(chunk, compose), cells.chunks), pa.string())


def _tidy_chunk(cells: pa.Array, compose: bool) -> pa.Array:
    letters = np.frombuffer(cells.buffers()[2] or b"", np.int8)
    lowest = letters.min(initial=127)  # negative for a byte outside ASCII
    if lowest > ord(" "):
        return cells
    cells = pc.utf8_trim_whitespace(cells)
    if lowest >= 0 or not compose:
        return cells
    # Arrow's utf8_normalize does not compose in every supported release. Few names need it, so Python does.
    unsure = pc.match_substring_regex(cells, r"[^\x00-\x{2ff}]")
    names, codes = encode(cells.filter(unsure))
    composed = pa.array([clean_name(name) for name in names.to_pylist()], pa.string())
    return pc.replace_with_mask(cells, unsure, composed.take(codes))
